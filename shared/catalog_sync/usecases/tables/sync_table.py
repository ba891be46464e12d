"""One table's turn in the loop: look, plan, write the difference, record."""

from dataclasses import replace

import structlog

from catalog_sync.ports.errors import (
    CATALOG,
    STORE,
    TASKS,
    Absent,
    Contended,
    DatasetAbsent,
    Refused,
    ServiceError,
    Stale,
    Throttled,
)
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import Intent, Step
from catalog_sync.rules.planning import intents, plan_links, remembering
from catalog_sync.rules.planning.plan import Plan, make_plan, table_not_found
from catalog_sync.rules.planning.snapshot import Case
from catalog_sync.rules.reporting import resolution
from catalog_sync.usecases.scheduling.leases import Lease
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.jobs import ResolveJob, SyncJob
from catalog_sync.usecases.tables.batch_context import Blocked, Turn, WriteGuard
from catalog_sync.usecases.tables.outcome import SEEN_ONLY_WITH_THE_ENTRY, Outcome
from catalog_sync.usecases.tables.read_google import Doubt, Look
from catalog_sync.usecases.tables.unit_of_work import Ledger
from catalog_sync.usecases.tables.write_plan import Writer

log = structlog.get_logger()

RECHECK_SECONDS = (60, 600)
_CATALOG_CATCHES_UP_SECONDS = 3600
# The retry may run in another process, which has yet to reload the aspect type.
_SECOND_OPINIONS = 2
_MAY_BE_AN_OLD_TEMPLATE = ("value_does_not_fit", "required_field")


def sync_table(services: Services, turn: Turn, case: Case, ledger: Ledger) -> Outcome:
    try:
        return _TableSync(services, turn, case, ledger).run()
    except Contended:
        ledger.hand_over()
        return Outcome(case.table, postponed=0, outlived_lease=ledger.intended is not None)


def _doubt(turn: Turn, ledger: Ledger) -> Doubt:
    if ledger.ticket and ledger.ticket.verify_links:
        return Doubt.ANY_LINKS
    if turn.job.verify_links:
        return Doubt.KNOWN_LINKS
    return Doubt.NOTHING if ledger.lease else Doubt.TABLE


class _TableSync:
    def __init__(self, services: Services, turn: Turn, case: Case, ledger: Ledger) -> None:
        self._services = services
        self._now = services.clock.now
        self._turn = turn
        self._ledger = ledger
        self._record = case.record
        self._look = Look(services, case, _doubt(turn, ledger))
        self._outcome = Outcome(case.table, problems=list(case.feed.problems))
        self._errors: list[ServiceError] = []
        self._has_quota = False

    def run(self) -> Outcome:
        try:
            self._turn.require_time(self._now())
            if self._ledger.lease:
                self._sync(self._ledger.lease)
            else:
                self._rehearse()
        except ServiceError as error:
            self._broke_off(error)
        except Contended:
            raise
        except Exception as bug:
            log.exception("table sync crashed", table=self._record.table)
            message = f"The sync crashed: {bug!r}"[:300]
            self._outcome.problems.append(Problem("internal_error", self._record.table, message))
        self._close()
        return self._outcome

    def _sync(self, lease: Lease) -> None:
        self._catch_up(self._look_before_writing())
        plan = self._plan()
        self._adopt(plan)
        landed = self._write(self._within_patch_limit(plan), lease)
        self._report_resolution(plan, landed)

    def _rehearse(self) -> None:
        self._catch_up(self._look.at_google())
        plan = make_plan(self._look.case)
        self._adopt(plan)
        self._ledger.land(plan.steps, self._turn.why)

    def _look_before_writing(self) -> Case:
        look = self._look
        look.at_bigquery()
        expects_write = look.rebuilt or not self._turn.run or self._record.config_version != look.case.book.version
        if look.aspect_types and expects_write:
            # Before the read, so that no wait comes between reading an aspect and writing it back.
            self._take_quota()
        case = look.at_catalog()
        if look.rebuilt:
            self._queue_rechecks()
        return case

    def _take_quota(self) -> bool:
        """Says whether it had to wait."""
        self._has_quota = True
        return self._services.pacer.take("catalog.write", self._look.case.sight.location)

    def _queue_rechecks(self) -> None:
        """The catalog may drop the old table's aspects only after we have seen them."""
        recheck = SyncJob(tables=(self._record.table,), cause="recheck", verify_links=True, lane="bulk")
        is_recent = self._now() - (self._record.created or 0) < _CATALOG_CATCHES_UP_SECONDS
        for delay in RECHECK_SECONDS if is_recent else ():
            jobs.queue(self._services, [recheck], delay)

    def _catch_up(self, case: Case) -> None:
        remembering.follow_successors(case)
        for fulfilled in intents.settle(case, self._now()):
            self._ledger.land(fulfilled.steps, fulfilled.why, fulfilled.at)

    def _plan(self) -> Plan:
        look = self._look
        plan = make_plan(look.case)
        if any(problem.kind in _MAY_BE_AN_OLD_TEMPLATE for problem in plan.problems):
            plan = make_plan(look.at_templates(self._turn.asked))
        if plan.aspects and not self._has_quota and self._take_quota():
            plan = make_plan(look.at_entry(dict(look.case.sight.aspect_types)))
        return plan

    def _adopt(self, plan: Plan) -> None:
        look, case, outcome = self._look, self._look.case, self._outcome
        remembering.adopt(case, plan, self._now())
        self._ledger.note_conflicts(plan.conflicts, self._turn.why)
        if plan.resolved and case.aim.resolution:
            outcome.resolved = resolution.before_writing(plan.resolved, case.aim.resolution.keep)
            self._ledger.note_resolution(outcome.resolved, self._turn.why)
        if case.sight.authorship and not look.errors:
            self._record.editors_checked = look.began
        outcome.problems = list(plan.problems)
        outcome.unchecked = SEEN_ONLY_WITH_THE_ENTRY if look.aspect_types and not case.sight.entry else frozenset()
        outcome.unpublished = plan.unpublished - case.published.refused
        awaited = plan.awaits_catalog or (look.entry_absent and bool(plan_links.wanted_terms(case)))
        outcome.lagging = awaited and (look.entry_absent or case.sight.entry is not None)

    def _within_patch_limit(self, plan: Plan) -> Plan:
        wait = intents.next_patch_at(self._record) - self._now()
        if not plan.descriptions or wait <= 0:
            return plan
        self._outcome.postponed = wait
        return replace(plan, descriptions=[])

    def _write(self, plan: Plan, lease: Lease) -> list[Step]:
        """Returns the steps that landed."""
        intent = Intent(plan.steps, self._turn.why, self._now())
        if not intent.steps:
            return []
        self._pass_on_news()
        self._ledger.intend(intent)
        writer = Writer(self._services, self._look.case, WriteGuard(self._services, self._turn, lease), self._has_quota)
        try:
            writer.write(plan)
        except Blocked:
            self._outcome.blocked = True
        self._ledger.land(writer.landed, intent.why)
        intents.narrow(self._record, intent, writer.landed, writer.uncertain, self._now())
        self._outcome.problems += writer.problems
        self._errors += map(self._second_opinion, writer.errors)
        if writer.met_absence:
            self._require_table()
            self._outcome.lagging = True
        return writer.landed

    def _report_resolution(self, plan: Plan, landed: list[Step]) -> None:
        chosen = self._outcome.resolved
        if chosen is None:
            return
        conflict = chosen.conflict
        refusals = [str(error) for error in self._errors if not isinstance(error, Throttled)]
        refusals += resolution.refusals_of(conflict, plan.problems)
        is_halted = any(each.asset_id == conflict.asset_id for each in plan.conflicts)
        is_due = any(step.slot == conflict.slot for step in plan.steps)
        self._outcome.resolved = resolution.after_writing(conflict, chosen.kept, landed, refusals, is_halted, is_due)
        self._ledger.note_resolution(self._outcome.resolved, self._turn.why)

    def _second_opinion(self, error: ServiceError) -> ServiceError:
        """The catalog may have refused an aspect because its type, or the table's columns, changed after our read."""
        if error.service != CATALOG or type(error) is not Refused or self._turn.job.attempt >= _SECOND_OPINIONS:
            return error
        self._look.at_templates(self._turn.asked)
        return Stale(error.service, error.detail)

    def _require_table(self) -> None:
        """An entry that the catalog lacks is only late if BigQuery has the table."""
        if self._look.case.sight.table is None and not paths.is_entry(self._record.table):
            self._services.bigquery.read(self._record.table)

    def _broke_off(self, error: ServiceError) -> None:
        if not isinstance(error, Absent) or error.service in (STORE, TASKS):
            self._errors.append(error)
            return
        case = self._look.case
        remembering.note_absence(case)
        self._outcome.problems = [*case.feed.problems, *table_not_found(case, isinstance(error, DatasetAbsent))]
        self._outcome.unchecked = frozenset()

    def _pass_on_news(self) -> None:
        """Queued before the commit that forgets the reason, and due after it."""
        if asset_ids := self._ledger.take_news():
            jobs.queue(self._services, [ResolveJob(asset_ids=asset_ids, lane=self._turn.job.lane)], 1)

    def _close(self) -> None:
        case, outcome, ledger = self._look.case, self._outcome, self._ledger
        errors = [*self._look.errors, *self._errors]
        if own := next((error for error in errors if error.service in (STORE, TASKS)), None):
            raise own
        outcome.note_errors(errors, self._turn.job)
        remembering.round_off(case)
        self._pass_on_news()
        if outcome.goes_on(self._turn.job):
            ledger.close("pending", case.feed.missing)
        else:
            ledger.note_problems(outcome.all_problems(), case.aim.terms_only, outcome.unchecked)
            ledger.close(outcome.state, case.feed.missing)
