"""The one retry policy for calls that are safe to repeat. The clients' own retries are off."""

from collections.abc import Callable
from typing import TypeVar

from tenacity import (
    Retrying,
    retry_if_exception_type,
    retry_if_not_exception_type,
    stop_after_attempt,
    stop_after_delay,
    wait_random_exponential,
)

from catalog_sync.ports.errors import Throttled, Unavailable
from catalog_sync.ports.pacing import Clock

T = TypeVar("T")

ATTEMPTS = 4
DEADLINE_SECONDS = 30


def with_retries(clock: Clock, call: Callable[[], T]) -> T:
    """Rides out a blip. Anything longer is left to the queue, where waiting holds no lease."""
    return Retrying(
        retry=retry_if_exception_type(Unavailable) & retry_if_not_exception_type(Throttled),
        stop=stop_after_attempt(ATTEMPTS) | stop_after_delay(DEADLINE_SECONDS),
        wait=wait_random_exponential(multiplier=0.1, max=2),
        sleep=clock.sleep,
        reraise=True,
    )(call)
