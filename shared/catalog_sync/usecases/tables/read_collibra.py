"""Reads Collibra once for a batch, and says which assets feed each table."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from catalog_sync.ports.store import Write
from catalog_sync.rules.assets import linking, table_assets
from catalog_sync.rules.assets.external_ids import ExternalId
from catalog_sync.rules.assets.linking import AssetsByTable, Linker
from catalog_sync.rules.assets.table_assets import TableAssets
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import Asset, AssetName
from catalog_sync.rules.model.table_state import TableState
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import CONFLICTS, EXTERNAL_IDS, TABLE_STATES, table_tag


@dataclass(frozen=True)
class CollibraRead:
    by_table: dict[str, TableAssets]
    relinks: list[Write]
    """Keeps users' links with assets that were renamed or re-imported."""


def read_collibra(
    services: Services,
    config: ResolvedConfig,
    table_states: Mapping[str, TableState],
    purge: Mapping[str, Collection[str]],
) -> CollibraRead:
    writable = {table: table_state for table, table_state in table_states.items() if config.may_write(table)}
    stored_links = _read_links(services, writable)
    visible = _identify(services, (link.asset_id for link in stored_links))
    # A link whose asset is under a former system keeps its table, for when that system is saved again.
    names = {link.asset_name for link in stored_links}
    followed = {key: asset for key, asset in visible.items() if config.table_of(asset) or asset.full_name not in names}
    links = linking.follow_renames(config, stored_links, followed)
    assets = _read_assets(services, config, writable, links)
    links = linking.follow_reimports(links, visible, assets)

    live = _live_assets(services, config, writable, links, assets)
    vanished = {each for table in live for each in table_assets.vanished_ids(live[table], table_states[table].sources)}
    visible |= {asset.id: asset for asset in assets}
    visible |= _identify(services, vanished - visible.keys())

    def assets_of(table: str) -> TableAssets:
        if table not in live:
            return TableAssets(kept=table_states[table].sources)
        to_here = [link for link in links if link.table == table]
        known = table_assets.worth_remembering(config, table_states[table])
        return table_assets.trace(config, table, live[table], known, to_here, visible, purge.get(table, ()))

    by_table = {table: assets_of(table) for table in table_states}
    _recall_former_tables(services, {table: each for table, each in by_table.items() if not table_states[table].synced})
    return CollibraRead(by_table, _relinks(stored_links, links))


def _recall_former_tables(services: Services, newcomers: Mapping[str, TableAssets]) -> None:
    """Only where values are written back, which is where taking our own text for somebody else's does harm."""
    by_asset_id = {}
    for assets in newcomers.values():
        first = next((each for each in assets.live if each.direction.receives and not each.by_link), None)
        if first:
            by_asset_id[first.asset.id] = assets
    for former in TABLE_STATES.find(services.store, by_asset_id):
        for asset_id in by_asset_id.keys() & former.named_by:
            by_asset_id[asset_id].agreed_elsewhere += former.values.items()


def _read_links(services: Services, tables: Collection[str]) -> list[ExternalId]:
    """Those to and from the tables; and the other links of whatever is linked here, since one of them may be older."""
    near = list(
        EXTERNAL_IDS.find(services.store, (table_tag(end, table) for table in tables for end in ("to", "from")))
    )
    far = EXTERNAL_IDS.find(services.store, (table_tag("from", table) for table in _starts_elsewhere(near, tables)))
    return list({link.id: link for link in (*near, *far)}.values())


def _starts_elsewhere(links: Iterable[ExternalId], tables: Collection[str]) -> set[str]:
    return {link.own_table for link in links if link.table in tables and link.own_table} - set(tables)


def _identify(services: Services, ids: Iterable[str]) -> dict[str, AssetName]:
    wanted = set(ids)
    return {each.id: each for each in services.collibra.identify(wanted)} if wanted else {}


def _read_assets(
    services: Services, config: ResolvedConfig, tables: Collection[str], links: list[ExternalId]
) -> list[Asset]:
    own = {prefix + table: table for table in tables if not paths.is_entry(table) for prefix in config.prefixes}
    named = own | {link.asset_name: link.own_table for link in links if link.table in tables and link.own_table}
    with_columns = [name for name, table in named.items() if name.endswith(table) and not paths.is_dataset(table)]
    return services.collibra.assets(named, with_columns, config.needs) if named else []


def _live_assets(
    services: Services,
    config: ResolvedConfig,
    table_states: Mapping[str, TableState],
    links: list[ExternalId],
    assets: list[Asset],
) -> AssetsByTable:
    elsewhere = _starts_elsewhere(links, table_states)
    far_states = TABLE_STATES.values(services.store, elsewhere) if elsewhere else {}
    found = Linker(config, links, {**far_states, **table_states}).assets_by_table(assets, table_states)
    return linking.with_halts(found, CONFLICTS.find(services.store, linking.copied_assets(found)))


def _relinks(before: list[ExternalId], after: list[ExternalId]) -> list[Write]:
    changed = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
    puts = {new.id: EXTERNAL_IDS.put(new) for _, new in changed}
    return [*(EXTERNAL_IDS.delete(old) for old, _ in changed if old.id not in puts), *puts.values()]
