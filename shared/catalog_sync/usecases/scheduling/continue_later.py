"""How work says that it has stopped short although nothing has failed.

`dispatch` queues such a job again, and counts no attempt against it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ContinueLater:
    reason: str
    made_progress: bool
    """Whether the next try will have less to do. A run that keeps stopping without progress fails."""


class Interrupted(Exception):
    """Unwinds work from where it finds that it must stop, up to where that becomes a `ContinueLater`."""
