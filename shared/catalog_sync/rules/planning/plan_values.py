"""Decides, slot by slot, what to write and what to remember."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from catalog_sync.rules.model.directions import Direction, Sides, Verdict, decide
from catalog_sync.rules.model.history import NO_HISTORY, History
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import Conflict, Memory, Step, split_slot
from catalog_sync.rules.planning import desired_values, write_back
from catalog_sync.rules.planning.desired_values import Offer
from catalog_sync.rules.planning.field_state import Move, Slot
from catalog_sync.rules.planning.snapshot import Case
from catalog_sync.rules.planning.write_back import Decision
from catalog_sync.rules.values import conversions


@dataclass
class ValuePlan:
    memories: dict[str, Memory]
    """Those that hold before any step has landed."""
    histories: dict[str, History]
    steps: list[Step] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    resolved: Conflict | None = None
    unwritten: bool = False
    """Collibra has values for an entry that we could not see."""


def plan_values(case: Case) -> ValuePlan:
    return _Planner(case).plan()


class _Planner:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._plan = ValuePlan(dict(case.record.values), dict(case.record.histories))
        self._open = {conflict.slot: conflict for conflict in case.record.conflicts}
        self._kept = {(each.asset_id, case.key_of(each.column)) for each in case.feed.kept}
        self._live = {(each.asset.id, case.key_of(each.column)) for each in desired_values.all_sources(case)}
        self._fed_columns = {column for _, column in self._kept | self._live}
        self._two_way_steps: list[tuple[str, Step]] = []

    def plan(self) -> ValuePlan:
        case, plan = self._case, self._plan
        offered = desired_values.collect(case, plan.problems)
        for key in offered.keys() | case.record.values.keys() | case.record.histories.keys() | self._open.keys():
            self._plan_key(key, offered.get(key, []))
        halted = {each.asset_id for each in plan.conflicts} | {each.asset.id for each in case.feed.live if each.halted}
        plan.steps += (step for asset_id, step in self._two_way_steps if asset_id not in halted)
        plan.steps.sort(key=lambda step: (step.column, step.target))
        return plan

    def _plan_key(self, key: str, offered: list[Offer]) -> None:
        case = self._case
        target_key, column_key = split_slot(key)
        column, target = case.columns.get(column_key), case.target(target_key)
        if column is None and case.knows_columns:
            self._plan.memories.pop(key, None)
            if column_key not in self._fed_columns:
                self._plan.histories.pop(key, None)
        elif column is None or target is None:
            self._plan.unwritten |= any(each.value is not None and each.direction.sends for each in offered)
            self._keep_conflict(key)
        else:
            slot = Slot(key, column, target, case.in_google(target, column), case.record.values.get(key))
            slot.history = case.record.histories.get(key, NO_HISTORY)
            if case.sight.authorship:
                slot.history = write_back.note_googles_text(slot, case.sight.authorship)
            self._plan_slot(slot, offered)
            self._remember_history(slot)

    def _remember_history(self, slot: Slot) -> None:
        if slot.history is NO_HISTORY or slot.history == NO_HISTORY:
            self._plan.histories.pop(slot.key, None)
        else:
            self._plan.histories[slot.key] = slot.history

    def _plan_slot(self, slot: Slot, offered: list[Offer]) -> None:
        case = self._case
        # What we wrote, where no asset has a value for it now.
        orphan = slot.memory if slot.memory and all(each.value is None for each in offered) else None
        if orphan and case.aim.retract and not self._is_still_asked_for(slot, orphan, offered):
            self._make(slot, slot.withdraw())
        elif orphan and self._is_kept(orphan.asset_id, slot):
            self._keep_conflict(slot.key)
        elif exchanging := [each for each in offered if each.direction is not Direction.OTHER]:
            self._merge(slot, exchanging)
        elif case.aim.terms_only or (slot.key in self._open and self._is_kept(self._open[slot.key].asset_id, slot)):
            self._keep_conflict(slot.key)
        elif orphan and not offered and self._has_left(slot, orphan):
            # What somebody typed in Google does not leave with the asset that got a copy of it.
            self._make(slot, None if slot.is_as_received else slot.remove())

    def _is_kept(self, asset_id: str, slot: Slot) -> bool:
        return (asset_id, slot.column.lower()) in self._kept

    def _has_left(self, slot: Slot, memory: Memory) -> bool:
        """Its asset was renamed, unlinked or purged, and we may write here."""
        case = self._case
        is_gone = (memory.asset_id, slot.column.lower()) not in self._live
        return is_gone and memory.sends and case.book.direction_at(case.table).sends

    def _is_still_asked_for(self, slot: Slot, memory: Memory, offered: list[Offer]) -> bool:
        """A suspended mapping, or an asset that is only missing, may want the value yet."""
        case = self._case
        if any(each.rule.source_key == memory.source for each in offered):
            return True
        is_missing = self._is_kept(memory.asset_id, slot) and memory.asset_id in (each.id for each in case.feed.missing)
        may_return = bool(case.book.faults) or (is_missing and slot.target.key in case.book.targets)
        return may_return and case.book.may_write(case.table)

    def _merge(self, slot: Slot, offered: list[Offer]) -> None:
        """One offer speaks for all: one with a value, and if possible one that takes Google's edits."""
        lead = offered[0]
        if len(offered) > 1:
            lead = min(offered, key=lambda each: (each.value is None, not each.direction.receives))
            if rival := next((each for each in offered if each.value not in (None, lead.value)), None):
                self._disagree(slot, lead, rival)
                return
        _zero_a_withdrawn_rating(slot, lead)
        self._meet_anew_if_blank(slot, lead, offered)
        if slot.history.from_program:
            slot.history = write_back.note_collibras_text(slot, lead)
        receivers = [each for each in offered if each.value == lead.value and _takes_write_backs(each)]
        if len(receivers) > 1:
            lead = next(filter(write_back.lost_content, receivers), lead)
        decision = self._decide(slot, lead)
        if decision.verdict is Verdict.AGREE:
            self._make(slot, slot.agree(lead, Sides(lead.value, slot.google)))
            if slot.history.approved:
                slot.history = replace(slot.history, approved="")
        elif decision.verdict is Verdict.SEND:
            self._send(slot, lead)
        elif decision.verdict is Verdict.RECEIVE:
            for offer in receivers:
                self._receive(slot, offer)
        elif decision.verdict is Verdict.LEAVE and decision.reason:
            self._refuse(slot, lead, decision.reason)

    def _meet_anew_if_blank(self, slot: Slot, lead: Offer, offered: list[Offer]) -> None:
        """An asset that takes another's place has cleared nothing, so its blank leaves a value that we only found."""
        memory = slot.memory
        if memory is None or lead.value is not None or slot.google is None or slot.is_as_written:
            return
        is_successor = memory.reimported or all(each.source.asset.id != memory.asset_id for each in offered)
        if is_successor and (slot.is_as_received or lead.direction.receives):
            slot.memory = None
            self._plan.memories.pop(slot.key, None)

    def _decide(self, slot: Slot, offer: Offer) -> Decision:
        decision = write_back.judge(slot, offer, in_conflict=slot.key in self._open)
        if decision.overrules:
            self._take_as_agreed(slot, offer, slot.google)
        if decision.verdict is not Verdict.CONFLICT:
            return decision
        conflict, resolution = self._conflict(slot, offer, decision.reason), self._case.aim.resolution
        if offer.unfit:
            # Collibra's side could be neither shown nor kept.
            self._keep_conflict(slot.key)
        elif resolution and resolution.conflict_id == conflict.id:
            self._plan.resolved = conflict
            return self._resolve(slot, offer, keeps_google=resolution.keep == "google")
        else:
            self._plan.conflicts.append(conflict)
        return decision

    def _resolve(self, slot: Slot, offer: Offer, keeps_google: bool) -> Decision:
        loser = offer.value if keeps_google else slot.google
        slot.history = write_back.note_resolution(slot, offer, keeps_google)
        self._take_as_agreed(slot, offer, loser)
        return Decision(decide(offer.direction, Sides(offer.value, slot.google), Sides(loser, loser)))

    def _take_as_agreed(self, slot: Slot, offer: Offer, loser: object) -> None:
        """That leaves the winner's value as the only edit, however late it is written."""
        slot.memory = self._plan.memories[slot.key] = slot.agree(offer, Sides(loser, loser))
        if offer.value is None:
            # A description outlasts a blank, and a retraction must not take it for ours.
            slot.memory.original = slot.google

    def _conflict(self, slot: Slot, offer: Offer, reason: str) -> Conflict:
        asset, agreed = offer.source.asset, slot.agreed_with(offer)
        return Conflict(
            table=self._case.table,
            slot=slot.key,
            asset_id=asset.id,
            asset_name=asset.full_name,
            path=self._case.path_of(slot.column),
            target=slot.target.label,
            agreed=agreed.google if agreed else None,
            collibra=offer.value,
            google=slot.google,
            reason=reason,
        )

    def _send(self, slot: Slot, offer: Offer) -> None:
        move = slot.send(offer)
        if isinstance(move, Step):
            slot.history = write_back.note_sending(slot, offer)
        self._make(slot, move, offer)

    def _receive(self, slot: Slot, offer: Offer) -> None:
        try:
            move = slot.receive(offer)
        except conversions.Unfit as unfit:
            self._refuse(slot, offer, str(unfit))
            return
        if isinstance(move, Step) and move.memory:
            slot.history = write_back.note_receiving(slot, offer, move.memory.collibra)
        self._make(slot, move, offer)

    def _refuse(self, slot: Slot, offer: Offer, reason: str) -> None:
        name = offer.rule.attribute.name if offer.rule.attribute else offer.rule.source
        message = f"{slot.target.label} cannot be written to {name!r} in Collibra: {reason}."
        self._plan.problems.append(Problem("write_back_refused", self._case.path_of(slot.column), message))

    def _disagree(self, slot: Slot, one: Offer, other: Offer) -> None:
        names = " and ".join(f"{each.source.asset.full_name} ({each.source.asset.id})" for each in (one, other))
        message = f"{names} have different values for {slot.target.label}, so it is left alone."
        self._plan.problems.append(Problem("assets_disagree", self._case.path_of(slot.column), message))
        self._keep_conflict(slot.key)

    def _make(self, slot: Slot, move: Move, offer: Offer | None = None) -> None:
        if isinstance(move, Step) and offer and offer.rule.two_way:
            self._two_way_steps.append((offer.source.asset.id, move))
        elif isinstance(move, Step):
            self._plan.steps.append(move)
        elif move is None or move.is_empty:
            self._plan.memories.pop(slot.key, None)
        else:
            self._plan.memories[slot.key] = move

    def _keep_conflict(self, key: str) -> None:
        """Nothing is known that could settle an open conflict, so it stays."""
        if key in self._open:
            self._plan.conflicts.append(self._open[key])


def _takes_write_backs(offer: Offer) -> bool:
    """A value that does not fit only looks blank. It is a steward's edit, unless Google's always wins."""
    return offer.direction.receives and not (offer.unfit and offer.direction.sends)


def _zero_a_withdrawn_rating(slot: Slot, offer: Offer) -> None:
    """0 replaces a rating that we wrote; a never-rated asset gets nothing."""
    if offer.value is None and offer.rule.source == "average_rating" and not offer.unfit:
        agreed = slot.agreed_with(offer)
        if agreed and agreed.google is not None:
            with suppress(conversions.Unfit):
                offer.value = conversions.to_google([0.0], slot.target.field)
