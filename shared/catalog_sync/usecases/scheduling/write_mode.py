"""The write mode says whether work really writes. It is chosen once, when the work starts.

A plan goes through the same code as a sync. It is handed a `Rehearsal`, whose writes do nothing and whose leases are
always free. What a plan does store, such as its tickets, is committed without going through the mode.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import ClassVar

from catalog_sync.ports.pacing import Lane
from catalog_sync.ports.store import Write
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.runs.run import Run
from catalog_sync.usecases.scheduling.leases import Lease, PretendedLease, leasing
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs, problems
from catalog_sync.usecases.state.jobs import BaseJob


class WriteMode:
    is_rehearsal: ClassVar[bool] = False

    def __init__(self, services: Services) -> None:
        self._services = services

    def leasing(self, names: Iterable[str], lane: Lane | None = None) -> AbstractContextManager[dict[str, Lease]]:
        return leasing(self._services, names, lane)

    def commit(self, writes: Sequence[Write]) -> None:
        self._services.store.commit(writes)

    def queue(self, due: Iterable[BaseJob], delay: float = 0) -> None:
        jobs.queue(self._services, due, delay)

    def report(self, owner: str, found: Iterable[Problem]) -> None:
        problems.report(self._services, owner, found)


class Rehearsal(WriteMode):
    is_rehearsal = True

    def leasing(self, names: Iterable[str], lane: Lane | None = None) -> AbstractContextManager[dict[str, Lease]]:
        return nullcontext({name: PretendedLease() for name in names})

    def commit(self, writes: Sequence[Write]) -> None:
        pass

    def queue(self, due: Iterable[BaseJob], delay: float = 0) -> None:
        pass

    def report(self, owner: str, found: Iterable[Problem]) -> None:
        pass


def write_mode(services: Services, run: Run | None) -> WriteMode:
    if run and run.dry_run:
        return Rehearsal(services)
    return WriteMode(services)
