"""Gives a run a ticket for each of its tables."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from catalog_sync.parallel import in_chunks
from catalog_sync.ports.errors import COLLIBRA, Throttled
from catalog_sync.rules.config.resolved import Rulebook
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.table_state import Record
from catalog_sync.rules.runs.run import Run, RunNotes, Ticket
from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.scheduling.time_slice import Shift
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import ID_LINKS, RECORD_SUMMARIES, RECORDS, SURVEYS, TICKETS
from catalog_sync.usecases.state.run_notes import taking_notes
from catalog_sync.usecases.tables.unit_of_work import ticket_put
from catalog_sync.usecases.terms.find_holders import note_terms_held_in_scope
from catalog_sync.usecases.terms.glossary.link_inventory import differs
from catalog_sync.usecases.terms.update_terms import update_terms_for_run

WRITES_A_COMMIT = 500
_ASSETS_BETWEEN_CHECKS = 1000


@dataclass
class _Listing:
    """How many assets Collibra has for each table in scope, as far as they have been listed."""

    widths: Counter[str]
    up_to: str


def list_tables(services: Services, book: Rulebook, run: Run, shift: Shift) -> Run | None:
    """A repair takes the tables that we know. A full sync or a plan takes Collibra's as well."""
    survey = SURVEYS.one(services.store, run.id) if book.glossary else None
    takes_collibras = run.kind != "repair" and book.config.writes_anything
    earlier = TICKETS.each(services.store, prefix=f"{run.id}|") if run.listed_up_to else ()
    listing = _Listing(Counter({ticket.table: ticket.width for ticket in earlier}), run.listed_up_to)
    with taking_notes(services, run) as notes:
        try:
            if takes_collibras:
                _list_collibra(services, book, shift, listing, notes)
            if book.config.uses_terms:
                shift.require_fresh()
            terms = update_terms_for_run(services, book, run, shift, survey, notes)
        except Throttled:
            _keep_for_next_shift(services, run, shift, listing)
            raise
    widths = listing.widths.copy()
    if takes_collibras:
        linked = (link for link in ID_LINKS.each(services.store) if _is_in_scope(book, link.asset_name))
        widths.update({link.table: 0 for link in linked if book.may_write(link.table)})
    widths.update(dict.fromkeys((each for each in terms.receivers if book.may_write(each) and not _is_twin(each)), 0))
    suspects = {table for table in survey.links if table in widths} if survey else set()
    for summary in RECORD_SUMMARIES.each(services.store):
        if _is_twin(summary.table):
            if not run.dry_run:
                services.store.commit([RECORDS.delete(Record(summary.table))])
        elif run.retract or book.may_write(summary.table):
            widths[summary.table] = max(widths[summary.table], summary.width)
            suspects.discard(summary.table)
            if survey and differs(survey, summary.table, summary.links.values()):
                suspects.add(summary.table)
        shift.keep_leases()
    tickets = (Ticket(run.id, table, width, verify_links=table in suspects) for table, width in widths.items())
    issue(services, (replace(each, propagated=terms.planned_for(each.table)) for each in tickets), shift)
    missing, failure = tuple(terms.missing), terms.failure
    remark = ""
    if takes_collibras and not listing.widths:
        remark = _why_collibra_has_none(services, book, has_others=bool(widths))
    elif run.kind == "repair" and not widths:
        remark = "It found no table, because none in scope was synced before. A full sync brings them."
    return lifecycle.update_run(
        services, run.id, lambda now: replace(now, phase="syncing", missing=missing, failure=failure, remark=remark)
    )


def issue(services: Services, tickets: Iterable[Ticket], shift: Shift) -> None:
    for chunk in in_chunks(list(tickets), WRITES_A_COMMIT):
        services.store.commit([ticket_put(services, ticket) for ticket in chunk])
        shift.keep_leases()


def _is_in_scope(book: Rulebook, full_name: str) -> bool:
    path = paths.from_full_name(full_name, book.config.systems)
    return path is not None and path in book.scope


def _is_twin(table: str) -> bool:
    """An entry goes by its project's number. Under the ID it has no assets, so a sync would delete its links."""
    return paths.is_entry(table) and not paths.project_of(table).isdigit()


def _list_collibra(services: Services, book: Rulebook, shift: Shift, listing: _Listing, notes: RunNotes) -> None:
    """Columns are listed too, since Collibra may have them without their table."""
    prefixes = [prefix + beginning for prefix in book.prefixes for beginning in book.scope.beginnings()]
    is_in_scope = cache(book.scope.__contains__)
    for number, asset in enumerate(services.collibra.names(book.types.synced, prefixes, listing.up_to), 1):
        table = book.table_of(asset)
        if table and is_in_scope(table):
            listing.widths[table] += 1
        listing.up_to = asset.id
        if number == 1:
            shift.note_progress()
        if number % _ASSETS_BETWEEN_CHECKS == 0:
            shift.require_time(COLLIBRA, "listing the tables")
    if book.config.propagation is not None:
        notes.datasets = set(map(paths.dataset_of, listing.widths))
    if book.glossary:
        note_terms_held_in_scope(services, book, shift, notes)


def _keep_for_next_shift(services: Services, run: Run, shift: Shift, listing: _Listing) -> None:
    if listing.up_to != run.listed_up_to:
        issue(services, (Ticket(run.id, table, width) for table, width in listing.widths.items()), shift)
        lifecycle.update_run(services, run.id, lambda latest: replace(latest, listed_up_to=listing.up_to))


def _why_collibra_has_none(services: Services, book: Rulebook, has_others: bool) -> str:
    some = islice(services.collibra.names(book.types.synced, book.prefixes), _ASSETS_BETWEEN_CHECKS)
    example = next(filter(None, map(book.table_of, some)), None)
    if example is None:
        systems = " or ".join(map(repr, book.config.systems))
        return f"Collibra shows us no dataset, table or column under {systems}. Check `systems`, and our view rights."
    if has_others:
        return ""
    return f"It found no table, because the scope leaves out all that Collibra has, such as {example}."
