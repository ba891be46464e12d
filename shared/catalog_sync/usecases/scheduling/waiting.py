"""Work that cannot go on now waits in the store: during a pause, a full sync or an outage."""

from contextlib import suppress

from catalog_sync.ports.errors import Contended
from catalog_sync.rules.runs.run import Run
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import WAITING, Control, Waiting
from catalog_sync.usecases.state.jobs import DrainJob, Job
from catalog_sync.usecases.state.repository import Stored

RETRY_SECONDS = 30
_LEAST_REST_SECONDS = 16


def is_blocked(control: Control, run: Run | None = None) -> bool:
    if run and run.dry_run:
        return False
    return control.paused or control.full_sync != (run.id if run and run.kind == "sync" else None)


def park(services: Services, job: Job) -> None:
    """Until the pause or the full sync ends."""
    if earlier := WAITING.one(services.store, job.identity):
        # Its twin may have raised a problem, which only a last attempt clears.
        job = job.but(attempt=max(job.attempt, earlier.job.attempt))
    _put(services, job)
    if not is_blocked(read_control(services)):
        # It ended while we were writing, and its drain may have missed this.
        jobs.queue(services, [DrainJob(everything=True)])


def wait_out_failure(services: Services, job: Job) -> None:
    _put(services, job)
    jobs.queue_once(services, [DrainJob()], RETRY_SECONDS, delay=_LEAST_REST_SECONDS)


def forget(services: Services, stored: Stored[Waiting]) -> None:
    """Unless it has been put back since it was read."""
    with suppress(Contended):
        services.store.commit([WAITING.delete(stored.value, stored.version)])


def _put(services: Services, job: Job) -> None:
    services.store.commit([WAITING.put(Waiting(job, services.clock.now()))])
