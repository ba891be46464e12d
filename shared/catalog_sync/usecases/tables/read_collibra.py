"""Reads Collibra once for a batch, and says which assets feed each table."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from catalog_sync.ports.store import Write
from catalog_sync.rules.assets import linking, table_assets
from catalog_sync.rules.assets.external_ids import IdLink
from catalog_sync.rules.assets.linking import Linker, SourcesByTable
from catalog_sync.rules.assets.table_assets import Feed
from catalog_sync.rules.config.resolved import Rulebook
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import Asset, AssetName
from catalog_sync.rules.model.table_state import Record
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import terms_requests
from catalog_sync.usecases.state.documents import CONFLICTS, ID_LINKS, RECORDS, table_tag


@dataclass(frozen=True)
class Gathered:
    feeds: dict[str, Feed]
    relinks: list[Write]
    """Keeps users' links with assets that were renamed or re-imported, and lineage with renamed tables."""


def gather(
    services: Services, book: Rulebook, records: Mapping[str, Record], purge: Mapping[str, Collection[str]]
) -> Gathered:
    gathered = read_collibra(services, book, records, purge)
    renames = {each for feed in gathered.feeds.values() for each in feed.renames}
    if renames and book.config.propagation is not None:
        gathered.relinks.append(terms_requests.announce_renames(services, renames))
    return gathered


def read_collibra(
    services: Services, book: Rulebook, records: Mapping[str, Record], purge: Mapping[str, Collection[str]]
) -> Gathered:
    writable = {table: record for table, record in records.items() if book.may_write(table)}
    stored_links = _read_links(services, writable)
    visible = _identify(services, (link.asset_id for link in stored_links))
    # A link whose asset is under a former system keeps its table, for when that system is saved again.
    names = {link.asset_name for link in stored_links}
    followed = {key: asset for key, asset in visible.items() if book.table_of(asset) or asset.full_name not in names}
    links = linking.follow_renames(book, stored_links, followed)
    assets = _read_assets(services, book, writable, links)
    links = linking.follow_reimports(links, visible, assets)

    live = _live_sources(services, book, writable, links, assets)
    vanished = {each for table in live for each in table_assets.vanished_ids(live[table], records[table].sources)}
    visible |= {asset.id: asset for asset in assets}
    visible |= _identify(services, vanished - visible.keys())

    def feed(table: str) -> Feed:
        if table not in live:
            return Feed(kept=records[table].sources)
        to_here = [link for link in links if link.table == table]
        known = table_assets.worth_remembering(book, records[table])
        return table_assets.trace(book, table, live[table], known, to_here, visible, purge.get(table, ()))

    return Gathered({table: feed(table) for table in records}, _relinks(stored_links, links))


def _read_links(services: Services, tables: Collection[str]) -> list[IdLink]:
    """Those to and from the tables; and the other links of whatever is linked here, since one of them may be older."""
    near = list(ID_LINKS.find(services.store, (table_tag(end, table) for table in tables for end in ("to", "from"))))
    far = ID_LINKS.find(services.store, (table_tag("from", table) for table in _starts_elsewhere(near, tables)))
    return list({link.id: link for link in (*near, *far)}.values())


def _starts_elsewhere(links: Iterable[IdLink], tables: Collection[str]) -> set[str]:
    return {link.own_table for link in links if link.table in tables and link.own_table} - set(tables)


def _identify(services: Services, ids: Iterable[str]) -> dict[str, AssetName]:
    wanted = set(ids)
    return {each.id: each for each in services.collibra.identify(wanted)} if wanted else {}


def _read_assets(services: Services, book: Rulebook, tables: Collection[str], links: list[IdLink]) -> list[Asset]:
    own = {prefix + table: table for table in tables if not paths.is_entry(table) for prefix in book.prefixes}
    named = own | {link.asset_name: link.own_table for link in links if link.table in tables and link.own_table}
    with_columns = [name for name, table in named.items() if name.endswith(table) and not paths.is_dataset(table)]
    return services.collibra.assets(named, with_columns, book.needs) if named else []


def _live_sources(
    services: Services, book: Rulebook, records: Mapping[str, Record], links: list[IdLink], assets: list[Asset]
) -> SourcesByTable:
    elsewhere = _starts_elsewhere(links, records)
    far_records = RECORDS.values(services.store, elsewhere) if elsewhere else {}
    found = Linker(book, links, {**far_records, **records}).sources(assets, records)
    return linking.with_halts(found, CONFLICTS.find(services.store, linking.copied_assets(found)))


def _relinks(before: list[IdLink], after: list[IdLink]) -> list[Write]:
    changed = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
    puts = {new.id: ID_LINKS.put(new) for _, new in changed}
    return [*(ID_LINKS.delete(old) for old, _ in changed if old.id not in puts), *puts.values()]
