"""How far the poller has read Collibra's history, and how Collibra's clock stood to ours when it did."""

from dataclasses import dataclass, field, replace
from typing import Literal

from catalog_sync.ports.collibra import ClockOffset
from catalog_sync.rules.model.collibra import Bookmark
from catalog_sync.usecases.state.storage.repository import Repository

WINDOW_SECONDS = 900
OVERLAP_SECONDS = 300
"""An activity can appear after later ones have."""
_DRIFT_SECONDS = 30
"""The overlap makes up for a change of the offset this small, so nothing is read again for it."""
MAX_HALVINGS = 10
"""That leaves parts of about a second."""
_LARGEST_PAGE = 1000
_SMALLEST_PAGE = 50


@dataclass(frozen=True)
class Window:
    """A stretch of history that is partly read."""

    end: float
    """By our clock."""
    at: float
    """Where the part that is being read starts, by Collibra's clock."""
    part_end: float | None = None
    """This is fixed once there is a bookmark, which is good for no other."""
    bookmark: Bookmark | None = None


@dataclass(frozen=True)
class Heirs:
    """The assets in some domains and communities, from an ID on, whose tables have yet to be published."""

    of: tuple[str, ...]
    after: str = ""


@dataclass(frozen=True)
class Removals:
    """What is left to do about removed attributes that led to no table."""

    second_looks: dict[str, float] = field(default_factory=dict)
    """When to look for each again. A sync that was under way may have read it, and not stored that yet."""
    old_tables: Literal["possible", "to_repair", "none"] = "possible"
    """Tables that were last synced by a release that stored no IDs of attributes. One repair leaves none."""


@dataclass(frozen=True)
class Checkpoint:
    """`first` and `reached` are by our clock, so that the lag is true. The times in `seen` are Collibra's."""

    first: float
    reached: float
    seen: dict[str, float] = field(default_factory=dict)
    """The activities in the overlap that have been published."""
    offset: float = 0
    """Collibra's clock less ours."""
    window: Window | None = None
    halvings: int = 0
    """How often the parts and their pages have been halved, because reading failed."""
    heirs: tuple[Heirs, ...] = ()
    removals: Removals = field(default_factory=Removals)

    @property
    def resume_at(self) -> float:
        """By Collibra's clock."""
        return max(self.first, self.reached - OVERLAP_SECONDS) + self.offset

    @property
    def page_size(self) -> int:
        return max(_LARGEST_PAGE // (1 << self.halvings), _SMALLEST_PAGE)

    def next_window(self, now: float) -> Window:
        return Window(end=min(now, self.reached + WINDOW_SECONDS), at=self.resume_at)

    def part_end(self, window: Window) -> float:
        """By Collibra's clock."""
        if window.part_end is not None:
            return window.part_end
        if not self.halvings:
            return window.end + self.offset
        seconds = (WINDOW_SECONDS + OVERLAP_SECONDS) / (1 << self.halvings)
        return min(window.end + self.offset, window.at + seconds)

    def after_page(self, window: Window, part_end: float, following: Bookmark | None) -> "Checkpoint":
        """It has no window once that has been read to its end."""
        if following:
            return replace(self, window=Window(window.end, window.at, part_end, following))
        if part_end < window.end + self.offset:
            return replace(self, window=Window(window.end, at=part_end))
        return replace(self, window=None)

    def halved(self, window: Window) -> "Checkpoint":
        """A part that is partly read is given up for a shorter one only when its pages can get no smaller."""
        smaller = replace(self, halvings=self.halvings + 1)
        afresh = Window(window.end, window.at)
        if self.page_size == _SMALLEST_PAGE and smaller.part_end(afresh) < self.part_end(window):
            return replace(smaller, window=afresh)
        return smaller

    def doubled(self) -> "Checkpoint":
        return replace(self, halvings=max(self.halvings - 1, 0))

    def not_after(self, now: float) -> "Checkpoint":
        """The same place in Collibra's history, where our own clock has gone back past it."""
        ahead = max(self.reached - now, 0)
        if not ahead:
            return self
        return replace(self, first=self.first - ahead, reached=now, offset=self.offset + ahead, window=None)

    def started_by(self, measured: ClockOffset | None) -> "Checkpoint":
        """The same moments of ours, by Collibra's clock as it is now."""
        if measured is None or measured.least <= self.offset <= measured.most:
            return self
        # The highest that it can be, so that a poll reaches the latest edit. The start must allow for the lowest.
        return replace(self, offset=measured.most, first=self.first - (measured.most - measured.least))

    def after_reading(self, end: float, measured: ClockOffset | None) -> "Checkpoint":
        """Once the history up to `end` has been read by the old offset, which the answer may have shown to be wrong."""
        in_overlap = {key: at for key, at in self.seen.items() if at >= end + self.offset - OVERLAP_SECONDS - 1}
        moved = replace(self.started_by(measured), seen=in_overlap)
        jump = moved.offset - self.offset
        if jump < -_DRIFT_SECONDS:
            # Edits since the last poll may be dated before all that was just read.
            return replace(moved, seen=self.seen)
        if jump > _DRIFT_SECONDS:
            # They may be dated anywhere between what was just read and Collibra's present.
            return replace(moved, first=moved.first - jump, reached=end - jump)
        return replace(moved, first=moved.first - max(jump, 0), reached=end)


CHECKPOINT = Repository("state", Checkpoint, kind="checkpoint")
