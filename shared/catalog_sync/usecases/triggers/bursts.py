"""Folds a stream of hints about one table into a few syncs. BigQuery allows only a few updates of a table at a time."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.jobs import SyncJob
from catalog_sync.usecases.tables import follow_ups

BURST_GAP_SECONDS = 1
SHORT_BURST_SECONDS = 1
LONG_BURST_WINDOW_SECONDS = 12
"""Long enough for BigQuery to take our next update."""


class _Burst(NamedTuple):
    began: float
    latest: float


class Bursts:
    """The tables on which hints have met in this process just now."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._lock = threading.Lock()
        self._by_table: dict[str, _Burst] = {}

    def note(self, tables: Iterable[str]) -> None:
        now = self._services.clock.now()
        with self._lock:
            bursts = self._ongoing(now)
            for table in tables:
                ongoing = bursts.get(table, _Burst(now, now))
                bursts[table] = _Burst(ongoing.began, now)
            self._by_table = bursts

    def absorb(self, job: SyncJob) -> bool:
        """Says whether the job joins a burst. Then it is queued for the end of a window, and need not be done now."""
        now = self._services.clock.now()
        bursts = self._ongoing(now)
        if not all(table in bursts for table in job.tables):
            return False
        self.note(job.tables)
        for table in job.tables:
            began = bursts[table].began
            if now - began < SHORT_BURST_SECONDS:
                follow_ups.fold(self._services, job, [table])
            else:
                jobs.queue_once(self._services, [job.but(tables=(table,))], LONG_BURST_WINDOW_SECONDS, since=began)
        return True

    def _ongoing(self, now: float) -> dict[str, _Burst]:
        return {table: burst for table, burst in self._by_table.items() if now - burst.latest < BURST_GAP_SECONDS}
