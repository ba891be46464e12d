"""Caches how many assets each table has, because its stored state takes memory in proportion to that width."""

import threading
from collections.abc import Iterable, Mapping
from itertools import chain, islice

from cachetools import TTLCache

from catalog_sync.rules.runs.run import BATCH_ASSETS
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import TABLE_SUMMARIES

_REMEMBERED_TABLES = 10_000
_REMEMBERED_SECONDS = 600
_READS_AT_ONCE = 2
_FEWEST_GROUPS = 2
_MAX_GROUPS = 30


class Widths:
    def __init__(self, services: Services) -> None:
        self._store = services.store
        self._lock = threading.Lock()
        self._known: TTLCache[str, int] = TTLCache(_REMEMBERED_TABLES, _REMEMBERED_SECONDS, services.clock.now)
        self.reading = threading.Semaphore(_READS_AT_ONCE)
        """Held while reading table states whose size is not certain. The widest take tens of megabytes each."""

    def remember(self, widths: Mapping[str, int]) -> None:
        with self._lock:
            self._known.update(widths)

    def remembered(self, table: str) -> int | None:
        with self._lock:
            return self._known.get(table)

    def look_up(self, table: str) -> int:
        """Returns the table's width, or 0 if it has no stored state."""
        width = self.remembered(table)
        if width is None:
            with self.reading:
                summary = TABLE_SUMMARIES.one(self._store, table)
            width = summary.width if summary else 0
            self.remember({table: width})
        return width

    def tables_tagged(self, groups: Iterable[Iterable[str]]) -> set[str]:
        """Returns the tables whose states have any of the tags. The tags of one group tend to be one table's.

        A search holds whole states in memory. So it starts with few groups, and takes more while the tables are narrow.
        """
        tables: set[str] = set()
        left = iter(groups)
        size = _FEWEST_GROUPS
        while some := list(islice(left, size)):
            with self.reading:
                found = {each.table: each.width for each in TABLE_SUMMARIES.find(self._store, chain(*some))}
            self.remember(found)
            tables.update(found)
            size = min(2 * size, _MAX_GROUPS)
            if sum(found.values()) > BATCH_ASSETS:
                size = _FEWEST_GROUPS
        return tables
