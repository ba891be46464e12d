"""How far the poller has read Collibra's history, and how Collibra's clock stood to ours when it did."""

from dataclasses import dataclass, field, replace

from catalog_sync.ports.collibra import ClockOffset
from catalog_sync.usecases.state.repository import Repository

OVERLAP_SECONDS = 300
"""An activity can appear after later ones have."""
_DRIFT_SECONDS = 30
"""The overlap makes up for a change of the offset this small, so nothing is read again for it."""


@dataclass(frozen=True)
class Checkpoint:
    """`first` and `reached` are by our clock, so that the lag is true. The times in `seen` are Collibra's."""

    first: float
    reached: float
    seen: dict[str, float] = field(default_factory=dict)
    """The activities in the overlap that have been published."""
    offset: float = 0
    """Collibra's clock less ours."""

    @property
    def resume_at(self) -> float:
        """By Collibra's clock."""
        return max(self.first, self.reached - OVERLAP_SECONDS) + self.offset

    def not_after(self, now: float) -> "Checkpoint":
        """The same place in Collibra's history, where our own clock has gone back past it."""
        ahead = max(self.reached - now, 0)
        return replace(self, first=self.first - ahead, reached=self.reached - ahead, offset=self.offset + ahead)

    def started_by(self, measured: ClockOffset | None) -> "Checkpoint":
        """The same moments of ours, by Collibra's clock as it is now."""
        if measured is None or measured.least <= self.offset <= measured.most:
            return self
        # The highest that it can be, so that a poll reaches the latest edit. The start must allow for the lowest.
        return replace(self, offset=measured.most, first=self.first - (measured.most - measured.least))

    def after_reading(self, end: float, seen: dict[str, float], measured: ClockOffset | None) -> "Checkpoint":
        """Once the history up to `end` has been read by the old offset, which the answer may have shown to be wrong."""
        in_overlap = {key: at for key, at in seen.items() if at >= end + self.offset - OVERLAP_SECONDS - 1}
        moved = replace(self.started_by(measured), seen=in_overlap)
        jump = moved.offset - self.offset
        if jump < -_DRIFT_SECONDS:
            # Edits since the last poll may be dated before all that was just read.
            return replace(moved, seen=seen)
        if jump > _DRIFT_SECONDS:
            # They may be dated anywhere between what was just read and Collibra's present.
            return replace(moved, first=moved.first - jump, reached=end - jump)
        return replace(moved, first=moved.first - max(jump, 0), reached=end)


CHECKPOINT = Repository("state", Checkpoint, kind="checkpoint")
