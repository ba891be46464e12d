"""An external ID ties a Collibra asset to its name in another system. The API calls that a link."""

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
    """Returns the names by their numbers. Both lists count up from 0, and end with OTHER at 99."""
    ordinals = {}
    for ordinal, member in enumerate(names):
        if member.value == "OTHER":
            ordinals[99] = member.value
        else:
            ordinals[ordinal] = member.value
    return ordinals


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
    """The asset's full name, by which an asset re-imported under a new UUID takes the external ID over."""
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
    """The table that the sync writes to. It is empty for an issuer that is only recorded."""
    column: str = ""
    own_table: str = ""
    """The table that the asset's own name stands for, if any."""

    @property
    def canonical(self) -> str:
        """The identifier, the same however its project or column was spelled."""
        if not self.table:
            return self.identifier
        return canonical(self.table, self.column)

    @property
    def id(self) -> str:
        """The ID begins with the asset's, so that an automatic external ID can be found from it."""
        return f"{self.asset_id}-{digest(self.issuer, self.canonical)[:16]}"

    def is_followed_by(self, full_name: str) -> bool:
        """Says whether this is a table's external ID and the name is one of its columns, which follow it by name."""
        is_a_tables = self.asset_name.endswith(self.own_table) and len(paths.levels(self.own_table)) == 3
        return is_a_tables and full_name.startswith(self.asset_name + paths.SEPARATOR)


def canonical(table: str, column: str) -> str:
    """Returns one spelling for a column. Its case is ignored, and Collibra writes a nested one as `a.b` or `a>b`."""
    nested = column.lower().replace(paths.COLUMN_SUFFIX + paths.SEPARATOR, ".").replace(paths.SEPARATOR, ".")
    return paths.join(table, nested)


def automatic_links(table_state: TableState) -> Iterator[ExternalId]:
    """Yields the external IDs that syncing made by name. They come from the table's state, and have no documents."""
    if table_state.ref.is_only_in_catalog or table_state.absent:
        return
    created = datetime.fromtimestamp(table_state.created, UTC) if table_state.created else None
    for known in table_state.sources:
        if known.in_google is not None and (known.column or not known.by_link):
            yield ExternalId(
                known.asset_id,
                known.full_name,
                BIGQUERY_ISSUER,
                paths.join(table_state.table, known.in_google),
                table_state.linked or table_state.checked or 0,
                KeyPattern.RECYCLED_KEY,
                source="catalog-sync",
                remote=RemoteRecord("COLUMN" if known.column else table_state.kind, created),
                table=table_state.table,
                column=known.in_google,
            )
