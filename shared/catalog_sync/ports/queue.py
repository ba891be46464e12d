"""What the use cases need from Cloud Tasks and Pub/Sub."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from catalog_sync.ports.pacing import Lane


@dataclass(frozen=True)
class Task:
    body: bytes
    """JSON, for the worker."""
    lane: Lane
    due: float | None = None
    name: str | None = None
    """Any text. Of tasks with one name only the first is kept, for up to a day."""


class Queue(Protocol):
    def add(self, tasks: Iterable[Task]) -> None:
        """Returns once all are durably queued. Each is delivered at least once."""


class Publisher(Protocol):
    def publish(self, messages: Iterable[bytes]) -> None:
        """Returns once all are accepted."""
