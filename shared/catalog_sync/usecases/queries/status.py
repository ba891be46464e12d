"""How things stand."""

from dataclasses import dataclass

from catalog_sync.rules.runs.run import Run
from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import problems
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import CONFLICTS, POLLER_PROGRESS, RUNS, WAITING


@dataclass(frozen=True)
class Status:
    paused: bool
    config_version: int
    """0 while none is saved."""
    full_sync: Run | None
    poller_lag_seconds: float | None
    """None before the first poll."""
    waiting: int
    """Jobs that wait for a pause, a full sync or an outage to end."""
    last_repair: Run | None
    problems: dict[str, int]
    conflicts: int


def status(services: Services) -> Status:
    store, control = services.store, read_control(services)
    last_repair = RUNS.head(store, "second", "ended|repair|", descending=True)
    poller = POLLER_PROGRESS.one(store)
    return Status(
        paused=control.paused,
        config_version=control.config_version,
        full_sync=lifecycle.get_run(services, control.full_sync) if control.full_sync else None,
        poller_lag_seconds=round(services.clock.now() - poller.reached, 1) if poller else None,
        waiting=WAITING.count(store),
        last_repair=lifecycle.get_run(services, last_repair.id) if last_repair else None,
        problems=problems.count_problems(services),
        conflicts=CONFLICTS.count(store),
    )
