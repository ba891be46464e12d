"""Takes over from a process that was the store's only writer and has gone, as on a laptop after Ctrl-C."""

from catalog_sync.rules.runs.run import Run
from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import LEASES

_UNWATCHED_SECONDS = 5 * lifecycle.WATCH_SECONDS


def recover(services: Services) -> None:
    """The dead process's intents stay in the tables' states, so each table's next sync settles its writes."""
    in_use = set()
    for run in lifecycle.running(services):
        # A plan needs no lock, so another process may be making one now.
        if run.dry_run and not _is_abandoned(services, run):
            in_use.add(f"run:{run.id}")
    deletes = [LEASES.delete(note) for note in LEASES.each(services.store) if note.name not in in_use]
    services.store.commit(deletes)
    for run in needing_an_owner(services):
        lifecycle.mark_ended(services, run.id, "cancelled", "The process that ran it has ended.")


def needing_an_owner(services: Services) -> list[Run]:
    """Returns the runs that are dead unless some process has the store to itself."""
    return [run for run in lifecycle.running(services) if not run.dry_run or _is_abandoned(services, run)]


def _is_abandoned(services: Services, plan: Run) -> bool:
    return services.clock.now() - plan.watched > _UNWATCHED_SECONDS
