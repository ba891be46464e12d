"""Lets threads that want the same thing at the same time share one call."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")


class SingleFlight(Generic[T]):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[Hashable, Future[T]] = {}

    def run(self, key: Hashable, work: Callable[[], T]) -> T:
        """Does the work, or waits for the thread that is doing that of this key, and shares its result or error."""
        mine: Future[T] = Future()
        with self._lock:
            running = self._running.setdefault(key, mine)
        if running is not mine:
            return running.result()
        try:
            result = work()
        except BaseException as error:
            self._end(key).set_exception(error)
            raise
        self._end(key).set_result(result)
        return result

    def _end(self, key: Hashable) -> Future[T]:
        with self._lock:
            return self._running.pop(key)
