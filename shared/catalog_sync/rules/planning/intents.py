"""The writes that a record says were about to be made, and BigQuery's limit on how often they may be."""

from dataclasses import replace

from catalog_sync.rules.model.table_state import Intent, Step, TableState
from catalog_sync.rules.planning.plan import has_landed
from catalog_sync.rules.planning.snapshot import TableSnapshot

# BigQuery allows five updates of a table in ten seconds, and the user's own jobs share them.
MAX_PATCHES = 2
PATCH_WINDOW_SECONDS = 10.1


def next_patch_at(table_state: TableState) -> float:
    return table_state.patched[-MAX_PATCHES] + PATCH_WINDOW_SECONDS if len(table_state.patched) >= MAX_PATCHES else 0


def declare(table_state: TableState, intent: Intent) -> None:
    table_state.intents.append(intent)
    if _patches(intent.steps):
        _count_patch(table_state, intent, intent.at)


def narrow(table_state: TableState, intent: Intent, landed: list[Step], uncertain: list[Step], now: float) -> None:
    """Only what is uncertain stays intended."""
    if _patches(landed):
        # It went out at some time since it was declared, and the latest is the safe guess.
        _count_patch(table_state, intent, now)
    elif _patches(intent.steps) and not _patches(uncertain):
        _count_patch(table_state, intent, None)
    intent.steps = uncertain
    table_state.intents = [each for each in table_state.intents if each.steps]


def settle(snapshot: TableSnapshot, now: float) -> list[Intent]:
    """What an earlier sync meant to write becomes agreed, and ours, only if the destination holds it. Returns that."""
    fulfilled = []
    for intent in list(snapshot.table_state.intents):
        judged = list(zip(intent.steps, has_landed(snapshot, intent.steps), strict=True))
        landed = [step for step, is_there in judged if is_there]
        narrow(snapshot.table_state, intent, landed, [step for step, is_there in judged if is_there is None], now)
        fulfilled.append(replace(intent, steps=landed))
    return fulfilled


def unknown_to(table_state: TableState, steps: list[Step]) -> list[Step]:
    """Those whose result the record neither holds nor expects."""
    expected = TableState(table_state.table, values=dict(table_state.values), links=dict(table_state.links))
    expected.land(step for intent in table_state.intents for step in intent.steps)

    def is_known(step: Step) -> bool:
        if step.link:
            return (step.slot in expected.links) == (step.new is not None)
        side = "collibra" if step.side == "collibra" else "google"
        return bool(getattr(expected.values.get(step.slot), side, None) == getattr(step.last_agreed, side, None))

    return [step for step in steps if not is_known(step)]


def _patches(steps: list[Step]) -> bool:
    return any(step.side == "bigquery" for step in steps)


def _count_patch(table_state: TableState, intent: Intent, at: float | None) -> None:
    others = [each for each in table_state.patched if each != intent.at]
    table_state.patched = others if at is None else sorted([*others, at])[-MAX_PATCHES:]
