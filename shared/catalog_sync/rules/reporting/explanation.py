"""Says in words why each value of a table is what it is."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from catalog_sync.rules.config.schema import DESCRIPTION
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.table_state import LastAgreed, slot_of, split_slot
from catalog_sync.rules.planning import desired_values
from catalog_sync.rules.planning.desired_values import DesiredValue
from catalog_sync.rules.planning.plan import Plan
from catalog_sync.rules.planning.snapshot import TableSnapshot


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
    offers: list[DesiredValue]
    last_agreed: LastAgreed | None
    google: Any
    is_seen: bool
    """Whether `google` was read just now."""

    @property
    def desired(self) -> DesiredValue | None:
        return next((each for each in self.offers if each.value is not None), next(iter(self.offers), None))

    @property
    def is_ours(self) -> bool:
        return self.last_agreed is not None and self.last_agreed.owns(self.google)


def explain_values(snapshot: TableSnapshot, plan: Plan, column: str, obstacle: str = "") -> list[ExplainedValue]:
    """Of the table itself, or of one column. An obstacle is what keeps all of them from being compared."""
    spelled = snapshot.columns.get(snapshot.key_of(column), column)
    return [
        ExplainedValue(
            snapshot.path_of(spelled),
            _label(snapshot, slot),
            _source(slot.desired) if slot.desired else None,
            slot.desired.value if slot.desired else None,
            slot.google,
            slot.is_ours,
            obstacle or _reason(snapshot, plan, slot),
        )
        for slot in _slots(snapshot, spelled)
    ]


def _slots(snapshot: TableSnapshot, column: str) -> Iterator[_Slot]:
    """All that is offered, remembered or mapped; and what else Google holds beside it."""
    candidates, column_key = desired_values.collect(snapshot, []), snapshot.key_of(column)
    known = {
        key
        for key, place in map(split_slot, candidates.keys() | snapshot.table_state.values.keys())
        if place == column_key
    }
    exists = snapshot.knows_columns and column_key in snapshot.columns
    expected = known | snapshot.config.targets.keys() if exists else known
    beside = {f"{key}>{path}" for key, each in snapshot.observed.aspect_types.items() for path in each.fields}
    for key in sorted(expected | beside | {DESCRIPTION}):
        name, target = slot_of(key, column_key), snapshot.target(key)
        last_agreed = snapshot.table_state.values.get(name)
        last_seen = last_agreed.google if last_agreed and not snapshot.table_state.absent else None
        google = snapshot.in_google(target, column) if target else last_seen
        if key in expected or not (google is None or isinstance(google, dict)):
            yield _Slot(name, key, candidates.get(name, []), last_agreed, google, is_seen=target is not None)


def _label(snapshot: TableSnapshot, slot: _Slot) -> str:
    target = snapshot.config.targets.get(slot.target_key) or snapshot.target(slot.target_key)
    return target.label if target else snapshot.table_state.labels.get(slot.target_key, slot.target_key)


def _source(desired: DesiredValue) -> str:
    named = desired.rule.attribute or desired.rule.role
    return (
        f"{desired.rule.source} {named.name}" if named and desired.rule.source != "description" else desired.rule.source
    )


def _reason(snapshot: TableSnapshot, plan: Plan, slot: _Slot) -> str:
    desired, step = slot.desired, next((each for each in plan.steps if each.slot == slot.name), None)
    if conflict := next((each for each in plan.conflicts if each.slot == slot.name), None):
        return f"The two sides disagree: a conflict is open until a steward keeps one. {conflict.reason}".strip()
    unfit = "Collibra's value does not fit the field. " if desired and desired.unfit else ""
    if step and step.side == "collibra":
        return f"{unfit}The next sync writes Google's value to Collibra."
    if step:
        return f"{unfit}The next sync {'removes it from' if step.new is None else 'writes it to'} Google."
    if desired is None:
        return _why_unfed(snapshot, slot)
    if desired.direction is Direction.OTHER:
        return f"The direction {desired.source.direction} lets nothing be exchanged here."
    if desired.value is None:
        return (unfit or "Collibra has no value. ") + _why_it_stays(slot)
    agreed = (slot.last_agreed.collibra, slot.last_agreed.google) if slot.last_agreed else None
    if slot.is_seen and (desired.value == slot.google or agreed == (desired.value, slot.google)):
        return "Both sides agree."
    return _why_held_back(plan, slot, desired)


def _why_it_stays(slot: _Slot) -> str:
    if slot.google is None:
        return "Nothing is written."
    if not slot.is_ours:
        return "Google's value is not ours, so it stays."
    return "BigQuery keeps its text." if slot.target_key == DESCRIPTION else "The value that we wrote stays."


def _why_unfed(snapshot: TableSnapshot, slot: _Slot) -> str:
    if slot.last_agreed and slot.is_ours:
        if any(each.id == slot.last_agreed.asset_id for each in snapshot.assets.missing):
            return "Its asset is missing from Collibra. What we wrote stays until a full sync or repair confirms that."
        return "We wrote it, and it stays although no mapping or asset feeds it now. A retraction withdraws it."
    target, column = snapshot.config.targets.get(slot.target_key), split_slot(slot.name)[1]
    if target is None:
        cause = "No mapping writes to it."
    elif target.aspect_type and target.aspect_type.location not in ("global", snapshot.observed.location):
        cause = f"Its aspect type applies only to entries in {target.aspect_type.location}."
    elif any(snapshot.key_of(each.column) == column for each in snapshot.assets.live):
        cause = "Its mapping is for another asset type."
    else:
        cause = "No asset in Collibra feeds it."
    return cause if slot.google is None else f"{cause} {_why_it_stays(slot)}"


def _why_held_back(plan: Plan, slot: _Slot, desired: DesiredValue) -> str:
    if not slot.is_seen:
        return "Google's value could not be read, so the two were not compared."
    if any(each.value not in (None, desired.value) for each in slot.offers):
        return "Its assets disagree, so it is left alone."
    if desired.rule.two_way and (
        desired.source.halted or any(c.asset_id == desired.source.asset.id for c in plan.conflicts)
    ):
        return "It waits for a conflict on another value of its asset."
    if not desired.direction.sends and slot.google is None:
        return f"The direction {desired.direction} sends nothing to Google."
    return "It is held back: see the notes and problems."
