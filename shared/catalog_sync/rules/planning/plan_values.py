"""Decides, slot by slot, what to write and what to remember."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from catalog_sync.rules.model.directions import Direction, Sides, Verdict, decide
from catalog_sync.rules.model.history import NO_HISTORY, History
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import Conflict, LastAgreed, Step, split_slot
from catalog_sync.rules.planning import desired_values, write_back
from catalog_sync.rules.planning.desired_values import DesiredValue
from catalog_sync.rules.planning.field_state import Action, FieldState
from catalog_sync.rules.planning.snapshot import TableSnapshot
from catalog_sync.rules.planning.write_back import Decision
from catalog_sync.rules.values import conversions


@dataclass
class ValuePlan:
    agreements: dict[str, LastAgreed]
    """Those that hold before any step has landed."""
    histories: dict[str, History]
    steps: list[Step] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    resolved: Conflict | None = None
    unwritten: bool = False
    """Collibra has values for an entry that we could not see."""


def plan_values(snapshot: TableSnapshot) -> ValuePlan:
    return _Planner(snapshot).plan()


class _Planner:
    def __init__(self, snapshot: TableSnapshot) -> None:
        self._snapshot = snapshot
        self._plan = ValuePlan(dict(snapshot.table_state.values), dict(snapshot.table_state.histories))
        self._open = {conflict.slot: conflict for conflict in snapshot.table_state.conflicts}
        self._kept = {(each.asset_id, snapshot.key_of(each.column)) for each in snapshot.assets.kept}
        self._live = {(each.asset.id, snapshot.key_of(each.column)) for each in desired_values.feeding_assets(snapshot)}
        self._fed_columns = {column for _, column in self._kept | self._live}
        self._two_way_steps: list[tuple[str, Step]] = []

    def plan(self) -> ValuePlan:
        snapshot, plan = self._snapshot, self._plan
        candidates = desired_values.collect(snapshot, plan.problems)
        for key in (
            candidates.keys()
            | snapshot.table_state.values.keys()
            | snapshot.table_state.histories.keys()
            | self._open.keys()
        ):
            self._plan_key(key, candidates.get(key, []))
        halted = {each.asset_id for each in plan.conflicts} | {
            each.asset.id for each in snapshot.assets.live if each.halted
        }
        plan.steps += (step for asset_id, step in self._two_way_steps if asset_id not in halted)
        plan.steps.sort(key=lambda step: (step.column, step.target))
        return plan

    def _plan_key(self, key: str, candidates: list[DesiredValue]) -> None:
        snapshot = self._snapshot
        target_key, column_key = split_slot(key)
        column, target = snapshot.columns.get(column_key), snapshot.destination(target_key)
        if column is None and snapshot.knows_columns:
            self._note_column_gone(key, column_key)
        elif column is None or target is None:
            self._plan.unwritten |= any(each.value is not None and each.direction.sends for each in candidates)
            self._keep_conflict(key)
        else:
            state = FieldState(
                key, column, target, target.read(snapshot.observed, column), snapshot.table_state.values.get(key)
            )
            state.history = snapshot.table_state.histories.get(key, NO_HISTORY)
            if snapshot.observed.authorship:
                state.history = write_back.note_googles_text(state, snapshot.observed.authorship)
            self._plan_slot(state, candidates)
            self._remember_history(state)

    def _note_column_gone(self, key: str, column_key: str) -> None:
        """While an asset still names the column, it may come back, or turn out to have been renamed."""
        last_agreed = self._plan.agreements.pop(key, None)
        if column_key not in self._fed_columns:
            self._plan.histories.pop(key, None)
        elif last_agreed and last_agreed.is_as_written(last_agreed.google) and not self._snapshot.options.retract:
            self._plan.agreements[key] = replace(last_agreed, rebuilt=True)

    def _remember_history(self, state: FieldState) -> None:
        if state.history is NO_HISTORY or state.history == NO_HISTORY:
            self._plan.histories.pop(state.slot, None)
        else:
            self._plan.histories[state.slot] = state.history

    def _plan_slot(self, state: FieldState, candidates: list[DesiredValue]) -> None:
        snapshot = self._snapshot
        # What we wrote, where no asset has a value for it now.
        orphan = state.last_agreed if state.last_agreed and all(each.value is None for each in candidates) else None
        if orphan and snapshot.options.retract and not self._is_still_asked_for(state, orphan, candidates):
            self._make(state, state.withdraw())
        elif orphan and self._is_kept(orphan.asset_id, state):
            self._keep_conflict(state.slot)
        elif exchanging := [each for each in candidates if each.direction is not Direction.OTHER]:
            self._merge(state, exchanging)
        elif snapshot.options.terms_only or (
            state.slot in self._open and self._is_kept(self._open[state.slot].asset_id, state)
        ):
            self._keep_conflict(state.slot)
        elif orphan and not candidates and self._has_left(state, orphan) and not self._may_be_typed(state):
            self._make(state, state.remove())

    def _may_be_typed(self, state: FieldState) -> bool:
        """What somebody typed in Google does not leave with the asset that got a copy of it."""
        if state.is_as_received:
            return True
        is_as_found = state.google is not None and state.google == state.original
        return is_as_found and self._snapshot.config.direction_at(self._snapshot.table).receives

    def _is_kept(self, asset_id: str, state: FieldState) -> bool:
        return (asset_id, state.column.lower()) in self._kept

    def _has_left(self, state: FieldState, last_agreed: LastAgreed) -> bool:
        """Its asset was renamed, unlinked or purged, and we may write here."""
        snapshot = self._snapshot
        is_gone = (last_agreed.asset_id, state.column.lower()) not in self._live
        return is_gone and last_agreed.sends and snapshot.config.direction_at(snapshot.table).sends

    def _is_still_asked_for(self, state: FieldState, last_agreed: LastAgreed, candidates: list[DesiredValue]) -> bool:
        """A suspended mapping, or an asset that is only missing, may want the value yet."""
        snapshot = self._snapshot
        if any(each.rule.source_key == last_agreed.source for each in candidates):
            return True
        is_missing = self._is_kept(last_agreed.asset_id, state) and last_agreed.asset_id in (
            each.id for each in snapshot.assets.missing
        )
        may_return = bool(snapshot.config.faults) or (is_missing and state.destination.key in snapshot.config.targets)
        return may_return and snapshot.config.may_write(snapshot.table)

    def _merge(self, state: FieldState, candidates: list[DesiredValue]) -> None:
        """One offer speaks for all: one with a value, and if possible one that takes Google's edits."""
        lead = candidates[0]
        if len(candidates) > 1:
            lead = min(candidates, key=lambda each: (each.value is None, not each.direction.receives))
            if rival := next((each for each in candidates if each.value not in (None, lead.value)), None):
                self._disagree(state, lead, rival)
                return
        _zero_a_withdrawn_rating(state, lead)
        self._meet_anew_if_blank(state, lead, candidates)
        if state.history.from_program or state.history.from_either:
            state.history = write_back.note_collibras_text(state, lead)
        receivers = [each for each in candidates if each.value == lead.value and _takes_write_backs(each)]
        if len(receivers) > 1:
            lead = next(filter(write_back.lost_content, receivers), lead)
        decision = self._decide(state, lead)
        if decision.verdict is Verdict.AGREE:
            self._make(state, state.agree(lead, Sides(lead.value, state.google)))
            if state.history.approved:
                state.history = replace(state.history, approved="")
        elif decision.verdict is Verdict.SEND:
            self._send(state, lead)
        elif decision.verdict is Verdict.RECEIVE:
            for desired in receivers:
                self._receive(state, desired)
        elif decision.verdict is Verdict.LEAVE and decision.reason:
            self._refuse(state, lead, decision.reason)

    def _meet_anew_if_blank(self, state: FieldState, lead: DesiredValue, candidates: list[DesiredValue]) -> None:
        """An asset that takes another's place has cleared nothing, so its blank leaves a value that we only found."""
        last_agreed = state.last_agreed
        if last_agreed is None or lead.value is not None or state.google is None or state.is_as_written:
            return
        is_successor = last_agreed.reimported or all(
            each.feeding.asset.id != last_agreed.asset_id for each in candidates
        )
        if is_successor and (state.is_as_received or lead.direction.receives):
            state.last_agreed = None
            self._plan.agreements.pop(state.slot, None)

    def _decide(self, state: FieldState, desired: DesiredValue) -> Decision:
        decision = write_back.judge(state, desired, in_conflict=state.slot in self._open)
        if decision.overrules:
            self._take_as_agreed(state, desired, state.google)
        if decision.verdict is not Verdict.CONFLICT:
            return decision
        conflict, resolution = self._conflict(state, desired, decision.reason), self._snapshot.options.resolution
        if desired.unfit:
            # Collibra's side could be neither shown nor kept.
            self._keep_conflict(state.slot)
        elif resolution and resolution.conflict_id == conflict.id:
            self._plan.resolved = conflict
            return self._resolve(state, desired, keeps_google=resolution.keep == "google")
        else:
            self._plan.conflicts.append(conflict)
        return decision

    def _resolve(self, state: FieldState, desired: DesiredValue, keeps_google: bool) -> Decision:
        loser = desired.value if keeps_google else state.google
        state.history = write_back.note_resolution(state, desired, keeps_google)
        self._take_as_agreed(state, desired, loser)
        return Decision(decide(desired.direction, Sides(desired.value, state.google), Sides(loser, loser)))

    def _take_as_agreed(self, state: FieldState, desired: DesiredValue, loser: object) -> None:
        """That leaves the winner's value as the only edit, however late it is written."""
        state.last_agreed = self._plan.agreements[state.slot] = state.agree(desired, Sides(loser, loser))
        if desired.value is None:
            # A description outlasts a blank, and a retraction must not take it for ours.
            state.last_agreed.original = state.google

    def _conflict(self, state: FieldState, desired: DesiredValue, reason: str) -> Conflict:
        asset, agreed = desired.feeding.asset, state.agreed_with(desired)
        return Conflict(
            table=self._snapshot.table,
            slot=state.slot,
            asset_id=asset.id,
            asset_name=asset.full_name,
            path=self._snapshot.path_of(state.column),
            target=state.destination.name,
            agreed=agreed.google if agreed else None,
            collibra=desired.value,
            google=state.google,
            reason=reason,
        )

    def _send(self, state: FieldState, desired: DesiredValue) -> None:
        action = state.send(desired)
        if isinstance(action, Step):
            state.history = write_back.note_sending(state, desired)
        self._make(state, action, desired)

    def _receive(self, state: FieldState, desired: DesiredValue) -> None:
        try:
            action = state.receive(desired)
        except conversions.Unfit as unfit:
            self._refuse(state, desired, str(unfit))
            return
        if isinstance(action, Step) and action.last_agreed:
            state.history = write_back.note_receiving(state, desired, action.last_agreed.collibra)
        self._make(state, action, desired)

    def _refuse(self, state: FieldState, desired: DesiredValue, reason: str) -> None:
        name = desired.rule.attribute.name if desired.rule.attribute else desired.rule.source
        message = f"{state.destination.name} cannot be written to {name!r} in Collibra: {reason}."
        self._plan.problems.append(Problem("write_back_refused", self._snapshot.path_of(state.column), message))

    def _disagree(self, state: FieldState, one: DesiredValue, other: DesiredValue) -> None:
        names = " and ".join(f"{each.feeding.asset.full_name} ({each.feeding.asset.id})" for each in (one, other))
        message = f"{names} have different values for {state.destination.name}, so it is left alone."
        self._plan.problems.append(Problem("assets_disagree", self._snapshot.path_of(state.column), message))
        self._keep_conflict(state.slot)

    def _make(self, state: FieldState, action: Action, desired: DesiredValue | None = None) -> None:
        if isinstance(action, Step) and desired and desired.rule.two_way:
            self._two_way_steps.append((desired.feeding.asset.id, action))
        elif isinstance(action, Step):
            self._plan.steps.append(action)
        elif action is None or action.is_empty:
            self._plan.agreements.pop(state.slot, None)
        else:
            self._plan.agreements[state.slot] = action

    def _keep_conflict(self, key: str) -> None:
        """Nothing is known that could settle an open conflict, so it stays."""
        if key in self._open:
            self._plan.conflicts.append(self._open[key])


def _takes_write_backs(desired: DesiredValue) -> bool:
    """A value that does not fit only looks blank. It is a steward's edit, unless Google's always wins."""
    return desired.direction.receives and not (desired.unfit and desired.direction.sends)


def _zero_a_withdrawn_rating(state: FieldState, desired: DesiredValue) -> None:
    """0 replaces a rating that we wrote; a never-rated asset gets nothing."""
    if desired.value is None and desired.rule.source == "average_rating" and not desired.unfit:
        agreed = state.agreed_with(desired)
        if agreed and agreed.google is not None:
            with suppress(conversions.Unfit):
                desired.value, _ = state.destination.convert([0.0], False, state.column)
