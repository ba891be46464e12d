"""The writes that a record says were about to be made, and BigQuery's limit on how often they may be."""

from dataclasses import replace

from catalog_sync.rules.model.table_state import Intent, Record, Step
from catalog_sync.rules.planning.plan import has_landed
from catalog_sync.rules.planning.snapshot import Case

# BigQuery allows five updates of a table in ten seconds, and the user's own jobs share them.
MOST_PATCHES = 2
PATCH_WINDOW_SECONDS = 10.1


def next_patch_at(record: Record) -> float:
    return record.patched[-MOST_PATCHES] + PATCH_WINDOW_SECONDS if len(record.patched) >= MOST_PATCHES else 0


def declare(record: Record, intent: Intent) -> None:
    record.intents.append(intent)
    if _patches(intent.steps):
        _count_patch(record, intent, intent.at)


def narrow(record: Record, intent: Intent, landed: list[Step], uncertain: list[Step], now: float) -> None:
    """Only what is uncertain stays intended."""
    if _patches(landed):
        # It went out at some time since it was declared, and the latest is the safe guess.
        _count_patch(record, intent, now)
    elif _patches(intent.steps) and not _patches(uncertain):
        _count_patch(record, intent, None)
    intent.steps = uncertain
    record.intents = [each for each in record.intents if each.steps]


def settle(case: Case, now: float) -> list[Intent]:
    """What an earlier sync meant to write becomes agreed, and ours, only if the destination holds it. Returns that."""
    fulfilled = []
    for intent in list(case.record.intents):
        judged = list(zip(intent.steps, has_landed(case, intent.steps), strict=True))
        landed = [step for step, is_there in judged if is_there]
        narrow(case.record, intent, landed, [step for step, is_there in judged if is_there is None], now)
        fulfilled.append(replace(intent, steps=landed))
    return fulfilled


def unknown_to(record: Record, steps: list[Step]) -> list[Step]:
    """Those whose result the record neither holds nor expects."""
    expected = Record(record.table, values=dict(record.values), links=dict(record.links))
    expected.land(step for intent in record.intents for step in intent.steps)

    def is_known(step: Step) -> bool:
        if step.link:
            return (step.slot in expected.links) == (step.new is not None)
        side = "collibra" if step.side == "collibra" else "google"
        return bool(getattr(expected.values.get(step.slot), side, None) == getattr(step.memory, side, None))

    return [step for step in steps if not is_known(step)]


def _patches(steps: list[Step]) -> bool:
    return any(step.side == "bigquery" for step in steps)


def _count_patch(record: Record, intent: Intent, at: float | None) -> None:
    others = [each for each in record.patched if each != intent.at]
    record.patched = others if at is None else sorted([*others, at])[-MOST_PATCHES:]
