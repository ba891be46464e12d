"""Takes a run through its phases: survey the term links, list the tables, sync them, remove what is missing."""

from dataclasses import replace

from catalog_sync.usecases import jobs, rulebooks, runs, waiting
from catalog_sync.usecases.close_run import close_run, start_removal
from catalog_sync.usecases.errors import Throttled
from catalog_sync.usecases.jobs import AdvanceJob
from catalog_sync.usecases.leases import leasing
from catalog_sync.usecases.list_tables import list_tables
from catalog_sync.usecases.ports import current_lane
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.shelves import RUNS, TICKETS
from catalog_sync.usecases.shift import Shift
from catalog_sync.usecases.survey_links import survey_links

FRESH_NAMES_SECONDS = 60


def advance_run(services: Services, job: AdvanceJob) -> None:
    current_lane.set("bulk")
    name = f"run:{job.run_id}"
    with leasing(services, [name]) as leases:
        if name not in leases:
            jobs.queue_once(services, [job], window=0.5)
            return
        shift = Shift.begin(services, leases[name])
        try:
            while _take_a_step(services, job.run_id, shift):
                pass
        except Throttled as throttled:
            _note_interruption(services, job.run_id, shift, str(throttled))
            raise


def _note_interruption(services: Services, run_id: str, shift: Shift, cause: str) -> None:
    """The watchdog takes a new slice for progress, so a shift that got nothing done adds none."""
    slices = 1 if shift.has_progress else 0
    runs.update_run(services, run_id, lambda run: replace(run, slices=run.slices + slices, interruption=cause))


def _take_a_step(services: Services, run_id: str, shift: Shift) -> bool:
    """Says whether another can follow at once."""
    run, control = RUNS.one(services.store, run_id), rulebooks.read_control(services)
    if run is None or run.state != "running" or waiting.is_blocked(control, run):
        return False
    if run.phase in ("syncing", "removing") and TICKETS.head(services.store, prefix=f"{run_id}|pending|"):
        return False
    # The listing asks for assets by type, so it would miss those of a subtype that we have not heard of.
    book = rulebooks.rulebook_for(services, run, control, loaded_since=run.started - FRESH_NAMES_SECONDS)
    shift = replace(shift, run=run)
    match run.phase:
        case "surveying":
            survey_links(services, book, run, shift)
            return runs.update_run(services, run_id, lambda latest: replace(latest, phase="listing")) is not None
        case "listing":
            following = list_tables(services, book, run, shift)
        case "syncing":
            following = start_removal(services, book, run, shift)
        case "removing":
            close_run(services, book, run, shift)
            return False
    if following and TICKETS.head(services.store, prefix=f"{run_id}|pending|"):
        runs.wake(services, following)
        return False
    return following is not None
