"""Switches for the ways in which a real Collibra might differ from its documentation, or from docs/assumptions.md."""

from dataclasses import dataclass


@dataclass(slots=True)
class Quirks:
    longest_list: int = 100_000
    """Any GraphQL limit above this is lowered to it without a word."""
    string_values_as_list: bool = False
    """The schema says that `stringValues` is one line of CSV, but clients exist that expect a list."""
    string_values_unquoted: bool = False
    """The choices are joined by commas, with no quoting."""
    responsibilities_include_inherited: bool = False
    """An asset lists the owners of its domain and communities among its own."""
    special_characters_match_nothing: bool = False
    """GraphQL's `startsWith` finds nothing for a text that holds `%`, `_` or a backslash."""
    put_stores_dates_a_day_early: bool = False
    """Midnight UTC is read by a clock west of Greenwich."""
    put_keeps_only_the_first_choice: bool = False
    """Of a multi-value attribute."""
    empty_put_clears_nothing: bool = False
    """A PUT of no values succeeds, and leaves the old ones."""
    unscored_assets_show_zero: bool = False
    """REST gives a score of 0 where there is none."""
    unrated_assets_count_one_rating: bool = False
    """So they cannot be told from those that were rated 0."""
    simultaneous_activities_change_order: bool = False
    """Activities with one timestamp come in another order at each offset."""
    imports_are_one_activity: bool = False
    """Only one activity of each call is listed, unless that call is asked for by its ID."""
    activities_name_no_asset: bool = False
    """An activity in an asset's history holds no ID."""
    moves_name_nothing: bool = False
    """The activity for a move of a domain or community holds no ID."""
    date_header_error: float = 0.0
    """Seconds by which the `Date` header is ahead of the clock that dates the history, as a proxy's might be."""
    removals_name_only_the_attribute: bool = False
    """The activity for a removed attribute holds that attribute's ID, which leads nowhere, and not its asset's."""
    history_filter_refusal: int | None = None
    """The status, such as 400, with which it refuses to filter its history by category."""
    others_category_is_empty: bool = False
    """What no category is named for is in none, so any filter by category leaves it out."""
