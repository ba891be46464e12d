"""Sees to it that every run ends: wakes a run that has stalled, and fails one that stays stalled."""

from dataclasses import replace

from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.scheduling import waiting
from catalog_sync.usecases.scheduling.leases import is_leased
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import lookups
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import RUNS

MAX_STALLS = 15
"""Together they outlast the deadline of any one task."""


def watch_run(services: Services, run_id: str) -> None:
    run = RUNS.one(services.store, run_id)
    now = services.clock.now()
    if run is None or run.state != "running":
        return
    lifecycle.queue_watch(services, run_id)
    if now - run.watched < lifecycle.WATCH_SECONDS / 2:
        return
    pending = lookups.tickets_of(run_id, "pending").count(services.store)
    progress = f"{run.phase}/{run.slices}/{pending}"
    is_blocked = waiting.is_blocked(read_control(services), run)
    # A lease is no excuse: a step that kills its worker takes one anew each time it is delivered.
    if is_blocked or progress != run.progress:
        stalls = 0
        cause = ""
    else:
        stalls = run.stalls + 1
        cause = run.interruption
    lifecycle.update_run(
        services,
        run_id,
        lambda latest: replace(latest, progress=progress, stalls=stalls, watched=now, interruption=cause),
    )
    if stalls > MAX_STALLS:
        message = f"It made no progress in {MAX_STALLS} minutes, while {run.phase}."
        if cause:
            message += f" It kept starting over. {cause}."
        lifecycle.end_run(services, run_id, "failed", message)
    elif stalls and not is_leased(services, f"run:{run_id}"):
        lifecycle.wake(services, run)


def watch_overdue_runs(services: Services) -> None:
    """Queues a watchdog for each run that has not been watched lately, in case its own was lost."""
    for run in lifecycle.running(services):
        if services.clock.now() - run.watched > 3 * lifecycle.WATCH_SECONDS:
            lifecycle.queue_watch(services, run.id)
