"""Brings the origins up to date with the terms that assets hold in Collibra.

A run reads every holder of a selected term. A hint reads those of the terms or the tables that it names.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from catalog_sync.rules.assets import table_assets
from catalog_sync.rules.assets.external_ids import ExternalId
from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import AssetName, Holder, Needs
from catalog_sync.rules.model.refs import ColumnRef
from catalog_sync.rules.terms.graph import walk_by_levels
from catalog_sync.rules.terms.nodes import is_table
from catalog_sync.rules.terms.origins import Holding, Origin
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import EXTERNAL_IDS, table_tag, term_tag
from catalog_sync.usecases.terms.find_holders import read_holders
from catalog_sync.usecases.terms.propagation.propagation_state import PropagationState
from catalog_sync.usecases.terms.propagation.respell import learn_spellings
from catalog_sync.usecases.terms.terms_pass import TermsPass


class OriginFinder:
    def __init__(self, stage: TermsPass, state: PropagationState, purge: Collection[str]) -> None:
        """The missing assets whose IDs are in `purge` count as gone."""
        self.renames: set[Rename] = set()
        self.refreshed: set[str] = set()
        """The tables whose holdings were compared with Collibra's."""
        self._stage = stage
        self._state = state
        self._purge = purge
        self._readable_terms = state.selected.selected & stage.terms.keys()
        self._visible: dict[str, AssetName] = {}
        """What Collibra returns for each asset ID that we have met."""

    def refresh_all(self) -> None:
        origins = self._state.origins.all()
        holdings = self._read(self._readable_terms)
        self._identify_others(origins.values())
        self._replace(origins, holdings, term_ids=None)

    def refresh_terms(self, term_ids: set[str]) -> None:
        origins = self._state.origins.tagged(map(term_tag, term_ids))
        holdings = self._read(self._readable_terms & term_ids)
        self._identify_others(origins.values(), term_ids)
        self._replace(origins, holdings, term_ids)

    def refresh_tables(self, tables: Iterable[str]) -> None:
        """And those that share an asset with them: by an external ID, or before or after a rename."""
        done: set[str] = set()
        holdings: list[Holding] = []
        due = set(filter(is_table, tables))
        while due:
            due = walk_by_levels(self._linked_tables, due) - done
            done |= due
            found = self._read(self._readable_terms, due)
            holdings += found
            origins = self._state.origins.values(due).values()
            self._identify_others(origins)

            due = {each.table for each in found}
            due.update(self._state.origins.tagged(each.asset_id for each in found))
            for origin in origins:
                due.update(self._present_tables(origin))
            due -= done
        self._replace(self._state.origins.values(done), holdings, term_ids=None)

    def _linked_tables(self, tables: Collection[str]) -> list[str]:
        """The tables whose assets users have linked to these."""
        links = EXTERNAL_IDS.find(self._stage.services.store, [table_tag("to", table) for table in tables])
        return [link.own_table for link in links if is_table(link.own_table)]

    def _present_tables(self, origin: Origin) -> list[str]:
        assets = (self._visible[each.asset_id] for each in origin.holdings if each.asset_id in self._visible)
        return [table for table in map(self._stage.config.table_of, assets) if table and is_table(table)]

    def _read(self, term_ids: Collection[str], tables: Collection[str] | None = None) -> list[Holding]:
        known = []
        for origin in self._state.origins.values(tables or ()).values():
            known += [holding.full_name for holding in origin.holdings]
        holders = read_holders(self._stage, term_ids, "propagated", tables, known)
        self._visible |= {holder.id: holder for holder in holders}
        return self._as_google_spells(_holdings(self._stage, holders))

    def _as_google_spells(self, holdings: list[Holding]) -> list[Holding]:
        """A run checks every table's spelling, and a hint only that of a new origin."""
        spellings = self._stage.spellings
        tables = {each.table for each in holdings}
        if not self._stage.time_slice.run:
            tables -= self._state.origins.values(tables).keys()
        unknown = learn_spellings(self._stage, tables)
        # A table that is being rebuilt, or cannot be read, stays the origin that it was.
        doubtful = {each.table.lower(): each for each in holdings if each.table in unknown}
        for node in self._state.origins.tagged(each.asset_id for each in doubtful.values()):
            holding = doubtful.get(node.lower())
            if holding and holding.table != node:
                spellings.add(holding.table, node)
        return [replace(each, table=spellings.in_google.get(each.table, each.table)) for each in holdings]

    def _identify_others(self, origins: Iterable[Origin], term_ids: Collection[str] | None = None) -> None:
        """An asset that is no holder any more may have lost its term, been renamed, or gone missing."""
        wanted = self._state.selected.selected
        if term_ids is not None:
            wanted = wanted.intersection(term_ids)
        unseen = []
        for origin in origins:
            unseen += [
                each for each in origin.holdings if each.term_id in wanted and each.asset_id not in self._visible
            ]
        self._visible |= _still_in_collibra(self._stage.services, unseen)

    def _identify_intermediaries(
        self, origins: Iterable[Origin], present: Collection[tuple[str, ...]], term_ids: Collection[str] | None
    ) -> None:
        """A term that no longer comes through an asset may have been taken from it, or that asset may be missing."""
        unseen = set()
        for origin in origins:
            for old in origin.holdings:
                if old.via and old.key not in present and (term_ids is None or old.term_id in term_ids):
                    unseen.add(old.via.id)
        if unseen:
            self._visible |= {asset.id: asset for asset in self._stage.services.collibra.names_by_id(unseen)}

    def _replace(
        self, origins: Mapping[str, Origin], holdings: list[Holding], term_ids: Collection[str] | None
    ) -> None:
        """Of these origins' holdings, those of these terms (None: of any) give way to the ones that were read."""
        present = {each.key for each in holdings}
        held_by_any_route = {(each.asset_id, each.term_id) for each in holdings}
        self._identify_intermediaries(origins.values(), present, term_ids)
        routes = self._stage.config.term_routes
        new: dict[str, list[Holding]] = defaultdict(list)
        removed: dict[str, list[Holding]] = defaultdict(list)
        for holding in holdings:
            new[holding.table].append(holding)
        for table, origin in origins.items():
            for old in origin.removed:
                self._note_rename(old)
                if old.asset_id not in self._visible:
                    removed[table].append(old)
            for old in origin.holdings:
                if term_ids is not None and old.term_id not in term_ids:
                    new[table].append(old)
                elif old.term_id in self._state.selected.selected:
                    self._note_rename(old)
                    if old.key in present:
                        continue
                    if not routes.follows(old.route) and (old.asset_id, old.term_id) in held_by_any_route:
                        continue
                    if kept := self._what_stays_of(old):
                        new[kept.table].append(kept)
                    elif old.asset_id in self._purge:
                        removed[table].append(old)

        now = self._stage.services.clock.now()
        self._state.origins.values(new)
        for table in origins.keys() | new.keys():
            origin = self._state.origin(table)
            if table in origins:
                origin = replace(origin, removed=tuple(removed[table]))
            else:
                new[table] += origin.holdings
            self._state.put_origin(origin.with_holdings(new[table], now))
            self.refreshed.add(table)

    def _what_stays_of(self, old: Holding) -> Holding | None:
        """A holding that Collibra did not return goes only if we know that its term was taken away."""
        config = self._stage.config
        run = self._stage.time_slice.run
        asset = self._visible.get(old.asset_id)
        is_retraction = run is not None and run.retract
        old = replace(old, is_missing=False, is_via_missing=False)
        if _is_of_former_system(config, old, asset):
            return None if is_retraction else old
        if asset is None:
            return None if old.asset_id in self._purge else replace(old, is_missing=True)
        old = _under_present_name(config, old, asset)
        if not config.term_routes.follows(old.route):
            return None if is_retraction else old
        if old.via and old.via.id not in self._visible:
            return None if old.via.id in self._purge else replace(old, is_via_missing=True)
        if old.term_id not in self._stage.terms:
            return old
        return None

    def _note_rename(self, old: Holding) -> None:
        asset = self._visible.get(old.asset_id)
        if asset and asset.full_name != old.full_name:
            new = _under_present_name(self._stage.config, old, asset)
            if new.table != old.table:
                self.renames.add(Rename(old.table, new.table, of_column=bool(new.column)))


def _is_of_former_system(config: ResolvedConfig, old: Holding, now: AssetName | None) -> bool:
    """The asset has not changed, but `systems` no longer covers it."""
    if now and config.table_of(now):
        return False
    is_unchanged = now is not None and now.full_name == old.full_name
    return is_unchanged or paths.from_full_name(old.full_name, config.document.systems) is None


def _under_present_name(config: ResolvedConfig, old: Holding, now: AssetName) -> Holding:
    place = ColumnRef.parse(config.path_of(now) or "")
    if not (old.is_by_name and is_table(place.table.path)):
        return old
    return replace(old, table=place.table.path, column=place.column, asset_id=now.id, full_name=now.full_name)


def _holdings(stage: TermsPass, holders: Iterable[Holder]) -> list[Holding]:
    """A term on an asset is on its own table, and on those that users have linked it to."""
    own_places = []
    for holder in holders:
        if path := stage.config.path_of(holder):
            place = ColumnRef.parse(path)
            own_places.append((holder, place.table.path, place.column))
    links: dict[str, list[ExternalId]] = defaultdict(list)
    for link in EXTERNAL_IDS.find(stage.services.store, [table_tag("from", table) for _, table, _ in own_places]):
        links[link.own_table].append(link)

    holdings = []
    for holder, own_table, own_column in own_places:
        places = {(own_table, own_column)}
        for link in links[own_table]:
            if link.asset_name == holder.full_name:
                places.add((link.table, link.column))
            elif table_assets.follows(link, holder.full_name):
                places.add((link.table, own_column))
        for table, column in places:
            for term in holder.terms if is_table(table) else ():
                holding = Holding(table, term.id, holder.id, holder.full_name, holder.domain, column)
                holdings.append(replace(holding, route=term.route, via=term.via))
    return holdings


def _still_in_collibra(services: Services, lost: list[Holding]) -> dict[str, AssetName]:
    """By the UUID that we knew, also those that were re-imported under a new one."""
    if not lost:
        return {}
    found = {asset.id: asset for asset in services.collibra.names_by_id({each.asset_id for each in lost})}
    old_ids = {each.full_name: each.asset_id for each in lost if each.asset_id not in found}
    if old_ids:
        for asset in services.collibra.assets(old_ids, (), Needs()):
            found[old_ids[asset.full_name]] = asset
    return found
