"""Brings our list of origins up to date, from the terms' side in Collibra and from hand-made links in the catalog."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from catalog_sync.ports.errors import Absent, Refused, ServiceError, Throttled, Unavailable
from catalog_sync.rules.assets import table_assets
from catalog_sync.rules.assets.external_ids import ExternalId
from catalog_sync.rules.assets.table_assets import Missing, Rename
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import AssetName, Holder, Needs
from catalog_sync.rules.planning import plan_links
from catalog_sync.rules.terms.glossary import own_id
from catalog_sync.rules.terms.origins import HandMade, Holding, Origins
from catalog_sync.rules.terms.propagation import is_table
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import problems, terms_requests
from catalog_sync.usecases.state.documents import EXTERNAL_IDS, LinkInventory, table_tag
from catalog_sync.usecases.terms.find_holders import read_holders
from catalog_sync.usecases.terms.glossary.publish_terms import read_glossary
from catalog_sync.usecases.terms.terms_pass import TermsPass


@dataclass
class Findings:
    missing: set[Missing] = field(default_factory=set)
    """The assets that Collibra no longer returns, and so remain origins."""
    renames: set[Rename] = field(default_factory=set)


def find_origins(
    stage: TermsPass, origins: Origins, inventory: LinkInventory | None, purge: Collection[str]
) -> Findings:
    if not stage.config.glossary:
        origins.hand_made = {}
    elif inventory:
        _adopt_inventory(stage, origins, inventory)
    else:
        _look_up(stage, origins, {table for request in stage.requests if request.look_up for table in request.tables})
    return _refresh_holdings(stage, origins, purge)


def _refresh_holdings(stage: TermsPass, origins: Origins, purge: Collection[str]) -> Findings:
    config, run = stage.config, stage.time_slice.run
    holders = read_holders(stage, origins.selected & stage.terms.keys(), "propagated")
    holdings = _holdings(stage, holders)
    present = {(each.asset_id, each.term_id) for each in holdings}
    before = [each for each in origins.holdings if each.term_id in origins.selected]
    lost = [each for each in before if (each.asset_id, each.term_id) not in present]
    visible = _still_in_collibra(stage.services, lost) | {holder.id: holder for holder in holders}
    found = Findings(renames=set(_renames(config, before, visible)))
    for old in lost:
        now = visible.get(old.asset_id)
        if _is_of_former_system(config, old, now):
            if not (run and run.retract):
                holdings.append(old)
        elif now is None:
            if old.asset_id not in purge:
                holdings.append(old)
                found.missing.add(Missing(old.asset_id, old.domain))
        elif old.term_id not in stage.terms:
            holdings.append(_under_present_name(config, old, now))
    origins.holdings = holdings
    return found


def _is_of_former_system(config: ResolvedConfig, old: Holding, now: AssetName | None) -> bool:
    """The asset has not changed, but `systems` no longer covers it."""
    if now and config.table_of(now):
        return False
    is_unchanged = now is not None and now.full_name == old.full_name
    return is_unchanged or paths.from_full_name(old.full_name, config.document.systems) is None


def _under_present_name(config: ResolvedConfig, old: Holding, now: AssetName) -> Holding:
    table, column = paths.split_column(config.path_of(now) or "")
    if not (old.is_by_name and is_table(table)):
        return old
    return replace(old, table=table, column=column, asset_id=now.id, full_name=now.full_name)


def _renames(config: ResolvedConfig, before: Iterable[Holding], visible: Mapping[str, AssetName]) -> Iterator[Rename]:
    for old in before:
        now = visible.get(old.asset_id)
        if now and now.full_name != old.full_name:
            new = _under_present_name(config, old, now)
            if new.table != old.table:
                yield Rename(old.table, new.table, of_column=bool(new.column))


def _holdings(stage: TermsPass, holders: Iterable[Holder]) -> list[Holding]:
    """A term on an asset is on its own table, and on those that users have linked it to."""
    owned = [(holder, paths.split_column(path)) for holder in holders if (path := stage.config.path_of(holder))]
    links: dict[str, list[ExternalId]] = {}
    for link in EXTERNAL_IDS.find(stage.services.store, (table_tag("from", table) for _, (table, _) in owned)):
        links.setdefault(link.own_table, []).append(link)
    holdings: list[Holding] = []
    for holder, (own_table, own_column) in owned:
        places = {(own_table, own_column)}
        for link in links.get(own_table, ()):
            if table_assets.follows(link, holder.full_name):
                places.add((link.table, link.column if link.asset_name == holder.full_name else own_column))
        for table, column in places:
            if is_table(table):
                holdings += [
                    Holding(table, term_id, holder.id, holder.full_name, holder.domain, column)
                    for term_id in holder.term_ids
                ]
    return holdings


def _still_in_collibra(services: Services, lost: list[Holding]) -> dict[str, AssetName]:
    """By the UUID that we knew, also those that were re-imported under a new one."""
    found = {each.id: each for each in services.collibra.identify({each.asset_id for each in lost})} if lost else {}
    names = {each.full_name for each in lost if each.asset_id not in found}
    heirs = {each.full_name: each for each in services.collibra.assets(names, (), Needs())} if names else {}
    return {each.asset_id: heirs[each.full_name] for each in lost if each.full_name in heirs} | found


def _adopt_inventory(stage: TermsPass, origins: Origins, inventory: LinkInventory) -> None:
    if not inventory.failure:
        linked = {
            table: {inventory.terms[number] for _, number, is_ours in links if not is_ours}
            for table, links in inventory.links.items()
            if is_table(table)
        }
        origins.adopt_inventory(_as_hand_made(stage, origins, linked, inventory.started), inventory.started)


def _look_up(stage: TermsPass, origins: Origins, tables: Iterable[str]) -> None:
    """A table that cannot be read stays what it was, and holds up no other."""
    looked, linked = stage.services.clock.now(), {}
    for table in filter(is_table, tables):
        stage.time_slice.keep_leases()
        try:
            linked[table] = _linked_by_hand(stage.services, table)
        except Throttled:
            raise
        except ServiceError as error:
            _note_unread(stage, [table], error)
    try:
        origins.hand_made |= _as_hand_made(stage, origins, linked, looked)
    except Refused as refused:
        _note_unread(stage, linked, refused)


def _note_unread(stage: TermsPass, tables: Collection[str], error: ServiceError) -> None:
    stage.problems += (problems.from_error(error, table) for table in tables)
    if isinstance(error, Unavailable):
        stage.try_again(error, terms_requests.new_request(stage.services, tables, look_up=True))


def _linked_by_hand(services: Services, table: str) -> set[str]:
    try:
        entry = paths.entry_name(table, services.bigquery.location(paths.dataset_of(table)))
        return {link.term for link in services.term_links.on_entry(entry) if not plan_links.is_ours(link.name)}
    except Absent:
        return set()


def _as_hand_made(
    stage: TermsPass, origins: Origins, linked: Mapping[str, set[str]], looked: float
) -> dict[str, HandMade]:
    meanings = _meanings(stage, origins, set().union(*linked.values()))
    return {
        table: HandMade(frozenset(meanings[name] for name in names if name in meanings), looked)
        for table, names in linked.items()
    }


def _meanings(stage: TermsPass, origins: Origins, catalog_terms: set[str]) -> dict[str, str]:
    """The Collibra term that each catalog term means: by its ID if we made it, and otherwise by its name."""
    glossary = stage.config.glossary or ""
    names = {name for name in catalog_terms if name.startswith(f"{glossary}/")}
    ours = {name: term_id for name in names if (term_id := own_id(name))}
    if len(ours) == len(names):
        return ours
    contents, terms = read_glossary(stage.services, glossary), origins.terms | stage.terms
    return {name: term.id for term in terms.values() for name in contents.standing_for(term)} | ours
