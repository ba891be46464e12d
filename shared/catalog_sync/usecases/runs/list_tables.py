"""Gives a run a ticket for each of its tables."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from catalog_sync.parallel import in_chunks
from catalog_sync.ports.errors import Throttled
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.refs import TableRef
from catalog_sync.rules.model.table_state import TableState
from catalog_sync.rules.runs.run import Run, RunNotes, Ticket
from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.scheduling.continue_later import Interrupted
from catalog_sync.usecases.scheduling.time_slice import TimeSlice
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import lookups
from catalog_sync.usecases.state.documents import EXTERNAL_IDS, LINK_INVENTORIES, TABLE_STATES, TABLE_SUMMARIES
from catalog_sync.usecases.state.run_notes import taking_notes
from catalog_sync.usecases.tables.unit_of_work import ticket_put
from catalog_sync.usecases.terms.find_holders import note_terms_held_in_scope
from catalog_sync.usecases.terms.glossary.link_inventory import differs
from catalog_sync.usecases.terms.update_terms import update_terms_for_run

WRITES_PER_COMMIT = 500
_ASSETS_BETWEEN_CHECKS = 1000


@dataclass
class _Listing:
    """How many assets Collibra has for each table in scope, as far as they have been listed."""

    widths: Counter[str]
    up_to: str


def list_tables(services: Services, config: ResolvedConfig, run: Run, time_slice: TimeSlice) -> Run | None:
    """A repair takes the tables that we know. A full sync or a plan takes Collibra's as well."""
    inventory = LINK_INVENTORIES.one(services.store, run.id) if config.glossary else None
    takes_collibras = run.kind != "repair" and config.document.writes_anything
    earlier = lookups.tickets_of(run.id).each(services.store) if run.listed_up_to else ()
    listing = _Listing(Counter({ticket.table: ticket.width for ticket in earlier}), run.listed_up_to)
    with taking_notes(services, run) as notes:
        try:
            if takes_collibras:
                _list_collibra(services, config, time_slice, listing, notes)
            if config.document.uses_terms:
                time_slice.require_fresh()
            terms = update_terms_for_run(services, config, run, time_slice, inventory, notes)
        except (Interrupted, Throttled):
            _keep_for_next_slice(services, run, time_slice, listing)
            raise
    widths = listing.widths.copy()
    if takes_collibras:
        linked = (link for link in EXTERNAL_IDS.each(services.store) if _is_in_scope(config, link.asset_name))
        widths.update({link.table: 0 for link in linked if config.may_write(link.table)})
    widths.update(dict.fromkeys((each for each in terms.receivers if config.may_write(each) and not _is_twin(each)), 0))
    suspects = {table for table in inventory.links if table in widths} if inventory else set()
    for summary in TABLE_SUMMARIES.each(services.store):
        if _is_twin(summary.table):
            time_slice.mode.commit([TABLE_STATES.delete(TableState(summary.table))])
        elif run.retract or config.may_write(summary.table):
            widths[summary.table] = max(widths[summary.table], summary.width)
            suspects.discard(summary.table)
            if inventory and differs(inventory, summary.table, summary.links.values()):
                suspects.add(summary.table)
        time_slice.keep_leases()
    tickets = (Ticket(run.id, table, width, verify_links=table in suspects) for table, width in widths.items())
    issue(services, (replace(each, propagated=terms.planned_for(each.table)) for each in tickets), time_slice)
    missing, failure = tuple(terms.missing), terms.failure
    remark = ""
    if takes_collibras and not listing.widths:
        remark = _why_collibra_has_none(services, config, has_others=bool(widths))
    elif run.kind == "repair" and not widths:
        remark = "It found no table, because none in scope was synced before. A full sync brings them."
    return lifecycle.update_run(
        services, run.id, lambda now: replace(now, phase="syncing", missing=missing, failure=failure, remark=remark)
    )


def issue(services: Services, tickets: Iterable[Ticket], time_slice: TimeSlice) -> None:
    for chunk in in_chunks(list(tickets), WRITES_PER_COMMIT):
        services.store.commit([ticket_put(services, ticket) for ticket in chunk])
        time_slice.keep_leases()


def _is_in_scope(config: ResolvedConfig, full_name: str) -> bool:
    path = paths.from_full_name(full_name, config.document.systems)
    return path is not None and path in config.scope


def _is_twin(table: str) -> bool:
    """An entry goes by its project's number. Under the ID it has no assets, so a sync would delete its links."""
    return not TableRef.parse(table).is_canonical


def _list_collibra(
    services: Services, config: ResolvedConfig, time_slice: TimeSlice, listing: _Listing, notes: RunNotes
) -> None:
    """Columns are listed too, since Collibra may have them without their table."""
    prefixes = [prefix + beginning for prefix in config.prefixes for beginning in config.scope.beginnings()]
    is_in_scope = cache(config.scope.__contains__)
    for number, asset in enumerate(services.collibra.names(config.types.synced, prefixes, listing.up_to), 1):
        table = config.table_of(asset)
        if table and is_in_scope(table):
            listing.widths[table] += 1
        listing.up_to = asset.id
        if number == 1:
            time_slice.note_progress()
        if number % _ASSETS_BETWEEN_CHECKS == 0:
            time_slice.require_time("listing the tables")
    if config.document.propagation is not None:
        notes.datasets = {TableRef.parse(table).dataset for table in listing.widths}
    if config.glossary:
        note_terms_held_in_scope(services, config, time_slice, notes)


def _keep_for_next_slice(services: Services, run: Run, time_slice: TimeSlice, listing: _Listing) -> None:
    if listing.up_to != run.listed_up_to:
        issue(services, (Ticket(run.id, table, width) for table, width in listing.widths.items()), time_slice)
        lifecycle.update_run(services, run.id, lambda latest: replace(latest, listed_up_to=listing.up_to))


def _why_collibra_has_none(services: Services, config: ResolvedConfig, has_others: bool) -> str:
    some = islice(services.collibra.names(config.types.synced, config.prefixes), _ASSETS_BETWEEN_CHECKS)
    example = next(filter(None, map(config.table_of, some)), None)
    if example is None:
        systems = " or ".join(map(repr, config.document.systems))
        return f"Collibra shows us no dataset, table or column under {systems}. Check `systems`, and our view rights."
    if has_others:
        return ""
    return f"It found no table, because the scope leaves out all that Collibra has, such as {example}."
