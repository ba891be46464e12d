"""What has been read of one table in Google."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from catalog_sync.rules.model.edits.authorship import Authorship
from catalog_sync.rules.model.google import AspectType, Entry, Table


@dataclass(frozen=True)
class ObservedState:
    """A part that is None was not read, or could not be. It is never taken for blank."""

    location: str = ""
    entry_name: str = ""
    table: Table | None = None
    entry: Entry | None = None
    aspect_types: Mapping[str, AspectType] = field(default_factory=dict)
    """The aspect types that the entry was read for, by key."""
    links_known: bool = False
    """Whether the term links in the table's state may be relied on."""
    is_shard: bool = False
    """Whether it has no entry of its own, because its aspects and terms belong on its group's."""
    authorship: Authorship | None = None
    """This is None for a table that is not synced both ways."""
