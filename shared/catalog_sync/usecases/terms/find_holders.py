"""Finds the tables that hold some terms, from the terms' side."""

from collections.abc import Collection, Iterable, Iterator

from catalog_sync.ports.errors import COLLIBRA, Refused
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import AssetName, Holder
from catalog_sync.rules.model.term_routes import BUILT_IN_ROUTES
from catalog_sync.rules.runs.run import RunNotes
from catalog_sync.usecases.scheduling.time_slice import TimeSlice
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import lookups
from catalog_sync.usecases.state.documents import TABLE_STATES, TABLE_SUMMARIES, term_tag
from catalog_sync.usecases.state.terms.propagation_documents import ATTRIBUTIONS
from catalog_sync.usecases.terms.terms_pass import TermsPass

_HOLDERS_BETWEEN_CHECKS = 100
_MAX_SCAN_MINUTES = 6


def note_terms_held_in_scope(
    services: Services, config: ResolvedConfig, time_slice: TimeSlice, notes: RunNotes
) -> None:
    """Goes on from where an earlier time slice stopped."""
    holders = services.collibra.holders(config.prefixes, config.term_routes, None, notes.holders_up_to)
    for number, holder in enumerate(holders, 1):
        if any(config.direction_at(table).sends for table in config.tables_in_scope([holder])):
            notes.held_terms.update(holder.term_ids)
        notes.holders_up_to = holder.id
        if number == 1:
            time_slice.note_progress()
        if number % _HOLDERS_BETWEEN_CHECKS == 0:
            time_slice.require_time("listing the assets that hold terms")


def holders_in(
    services: Services,
    config: ResolvedConfig,
    term_ids: Collection[str],
    tables: Collection[str] | None,
    known: Iterable[str] = (),
) -> Iterator[Holder]:
    """The assets of these tables (None: of any) that hold one of the terms.

    `known` are the full names of their holders so far. One that a search by prefix missed would lose its term.
    """
    if tables is None:
        yield from services.collibra.holders(config.prefixes, config.term_routes, term_ids)
    elif tables:
        names = config.full_names(tables)
        of_columns = [name + paths.SEPARATOR for name in names]
        names += known
        for holder in services.collibra.holders(of_columns, config.term_routes, term_ids, full_names=names):
            if config.table_of(holder) in tables:
                yield holder


def read_holders(
    stage: TermsPass,
    term_ids: Collection[str],
    which: str,
    tables: Collection[str] | None = None,
    known: Iterable[str] = (),
) -> list[Holder]:
    """In one go, because a holder that is left out loses its term, and hints change them between two time slices."""
    clock = stage.services.clock
    deadline = clock.now() + 60 * _MAX_SCAN_MINUTES
    holders: list[Holder] = []
    for holder in holders_in(stage.services, stage.config, term_ids, tables, known):
        if clock.now() > deadline:
            scan = f"the assets that hold the {which} terms were not listed within {_MAX_SCAN_MINUTES} minutes"
            raise Refused(COLLIBRA, f"{scan}, which is all that one task can wait. It had sent {len(holders):,}.")
        holders.append(holder)
        stage.time_slice.keep_leases()
    return holders


def tables_reached_through(services: Services, config: ResolvedConfig, assets: Collection[AssetName]) -> set[str]:
    """The tables, in scope or not, to which these assets pass on their terms, as a Data Attribute does."""
    indirect = {route.name for route in config.term_routes.routes if route.is_indirect}
    if not (indirect and config.document.uses_terms):
        return set()
    if indirect <= BUILT_IN_ROUTES.keys():
        # Only a Data Attribute can be in between then, which spares most hints a query.
        others = config.types.synced | config.types.terms
        assets = [asset for asset in assets if asset.type_id not in others]
    reached = services.collibra.reached_through([asset.id for asset in assets], config.prefixes, config.term_routes)
    return {table for table in map(config.table_of, reached) if table}


def known_holders(services: Services, term_ids: set[str]) -> set[str]:
    """The tables that hold these terms as far as we know, directly or by propagation."""
    if not term_ids:
        return set()
    direct = {each.table for each in TABLE_SUMMARIES.find(services.store, map(term_tag, term_ids))}
    return direct | {each.node for each in ATTRIBUTIONS.find(services.store, map(term_tag, term_ids))}


def outdated_holders(stage: TermsPass, term_ids: set[str]) -> set[str]:
    """The tables synced before whose state has these terms otherwise than Collibra has them now."""
    if not term_ids:
        return set()
    store = stage.services.store
    visible = term_ids & stage.terms.keys()
    in_collibra = set()
    for holder in read_holders(stage, visible, "edited"):
        in_collibra |= {(holder.id, term.key, term.name) for term in holder.terms}
    missed_a_term = set()
    if visible:
        missed_a_term = {raised.owner for raised in lookups.problems_of_kind("term_missing").each(store)}

    outdated = set()
    unrecorded = set(in_collibra)
    for table_state in TABLE_STATES.find(store, map(term_tag, term_ids)):
        recorded = set()
        for asset in table_state.sources:
            recorded |= {(asset.asset_id, term.key, term.name) for term in asset.terms if term.id in term_ids}
        unrecorded -= recorded
        if not recorded <= in_collibra or table_state.table in missed_a_term:
            outdated.add(table_state.table)
    gaining = [asset_id for asset_id, _, _ in unrecorded]
    return outdated | {summary.table for summary in TABLE_SUMMARIES.find(store, gaining)}
