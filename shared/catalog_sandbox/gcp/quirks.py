"""Switches for the ways in which Google might differ from what docs/assumptions.md takes it to do."""

from dataclasses import dataclass


@dataclass(slots=True)
class Quirks:
    full_view_stops_at_100: bool = False
    """The FULL view lists only the first hundred aspect keys, with no sign that there are more."""
    ignores_etags: bool = False
    """BigQuery takes a patch whatever its `If-Match` says."""
    label_patch_replaces_all: bool = False
    """A patch that names any label removes those that it does not name."""
    entry_lookup_finds_no_links: bool = False
    """Links are found only from their term."""
    term_lookup_finds_no_links: bool = False
    """Links are found only from their table."""
    allows_duplicate_links: bool = False
    """A term can be linked to one place again, under another ID."""
    streaming_search_misses_links: bool = False
    """The streaming search leaves out the oldest link of each node, which a search by node finds."""
    streaming_search_goes_depth_first: bool = False
    """So an answer that reaches its limit may be cut at any level."""
    audit_entries_name_no_table: bool = False
    """An audit log entry names only its project."""
    links_cross_regions: bool = False
    """A regional glossary's term can be linked to an entry in any location."""
    data_aspects_are_left_out: bool = False
    """Only the FULL view lists the key of an aspect whose content is hidden."""
