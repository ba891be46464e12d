"""The loop. It is the only writer to tables, whatever asked for the work."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from catalog_sync.parallel import in_parallel
from catalog_sync.ports.pacing import current_lane
from catalog_sync.rules.assets import linking
from catalog_sync.rules.assets.table_assets import Feed
from catalog_sync.rules.config.resolved import Rulebook
from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.model.table_state import Record, Why
from catalog_sync.rules.planning import remembering
from catalog_sync.rules.planning.snapshot import Aim, Case, Resolution
from catalog_sync.rules.runs.run import Cause, Run, Ticket
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.scheduling import waiting
from catalog_sync.usecases.scheduling.leases import Lease, leasing
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs, problems
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import ATTRIBUTIONS, RECORDS, RUNS, TICKETS, ticket_key
from catalog_sync.usecases.state.jobs import SyncJob
from catalog_sync.usecases.state.published_terms import published_in
from catalog_sync.usecases.tables import follow_ups
from catalog_sync.usecases.tables.batch_context import Turn
from catalog_sync.usecases.tables.memory.claims import Claim, NoRoom, claiming
from catalog_sync.usecases.tables.memory.widths import widths_in
from catalog_sync.usecases.tables.outcome import Outcome
from catalog_sync.usecases.tables.read_collibra import gather
from catalog_sync.usecases.tables.sync_table import sync_table
from catalog_sync.usecases.tables.unit_of_work import Ledger


def sync_batch(
    services: Services, job: SyncJob, resolution: Resolution | None = None, caller: str | None = None
) -> list[Outcome]:
    """Has no outcome for a table that is somebody else's turn, not ours to write, or left to the queue."""
    with claiming(services, job) as claim:
        while True:
            with suppress(NoRoom):
                return _sync_claimed(services, job, claim, resolution, caller)
            if claim.parts:
                follow_ups.split(services, claim.parts)
                return []
            if not claim.wait():
                follow_ups.try_later(services, job)
                return []


def _sync_claimed(
    services: Services, job: SyncJob, claim: Claim, resolution: Resolution | None, caller: str | None
) -> list[Outcome]:
    control = read_control(services)
    run = RUNS.one(services.store, job.run_id) if job.run_id else None
    if job.run_id and (run is None or run.state != "running"):
        follow_ups.pick_up_loose_ends(services, job, _tickets(services, run, job.tables).values())
        return []
    if waiting.is_blocked(control, run):
        follow_ups.hold_back(services, job, run)
        return []
    if run and run.kind == "sync":
        current_lane.set("alone")
    book = config_cache.rulebook_for(services, run, control)
    dry_run = run is not None and run.dry_run
    tables = [table for table in job.tables if run or book.may_write(table)]
    with leasing(services, () if dry_run else tables, job.lane) as leases:
        free = tables if dry_run else list(leases)
        tickets = _tickets(services, run, free)
        due = [table for table in free if not run or (table in tickets and tickets[table].state == "pending")]
        follow_ups.pick_up_loose_ends(services, job, tickets.values())
        claim.expect({table: tickets[table].width if run else 0 for table in due})
        with widths_in(services).reading:
            ledgers = _open_ledgers(services, due, leases, tickets)
            claim.recorded({table: ledger.record.width for table, ledger in ledgers.items()})
        cases = _cases(services, book, job, run, ledgers, resolution)
        claim.found({case.table: max(len(case.feed.live), case.record.width) for case in cases})
        turn = Turn(job, run, Why(job.cause, book.version, job.run_id, caller), services.clock.now())
        outcomes = _sync_tables(services, turn, cases, ledgers)
    follow_ups.follow_up(services, job, run, outcomes, busy=[table for table in tables if table not in free])
    return outcomes


def _sync_tables(services: Services, turn: Turn, cases: list[Case], ledgers: dict[str, Ledger]) -> list[Outcome]:
    """An asset's oldest link goes first, because a conflict found there halts its other tables."""

    def sync(case: Case) -> Outcome:
        return sync_table(services, turn, case, ledgers[case.table])

    copies = {case.table: case for case in cases if not all(each.is_oldest_link for each in case.feed.live)}
    outcomes = in_parallel(sync, [case for case in cases if case.table not in copies])
    conflicts = [conflict for ledger in ledgers.values() for conflict in ledger.record.conflicts]
    for table, live in linking.with_halts({table: case.feed.live for table, case in copies.items()}, conflicts).items():
        copies[table].feed.live = live
    return outcomes + in_parallel(sync, list(copies.values()))


def _tickets(services: Services, run: Run | None, tables: Iterable[str]) -> dict[str, Ticket]:
    found = TICKETS.values(services.store, (ticket_key(run.id, table) for table in tables)) if run else {}
    return {ticket.table: ticket for ticket in found.values()}


def _open_ledgers(
    services: Services, tables: list[str], leases: dict[str, Lease], tickets: dict[str, Ticket]
) -> dict[str, Ledger]:
    records, raised = RECORDS.values(services.store, tables), problems.raised_by(services, tables)
    return {
        table: Ledger(
            services, records.get(table) or Record(table), leases.get(table), tickets.get(table), raised[table]
        )
        for table in tables
    }


def _cases(
    services: Services,
    book: Rulebook,
    job: SyncJob,
    run: Run | None,
    ledgers: dict[str, Ledger],
    resolution: Resolution | None,
) -> list[Case]:
    records = {table: ledger.record for table, ledger in ledgers.items()}
    purge = {table: ledger.ticket.purge for table, ledger in ledgers.items() if ledger.ticket}
    gathered = gather(services, book, records, purge)
    dry_run = run is not None and run.dry_run
    if not dry_run:
        # First, because once a record has forgotten a renamed asset, nothing else leads to its new table.
        jobs.queue(services, jobs.sync_jobs({each for feed in gathered.feeds.values() for each in feed.moved}, "hint"))
        services.store.commit(gathered.relinks)
    propagated = _propagated(services, book, ledgers)
    published = published_in(services, book.glossary, run)
    retract = run is not None and run.retract
    aim = Aim(retract=retract, describe_datasets=services.settings.dataset_descriptions, resolution=resolution)

    def case(record: Record) -> Case:
        feed, terms = gathered.feeds[record.table], propagated.get(record.table, ())
        terms_only = not _values_are_due(job.cause, record, feed)
        return Case(book, record, feed, replace(aim, terms_only=terms_only), terms, published)

    return [case(record) for record in records.values()]


def _values_are_due(cause: Cause, record: Record, feed: Feed) -> bool:
    if cause in ("hint", "full_sync", "plan") or (record.synced and cause != "propagation"):
        return True
    # What a departed asset leaves behind is withdrawn now or never, unless that would backfill the table.
    return (record.synced or not feed.live) and remembering.loses_a_source(record, feed)


def _propagated(services: Services, book: Rulebook, ledgers: dict[str, Ledger]) -> dict[str, tuple[HeldTerm, ...]]:
    terms: dict[str, tuple[HeldTerm, ...]] = {}
    for table, attribution in ATTRIBUTIONS.values(services.store, ledgers if book.config.uses_terms else ()).items():
        terms[table] = tuple(supply.term for supply in attribution.supplies)
    for table, ledger in ledgers.items():
        if ledger.ticket and ledger.ticket.propagated is not None:
            terms[table] = ledger.ticket.propagated
    return {table: held for table, held in terms.items() if book.may_write(table)}
