"""Where each asset's values go: to the table of its own name, and along its links."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from catalog_sync.rules.assets.external_ids import ExternalId, canonical
from catalog_sync.rules.assets.table_assets import FeedingAsset
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import Asset, AssetName
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.table_state import Conflict, TableState

AssetsByTable = dict[str, list[FeedingAsset]]


def follow_renames(
    config: ResolvedConfig, links: Iterable[ExternalId], visible: Mapping[str, AssetName]
) -> list[ExternalId]:
    def renamed(link: ExternalId, asset: AssetName) -> ExternalId:
        return replace(link, asset_name=asset.full_name, own_table=config.table_of(asset) or "")

    return [renamed(link, visible[link.asset_id]) if link.asset_id in visible else link for link in links]


def follow_reimports(
    links: Sequence[ExternalId], visible: Collection[str], assets: Iterable[Asset]
) -> list[ExternalId]:
    """The link of an asset that is gone passes to the asset that has its name now."""
    heirs = {asset.full_name: asset.id for asset in assets} if links else {}
    return [
        link if link.asset_id in visible else replace(link, asset_id=heirs.get(link.asset_name, link.asset_id))
        for link in links
    ]


def direction_by_path(config: ResolvedConfig, table: str, own_table: str) -> Direction:
    """An entry outside BigQuery has no path, so it goes by the asset's own."""
    return config.direction_at(own_table if paths.is_entry(table) else table)


def copied_assets(found: AssetsByTable) -> set[str]:
    """The assets that one of these tables only receives from."""
    return {each.asset.id for sources in found.values() for each in sources if not each.is_oldest_link}


def with_halts(found: AssetsByTable, conflicts: Iterable[Conflict]) -> AssetsByTable:
    """A conflict at an asset's oldest link halts its other links too."""
    at = {conflict.asset_id: conflict.table for conflict in conflicts}

    def marked(table: str, source: FeedingAsset) -> FeedingAsset:
        is_halted = not source.is_oldest_link and at.get(source.asset.id, table) != table
        return replace(source, halted=True) if is_halted else source

    return {table: [marked(table, each) for each in sources] for table, sources in found.items()} if at else found


@dataclass(frozen=True)
class _Place:
    """Somewhere that an asset is linked to."""

    table: str
    column: str
    since: float
    direction: Direction | None = None

    @property
    def spot(self) -> str:
        return canonical(self.table, self.column)


class Linker:
    """`links` holds all that start at the assets' own tables, and `records` tells how old the links by name are."""

    def __init__(
        self, config: ResolvedConfig, links: Iterable[ExternalId], table_states: Mapping[str, TableState]
    ) -> None:
        self._config = config
        self._table_states = table_states
        self._by_asset: dict[str, list[ExternalId]] = defaultdict(list)
        self._by_name: dict[str, list[ExternalId]] = defaultdict(list)
        for link in links:
            if link.table and config.may_write(link.table):
                self._by_asset[link.asset_id].append(link)
                self._by_name[link.asset_name].append(link)

    def sources(self, assets: Iterable[Asset], tables: Iterable[str]) -> AssetsByTable:
        found: AssetsByTable = {table: [] for table in tables}
        for asset in sorted(assets, key=lambda each: (each.full_name, each.id)):
            own_table, column = paths.split_column(self._config.path_of(asset) or "")
            if own_table in found or (own_table and own_table in self._config.scope):
                for table, source in self._fed_by(asset, own_table, column):
                    if table in found:
                        found[table].append(source)
        return found

    def _fed_by(self, asset: Asset, own_table: str, column: str) -> Iterator[tuple[str, FeedingAsset]]:
        linked = list(self._linked_places(asset, own_table, column)) if self._by_asset else []
        if not linked:
            yield own_table, FeedingAsset(asset, column, self._config.direction_at(own_table))
            return
        own = _Place(own_table, column, self._linked_by_name(own_table))
        places = _one_a_spot([own, *linked])
        oldest = min(places, key=lambda each: (each.since, each.spot))
        for place in places:
            direction = place.direction or direction_by_path(self._config, place.table, own_table)
            yield (
                place.table,
                FeedingAsset(asset, place.column, direction, place is oldest, by_link=place.spot != own.spot),
            )

    def _linked_places(self, asset: Asset, own_table: str, column: str) -> Iterator[_Place]:
        """Those of its table, which a column follows by name, and then its own."""
        for table_name in (prefix + own_table for prefix in self._config.prefixes):
            for link in self._by_name.get(table_name, ()):
                if link.is_followed_by(asset.full_name):
                    yield _Place(link.table, column, link.created, link.direction)
        for link in self._by_asset.get(asset.id, ()):
            yield _Place(link.table, link.column, link.created, link.direction)

    def _linked_by_name(self, table: str) -> float:
        """Until its table has been seen in Google, the automatic link is younger than any other."""
        table_state = self._table_states.get(table)
        return table_state.linked if table_state and table_state.linked and not table_state.absent else math.inf


def _one_a_spot(places: Iterable[_Place]) -> list[_Place]:
    """Several links to one spot are as old as the oldest, and the last that sets a direction wins."""
    merged: dict[str, _Place] = {}
    for place in places:
        first = merged.get(place.spot, place)
        since, direction = min(first.since, place.since), place.direction or first.direction
        merged[place.spot] = replace(first, since=since, direction=direction)
    return list(merged.values())
