"""Says in words why each value of a table is what it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from catalog_sync.rules.config.schema import DESCRIPTION
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.table_state import Memory, slot_of, split_slot
from catalog_sync.rules.planning import desired_values
from catalog_sync.rules.planning.desired_values import Offer
from catalog_sync.rules.planning.plan import Plan
from catalog_sync.rules.planning.snapshot import Case


@dataclass(frozen=True)
class ExplainedValue:
    path: str
    target: str
    source: str | None
    """The mapping's `from`, with its attribute or role."""
    collibra: Any
    google: Any
    ours: bool
    reason: str


@dataclass(frozen=True)
class _Slot:
    name: str
    target_key: str
    offers: list[Offer]
    memory: Memory | None
    google: Any
    is_seen: bool
    """Whether `google` was read just now."""

    @property
    def offer(self) -> Offer | None:
        return next((each for each in self.offers if each.value is not None), next(iter(self.offers), None))

    @property
    def is_ours(self) -> bool:
        return self.memory is not None and self.memory.owns(self.google)


def explain_values(case: Case, plan: Plan, column: str, obstacle: str = "") -> list[ExplainedValue]:
    """Of the table itself, or of one column. An obstacle is what keeps all of them from being compared."""
    spelled = case.columns.get(case.key_of(column), column)
    return [
        ExplainedValue(
            case.path_of(spelled),
            _label(case, slot),
            _source(slot.offer) if slot.offer else None,
            slot.offer.value if slot.offer else None,
            slot.google,
            slot.is_ours,
            obstacle or _reason(case, plan, slot),
        )
        for slot in _slots(case, spelled)
    ]


def _slots(case: Case, column: str) -> Iterator[_Slot]:
    """All that is offered, remembered or mapped; and what else Google holds beside it."""
    offered, column_key = desired_values.collect(case, []), case.key_of(column)
    known = {key for key, place in map(split_slot, offered.keys() | case.record.values.keys()) if place == column_key}
    exists = case.knows_columns and column_key in case.columns
    expected = known | case.book.targets.keys() if exists else known
    beside = {f"{key}>{path}" for key, each in case.sight.aspect_types.items() for path in each.fields}
    for key in sorted(expected | beside | {DESCRIPTION}):
        name, target = slot_of(key, column_key), case.target(key)
        memory = case.record.values.get(name)
        last_seen = memory.google if memory and not case.record.absent else None
        google = case.in_google(target, column) if target else last_seen
        if key in expected or not (google is None or isinstance(google, dict)):
            yield _Slot(name, key, offered.get(name, []), memory, google, is_seen=target is not None)


def _label(case: Case, slot: _Slot) -> str:
    target = case.book.targets.get(slot.target_key) or case.target(slot.target_key)
    return target.label if target else case.record.labels.get(slot.target_key, slot.target_key)


def _source(offer: Offer) -> str:
    named = offer.rule.attribute or offer.rule.role
    return f"{offer.rule.source} {named.name}" if named and offer.rule.source != "description" else offer.rule.source


def _reason(case: Case, plan: Plan, slot: _Slot) -> str:
    offer, step = slot.offer, next((each for each in plan.steps if each.slot == slot.name), None)
    if conflict := next((each for each in plan.conflicts if each.slot == slot.name), None):
        return f"The two sides disagree: a conflict is open until a steward keeps one. {conflict.reason}".strip()
    unfit = "Collibra's value does not fit the field. " if offer and offer.unfit else ""
    if step and step.side == "collibra":
        return f"{unfit}The next sync writes Google's value to Collibra."
    if step:
        return f"{unfit}The next sync {'removes it from' if step.new is None else 'writes it to'} Google."
    if offer is None:
        return _why_unfed(case, slot)
    if offer.direction is Direction.OTHER:
        return f"The direction {offer.source.direction} lets nothing be exchanged here."
    if offer.value is None:
        return (unfit or "Collibra has no value. ") + _why_it_stays(slot)
    agreed = (slot.memory.collibra, slot.memory.google) if slot.memory else None
    if slot.is_seen and (offer.value == slot.google or agreed == (offer.value, slot.google)):
        return "Both sides agree."
    return _why_held_back(plan, slot, offer)


def _why_it_stays(slot: _Slot) -> str:
    if slot.google is None:
        return "Nothing is written."
    if not slot.is_ours:
        return "Google's value is not ours, so it stays."
    return "BigQuery keeps its text." if slot.target_key == DESCRIPTION else "The value that we wrote stays."


def _why_unfed(case: Case, slot: _Slot) -> str:
    if slot.memory and slot.is_ours:
        if any(each.id == slot.memory.asset_id for each in case.feed.missing):
            return "Its asset is missing from Collibra. What we wrote stays until a full sync or repair confirms that."
        return "We wrote it, and it stays although no mapping or asset feeds it now. A retraction withdraws it."
    target, column = case.book.targets.get(slot.target_key), split_slot(slot.name)[1]
    if target is None:
        cause = "No mapping writes to it."
    elif target.aspect_type and target.aspect_type.location not in ("global", case.sight.location):
        cause = f"Its aspect type applies only to entries in {target.aspect_type.location}."
    elif any(case.key_of(each.column) == column for each in case.feed.live):
        cause = "Its mapping is for another asset type."
    else:
        cause = "No asset in Collibra feeds it."
    return cause if slot.google is None else f"{cause} {_why_it_stays(slot)}"


def _why_held_back(plan: Plan, slot: _Slot, offer: Offer) -> str:
    if not slot.is_seen:
        return "Google's value could not be read, so the two were not compared."
    if any(each.value not in (None, offer.value) for each in slot.offers):
        return "Its assets disagree, so it is left alone."
    if offer.rule.two_way and (offer.source.halted or any(c.asset_id == offer.source.asset.id for c in plan.conflicts)):
        return "It waits for a conflict on another value of its asset."
    if not offer.direction.sends and slot.google is None:
        return f"The direction {offer.direction} sends nothing to Google."
    return "It is held back: see the notes and problems."
