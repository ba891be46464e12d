"""Delivers tasks and messages when they are due. All share one lock, so "nothing is left to do" is exact."""

import heapq
import itertools
import math
import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from catalog_sandbox.errors import NotSettled

T = TypeVar("T")
Skip = Callable[[float], object]
"""Moves a test's clock forward by so many seconds."""

MAX_BACKOFF_S = 60


@dataclass(frozen=True)
class Chaos:
    """The shares of new tasks or messages that are delivered twice, late (so out of order) or never."""

    repeat: float = 0
    delay: float = 0
    lose: float = 0
    longest_delay_s: float = 10
    seed: int = 0


@dataclass
class Delivery(Generic[T]):
    item: T
    due: float
    failures: list[int | None] = field(default_factory=list)
    """The status of each failed attempt; None where no answer came."""


@dataclass
class Lane:
    """One queue or subscription."""

    name: str
    limit: int
    deliverer: "Deliverer[Any]"
    waiting: list[tuple[float, int, Delivery[Any]]] = field(default_factory=list)
    in_flight: int = 0

    def next_due(self) -> float:
        return self.waiting[0][0] if self.waiting and self.deliverer.is_open() else math.inf


class Dispatcher:
    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now
        self.changed = threading.Condition()
        self.lanes: list[Lane] = []
        self._order = itertools.count()
        self._running = 0
        self._stopped = False

    def start(self) -> None:
        threading.Thread(target=self._dispatch, name="dispatcher", daemon=True).start()

    def stop(self) -> None:
        with self.changed:
            self._stopped = True
            self.changed.notify_all()

    def wake(self) -> None:
        """Looks again at what is due, as is needed once the clock has jumped."""
        with self.changed:
            self.changed.notify_all()

    def schedule(self, lane: Lane, delivery: Delivery[Any]) -> None:
        with self.changed:
            heapq.heappush(lane.waiting, (delivery.due, next(self._order), delivery))
            self.changed.notify_all()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Marks a request other than a delivery, which `settle` must wait for too."""
        with self.changed:
            self._running += 1
        try:
            yield
        finally:
            with self.changed:
                self._running -= 1
                self.changed.notify_all()

    def settle(self, horizon: float, skip: Skip | None, timeout: float) -> None:
        self._play(lambda: self.now() + horizon, skip, timeout)

    def run_for(self, seconds: float, skip: Skip, timeout: float) -> None:
        end = self.now() + seconds
        with self.changed:
            self._play(lambda: max(end, self.now()), skip, timeout)
            skip(max(0, end - self.now()))
            self.changed.notify_all()

    def _play(self, until: Callable[[], float], skip: Skip | None, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        with self.changed:
            self.changed.notify_all()
            while not self._stopped:
                busy = self._running or any(lane.in_flight for lane in self.lanes)
                due = min((lane.next_due() for lane in self.lanes), default=math.inf)
                if not busy and due > until():
                    return
                if (left := deadline - time.monotonic()) <= 0:
                    raise NotSettled(f"not settled after {timeout:g} s: {self._describe()}")
                if skip and not busy and (gap := due - self.now()) > 0:
                    skip(gap)
                    self.changed.notify_all()
                else:
                    self.changed.wait(left)
        raise NotSettled("the sandbox was stopped")

    def _describe(self) -> str:
        lanes = (f"{lane.name} has {lane.in_flight} in flight and {len(lane.waiting)} waiting" for lane in self.lanes)
        return "; ".join([*lanes, f"{self._running} other requests are running"])

    def _dispatch(self) -> None:
        with self.changed:
            while not self._stopped:
                for lane in self.lanes:
                    while lane.in_flight < lane.limit and lane.next_due() <= self.now():
                        lane.in_flight += 1
                        delivery = heapq.heappop(lane.waiting)[-1]
                        threading.Thread(target=self._attempt, args=(lane, delivery), daemon=True).start()
                due = min((lane.next_due() for lane in self.lanes if lane.in_flight < lane.limit), default=math.inf)
                self.changed.wait(None if due == math.inf else due - self.now())

    def _attempt(self, lane: Lane, delivery: Delivery[Any]) -> None:
        status = None
        try:
            status = lane.deliverer.send(delivery)
        except OSError:
            pass  # A broken connection or a missed deadline fails the attempt like any refusal.
        finally:
            with self.changed:
                if not lane.deliverer.finish(delivery, status):
                    delivery.due = self.now() + min(2 ** len(delivery.failures), MAX_BACKOFF_S)
                    delivery.failures.append(status)
                    self.schedule(lane, delivery)
                lane.in_flight -= 1
                self.changed.notify_all()


class Deliverer(ABC, Generic[T]):
    """What Cloud Tasks and a push subscription share. Nothing is delivered until there is somewhere to send it."""

    def __init__(self, dispatcher: Dispatcher, limits: dict[str, int]) -> None:
        self.url = ""
        self.lost: list[T] = []
        self._dispatcher = dispatcher
        self._lanes = {name: Lane(name, limit, self) for name, limit in limits.items()}
        self._held = False
        self.set_chaos(Chaos())
        dispatcher.lanes.extend(self._lanes.values())

    @abstractmethod
    def send(self, delivery: Delivery[T]) -> int:
        """Makes one attempt, and returns its HTTP status."""

    @abstractmethod
    def finish(self, delivery: Delivery[T], status: int | None) -> bool:
        """Whether this attempt was the last."""

    def connect(self, url: str) -> None:
        self.url = url
        self._dispatcher.wake()

    def hold(self) -> None:
        """Starts no more deliveries until `release`. What is held is not due, so `settle` does not wait for it."""
        with self._dispatcher.changed:
            self._held = True

    def release(self) -> None:
        self._held = False
        self._dispatcher.wake()

    def is_open(self) -> bool:
        return bool(self.url) and not self._held

    def set_chaos(self, chaos: Chaos) -> None:
        self._chaos = chaos
        self._random = random.Random(chaos.seed)

    def waiting(self) -> list[Delivery[T]]:
        """All that is not in flight, soonest first."""
        with self._dispatcher.changed:
            entries = []
            for lane in self._lanes.values():
                entries.extend(lane.waiting)
            return [entry[-1] for entry in sorted(entries)]

    def _enqueue(self, lane: str, item: T, due: float) -> bool:
        """False if chaos loses the item."""
        chaos = self._chaos
        draw = self._random.random
        with self._dispatcher.changed:
            if draw() < chaos.lose:
                self.lost.append(item)
                return False
            for _ in range(2 if draw() < chaos.repeat else 1):
                delay = draw() * chaos.longest_delay_s if draw() < chaos.delay else 0
                self._dispatcher.schedule(self._lanes[lane], Delivery(item, due + delay))
            return True
