"""A run's closing step: removes what is missing from Collibra, unless too much is."""

from collections.abc import Iterable
from dataclasses import replace

from catalog_sync.parallel import in_chunks
from catalog_sync.rules.assets.table_assets import Missing
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model import paths
from catalog_sync.rules.runs import removal_guard
from catalog_sync.rules.runs.run import Run, RunState, Ticket
from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.runs.guard_removal import held_domains
from catalog_sync.usecases.runs.list_tables import WRITES_PER_COMMIT, issue
from catalog_sync.usecases.scheduling.time_slice import TimeSlice
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.documents import LINK_INVENTORIES, PROBLEMS, TICKETS, ticket_key
from catalog_sync.usecases.state.jobs import DrainJob
from catalog_sync.usecases.state.run_notes import read_notes
from catalog_sync.usecases.terms.glossary.publish_terms import unpublish_unused
from catalog_sync.usecases.terms.update_terms import TermsOutcome, update_terms_for_run


def start_removal(services: Services, config: ResolvedConfig, run: Run, time_slice: TimeSlice) -> Run | None:
    hold = ""
    if not run.failure and next(TICKETS.find(services.store, [f"{run.id}:unread"]), None) is None:
        bereft = {ticket.table: ticket for ticket in TICKETS.find(services.store, [f"{run.id}:missing"])}
        missing = [*run.missing, *(each for ticket in bereft.values() for each in ticket.missing)]
        held = {} if run.force else held_domains(services, config, run, time_slice, missing, bereft)
        time_slice.mode.report("removal", held.values())
        hold = removal_guard.summary(held.values())
        _reopen(services, config, run, time_slice, bereft, {each.domain.id for each in missing} - held.keys())
    return lifecycle.update_run(services, run.id, lambda latest: replace(latest, phase="removing", hold=hold))


def close_run(services: Services, config: ResolvedConfig, run: Run, time_slice: TimeSlice) -> None:
    failed = TICKETS.count(services.store, prefix=f"{run.id}|failed|")
    if not time_slice.mode.is_rehearsal:
        _tidy_up(services, config, run, time_slice, has_failures=failed > 0)
    lifecycle.sum_up_problems(services, run)
    refusals = f"A service refused or failed for {failed:,} of the tables." if failed else ""
    message = " ".join(filter(None, [run.hold, run.failure, refusals]))
    state: RunState = "held" if run.hold else "partial" if message else "succeeded"
    lifecycle.end_run(services, run.id, state, f"{message} {run.remark}".strip())


def _tidy_up(services: Services, config: ResolvedConfig, run: Run, time_slice: TimeSlice, has_failures: bool) -> None:
    # A retraction writes out of scope, so there its failures are news.
    if not (run.retract and has_failures):
        _clear_problems_out_of_scope(services, config)
    if run.retract and not has_failures:
        unpublish_unused(services, config, run, time_slice)
    if run.kind == "repair":
        jobs.queue(services, [DrainJob(everything=True)])


def _reopen(
    services: Services,
    config: ResolvedConfig,
    run: Run,
    time_slice: TimeSlice,
    bereft: dict[str, Ticket],
    purge: set[str],
) -> None:
    """The loop reads each of these tables again, so only what was counted and is still missing goes."""

    def doomed(missing: Iterable[Missing]) -> tuple[str, ...]:
        return tuple({each.id for each in missing if each.domain.id in purge})

    tables = {table for table, ticket in bereft.items() if doomed(ticket.missing)}
    terms = TermsOutcome()
    if origins := set(doomed(run.missing)):
        inventory = LINK_INVENTORIES.one(services.store, run.id)
        terms = update_terms_for_run(services, config, run, time_slice, inventory, read_notes(services, run), origins)
        tables |= set(filter(config.may_write, terms.changed))
    keys = {table: ticket_key(run.id, table) for table in sorted(tables)}
    known = TICKETS.values(services.store, keys.values())
    tickets = [known.get(key) or Ticket(run.id, table) for table, key in keys.items()]
    for ticket in tickets:
        ticket.state, ticket.purge = "pending", doomed(ticket.missing)
        if time_slice.mode.is_rehearsal:
            ticket.changes = []
            ticket.propagated = ticket.propagated if terms.planned is None else terms.planned_for(ticket.table)
    issue(services, tickets, time_slice)


def _clear_problems_out_of_scope(services: Services, config: ResolvedConfig) -> None:
    of_tables = (each for each in PROBLEMS.each(services.store) if paths.SEPARATOR in each.owner)
    deletes = [PROBLEMS.delete(each) for each in of_tables if not config.may_write(each.owner)]
    for chunk in in_chunks(deletes, WRITES_PER_COMMIT):
        services.store.commit(chunk)
