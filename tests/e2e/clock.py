"""The time of an end-to-end test. It owes nothing to the machine's clock, so a slow machine changes no result."""

import threading
import time

START = 1_800_000_000.0
READING_SECONDS = 0.000_001
"""No two readings are equal, so what happened later has a later time."""
STEP_SECONDS = 0.001
"""BigQuery and Collibra keep milliseconds, so this is the least that they can tell apart."""


class JumpingClock:
    def __init__(self, start=None):
        self._time = START if start is None else start
        self._lock = threading.Lock()

    def now(self):
        with self._lock:
            self._time += READING_SECONDS
            return self._time

    def peek(self):
        """Leaves the clock where it is. For the dispatcher, which looks as often as its thread happens to wake."""
        return self._time

    def skip(self, seconds):
        with self._lock:
            self._time += seconds

    def step(self):
        self.skip(STEP_SECONDS)

    def sleep(self, seconds):
        """Lasts one step, however long was asked for, or one thread's waits would run out the leases of the others.

        The step is really waited too, so a loop that waits for another thread leaves it the time to finish.
        A test that needs whole waits sets `clock.sleep = clock.skip`.
        """
        time.sleep(STEP_SECONDS)
        self.step()
