"""The watchdog, which sees to it that every run ends."""

from dataclasses import replace

from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.scheduling import waiting
from catalog_sync.usecases.scheduling.leases import is_leased
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import RUNS, TICKETS

MAX_STALLS = 15
"""Together they outlast the deadline of any one task."""


def watch_run(services: Services, run_id: str) -> None:
    run, now = RUNS.one(services.store, run_id), services.clock.now()
    if run is None or run.state != "running":
        return
    lifecycle.queue_watch(services, run_id)
    if now - run.watched < lifecycle.WATCH_SECONDS / 2:
        return
    progress = f"{run.phase}/{run.slices}/{TICKETS.count(services.store, prefix=f'{run_id}|pending|')}"
    is_blocked = waiting.is_blocked(read_control(services), run)
    # A lease is no excuse: a step that kills its worker takes one anew each time it is delivered.
    stalls = 0 if is_blocked or progress != run.progress else run.stalls + 1
    cause = run.interruption if stalls else ""
    lifecycle.update_run(
        services,
        run_id,
        lambda latest: replace(latest, progress=progress, stalls=stalls, watched=now, interruption=cause),
    )
    if stalls > MAX_STALLS:
        message = f"It made no progress in {MAX_STALLS} minutes, while {run.phase}."
        lifecycle.end_run(
            services, run_id, "failed", f"{message} It kept starting over. {cause}." if cause else message
        )
    elif stalls and not is_leased(services, f"run:{run_id}"):
        lifecycle.wake(services, run)


def watch_overdue_runs(services: Services) -> None:
    """In case a watchdog's own task was lost."""
    for run in lifecycle.running(services):
        if services.clock.now() - run.watched > 3 * lifecycle.WATCH_SECONDS:
            lifecycle.queue_watch(services, run.id)
