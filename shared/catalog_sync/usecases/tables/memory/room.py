"""Bounds a process's memory, by counting the assets that its batches hold at once. `claims.py` asks for the room."""

import threading
from dataclasses import dataclass

from catalog_sync.rules.runs.run import BATCH_ASSETS

SHARED_ASSETS = 10_000
"""As many as BigQuery's widest table has columns. A table with more assets is still synced, alone."""
RESERVED_ASSETS = 1500
"""This much more is kept for narrow edits, so that they never wait for wide tables or for bulk work."""
NARROW_ASSETS = 750
MAX_WAITING_EDITS = 2
"""How many edits that are not narrow may wait. Each holds one of the few threads that narrow edits need too."""


@dataclass(frozen=True)
class Need:
    assets: int
    is_edit: bool

    @property
    def is_narrow_edit(self) -> bool:
        return self.is_edit and self.assets <= NARROW_ASSETS

    @property
    def is_wide(self) -> bool:
        return self.assets > BATCH_ASSETS


class Room:
    """Narrow edits go in as soon as they fit. The rest stand in line, edits first, and wide ones go one at a time."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._held: dict[object, Need] = {}
        self._line: dict[object, Need] = {}

    def take(self, holder: object, need: Need) -> bool:
        """Replaces what the holder has. It never waits, since two that waited to grow could block each other."""
        with self._changed:
            if not self._admits(holder, need):
                return False
            self._held[holder] = need
            return True

    def wait_for(self, holder: object, need: Need, seconds: float) -> bool:
        """Waits until there is room for a holder that has none, and says whether it got in."""
        with self._changed:
            if not need.is_narrow_edit:
                if need.is_edit and sum(each.is_edit for each in self._line.values()) >= MAX_WAITING_EDITS:
                    return False
                self._line[holder] = need
            try:
                return self._changed.wait_for(lambda: self.take(holder, need), seconds)
            finally:
                self._line.pop(holder, None)
                self._changed.notify_all()

    def leave(self, holder: object) -> None:
        with self._changed:
            self._held.pop(holder, None)
            self._changed.notify_all()

    def _admits(self, holder: object, need: Need) -> bool:
        others = [each for other, each in self._held.items() if other is not holder]
        if sum(each.assets for each in others) + need.assets > SHARED_ASSETS + RESERVED_ASSETS:
            return False
        if need.is_narrow_edit:
            return True
        if sum(each.assets for each in others if not each.is_narrow_edit) + need.assets > SHARED_ASSETS:
            return False
        ahead = []
        if holder not in self._held:
            ahead = self._ahead_of(holder, need)
        if any(each.is_wide for each in others):
            # The wide ones in line cannot go in yet, so passing them costs them little.
            return not need.is_wide and all(each.is_wide for each in ahead)
        return not ahead

    def _ahead_of(self, holder: object, need: Need) -> list[Need]:
        line = self._line | {holder: need}
        order = sorted(line, key=lambda each: not line[each].is_edit)
        return [line[each] for each in order[: order.index(holder)]]
