"""What a run keeps between its time slices, so that no step starts from nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy

from catalog_sync.rules.runs.run import SCRATCH_SECONDS, Run, RunNotes
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import RUN_NOTES


def read_notes(services: Services, run: Run) -> RunNotes:
    return RUN_NOTES.one(services.store, run.id) or RunNotes(run.id)


@contextmanager
def taking_notes(services: Services, run: Run) -> Iterator[RunNotes]:
    """They are stored however the block ends."""
    before = read_notes(services, run)
    notes = deepcopy(before)
    try:
        yield notes
    finally:
        if notes != before:
            services.store.commit([RUN_NOTES.put(notes, expires=run.started + SCRATCH_SECONDS)])
