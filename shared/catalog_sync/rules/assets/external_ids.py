"""Links between Collibra assets and external IDs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

from catalog_sync.rules.config.schema import BIGQUERY_ISSUER
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.digest import digest
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.table_state import TableState


class KeyPattern(StrEnum):
    LOCAL_KEY = "LOCAL_KEY"
    RECYCLED_KEY = "RECYCLED_KEY"
    NATURAL_KEY = "NATURAL_KEY"
    MIRROR_KEY = "MIRROR_KEY"
    AGGREGATE_KEY = "AGGREGATE_KEY"
    CALLERS_KEY = "CALLERS_KEY"
    STABLE_KEY = "STABLE_KEY"
    OTHER = "OTHER"


def by_ordinal(names: type[KeyPattern] | type[Direction]) -> dict[int, str]:
    """Both count up from 0, and end with OTHER at 99."""
    return {99 if member.value == "OTHER" else ordinal: member.value for ordinal, member in enumerate(names)}


@dataclass(frozen=True)
class RemoteRecord:
    type: str | None = None
    created: datetime | None = None
    updated: datetime | None = None
    version: str | None = None


@dataclass(frozen=True)
class ExternalId:
    asset_id: str
    asset_name: str
    """Its full name, by which an asset re-imported under a new UUID takes the link over."""
    issuer: str
    identifier: str
    created: float
    key_pattern: KeyPattern = KeyPattern.LOCAL_KEY
    direction: Direction | None = None
    description: str = ""
    usage: str = ""
    source: str = ""
    mapping_properties: Mapping[str, str] = field(default_factory=dict)
    remote: RemoteRecord = RemoteRecord()
    table: str = ""
    """What the sync writes to; empty for an issuer that is only recorded."""
    column: str = ""
    own_table: str = ""
    """The table that the asset's own name stands for, if any."""

    @property
    def canonical(self) -> str:
        """The identifier, the same however its project or column was spelled."""
        return canonical(self.table, self.column) if self.table else self.identifier

    @property
    def id(self) -> str:
        """Begins with the asset's ID, so that an automatic link can be found from it."""
        return f"{self.asset_id}-{digest(self.issuer, self.canonical)[:16]}"

    def is_followed_by(self, full_name: str) -> bool:
        """A table's columns follow its link by name."""
        is_a_tables = self.asset_name.endswith(self.own_table) and len(paths.levels(self.own_table)) == 3
        return is_a_tables and full_name.startswith(self.asset_name + paths.SEPARATOR)


def canonical(table: str, column: str) -> str:
    """Columns match ignoring case, and Collibra writes a nested one as `a.b` or `a>b`."""
    nested = column.lower().replace(paths.COLUMN_SUFFIX + paths.SEPARATOR, ".").replace(paths.SEPARATOR, ".")
    return paths.join(table, nested)


def automatic_links(table_state: TableState) -> Iterator[ExternalId]:
    """The links that syncing made by name. They are kept in the table's record, and cost no documents of their own."""
    if paths.is_entry(table_state.table) or table_state.absent:
        return
    created = datetime.fromtimestamp(table_state.created, UTC) if table_state.created else None
    for source in table_state.sources:
        if source.in_google is not None and (source.column or not source.by_link):
            yield ExternalId(
                source.asset_id,
                source.full_name,
                BIGQUERY_ISSUER,
                paths.join(table_state.table, source.in_google),
                table_state.linked or table_state.checked or 0,
                KeyPattern.RECYCLED_KEY,
                source="catalog-sync",
                remote=RemoteRecord("COLUMN" if source.column else table_state.kind, created),
                table=table_state.table,
                column=source.in_google,
            )
