"""Long work goes in shifts, each well inside a task's deadline."""

from dataclasses import dataclass, field, replace
from threading import Event

from catalog_sync.ports.errors import CATALOG, Throttled
from catalog_sync.rules.runs.run import Run
from catalog_sync.usecases.scheduling import waiting
from catalog_sync.usecases.scheduling.leases import Lease
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.control import read_control

SLICE_SECONDS = 240
_LEAST_WORK_SECONDS = 30
_WELL_ON_SECONDS = 60


@dataclass(frozen=True)
class TimeSlice:
    services: Services
    ends: float
    leases: tuple[Lease, ...] = ()
    run: Run | None = None
    _progress: Event = field(default_factory=Event)

    @classmethod
    def begin(cls, services: Services, lease: Lease) -> "TimeSlice":
        return cls(services, services.clock.now() + SLICE_SECONDS, (lease,))

    @property
    def is_over(self) -> bool:
        return self.services.clock.now() > self.ends

    @property
    def has_progress(self) -> bool:
        return self._progress.is_set()

    def note_progress(self) -> None:
        """For work that the next shift will not have to repeat."""
        self._progress.set()

    def with_time_to_work(self) -> "TimeSlice":
        """After reads that every shift repeats: however long they took, some work follows them."""
        return replace(self, ends=max(self.ends, self.services.clock.now() + _LEAST_WORK_SECONDS))

    def require_time(self, service: str, doing: str) -> None:
        if self.is_over:
            raise Throttled(service, f"time ran out while {doing}")
        self.keep_leases()

    def require_fresh(self) -> None:
        """Before work that cannot be broken off, a shift that is well on hands over to the next."""
        if self.has_progress and self.services.clock.now() > self.ends - SLICE_SECONDS + _WELL_ON_SECONDS:
            raise Throttled(CATALOG, "the next step needs a whole shift")

    def keep_leases(self) -> None:
        for lease in self.leases:
            lease.keep()

    def before_write(self) -> None:
        """Throttled makes the job run again, and it then finds out for itself whether it must wait."""
        if waiting.is_blocked(read_control(self.services), self.run):
            raise Throttled(CATALOG, "writing has to wait")
        self.require_time(CATALOG, "editing the glossary")
