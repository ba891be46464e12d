"""The ways in which the catalog can be made to behave where Google's own behaviour is not known for sure."""

from dataclasses import dataclass, field

from grpc import StatusCode


@dataclass
class CatalogSwitches:
    redacted_name: str = "*"
    """What a link lookup shows in place of an entry that the caller may not read."""
    refused_link_locations: dict[str, StatusCode] = field(default_factory=dict)
    """The locations that refuse to look up a term's links, each with its status."""
    refuses_lookups_outside_region: bool = False
    """Whether the links of a regional glossary's term can be looked up only in that region."""
    logs_links_as_entry_updates: bool = False
    """Whether a person's change of a link is also logged as an `UpdateEntry` of its table."""
    data_aspect_types: set[str] = field(default_factory=set)
    """The aspect types, as `project.location.id`, that are classified as holding data. Their content is hidden."""
    hidden_data_is_empty: bool = False
    """Whether an aspect whose content is hidden has an empty `data`, rather than none."""
