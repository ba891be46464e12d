"""Keeps this process within its share of Google's quotas.

A caller reserves a moment and sleeps until then, so waiting is first come, first served, and nobody polls. Limiter
libraries let waiters race for each opening, and know nothing of two lanes that draw on one allowance.
"""

import threading
from bisect import bisect_right
from collections.abc import Mapping

from catalog_sync.ports.errors import BIGQUERY, CATALOG, LINEAGE, Throttled
from catalog_sync.ports.pacing import Clock, Pace, Quota, current_lane
from catalog_sync.settings import Settings

CALLS_PER_MINUTE: Mapping[str, int] = {
    "catalog.read": 6000,
    "catalog.write": 1500,
    "aspect_type.read": 100,
    "glossary.read": 200,
    "glossary.write": 100,
    "link.read": 400,
    "link.write": 200,
    "lineage.read": 1000,
    "bigquery.read": 6000,
    "bigquery.write": 6000,
}
"""The stricter of Google's figures for a project and for a user. BigQuery's hold for all locations, by the second."""

BULK_PART = 0.97
PATIENCE_SECONDS: Mapping[Pace, float] = {"edits": 0.5, "bulk": 10, "alone": 61}
MIN_SHARE = {"read": 20, "write": 5}
"""However small its share, a process can make a few calls in a row."""

_SERVICES = {"bigquery": BIGQUERY, "lineage": LINEAGE}


class QuotaPacer:
    def __init__(self, settings: Settings, share: float, clock: Clock) -> None:
        for name, calls in settings.quotas.items():
            if name not in CALLS_PER_MINUTE:
                raise ValueError(f"CATALOG_SYNC_QUOTAS names {name!r}; the quotas are {', '.join(CALLS_PER_MINUTE)}")
            if calls < 1:
                raise ValueError(f"CATALOG_SYNC_QUOTAS must allow {name} at least one call a minute")
        self._pacing = settings.pacing
        self._quotas = {**CALLS_PER_MINUTE, **settings.quotas}
        self._share = share
        self._clock = clock
        self._lock = threading.Lock()
        self._schedules: dict[tuple[Quota, str], _Schedule] = {}

    def take(self, quota: Quota, location: str = "") -> bool:
        if not self._pacing:
            return False
        lane = current_lane.get()
        with self._lock:
            now = self._clock.now()
            slot = self._schedule(quota, location).reserve(lane, now)
        if slot is None:
            service = _SERVICES.get(quota.partition(".")[0], CATALOG)
            raise Throttled(service, f"our share of the {quota} quota is used up for the moment")
        if slot > now:
            self._clock.sleep(slot - now)
        return slot > now

    def _schedule(self, quota: Quota, location: str) -> "_Schedule":
        api, _, verb = quota.partition(".")
        if api == "bigquery":
            key = (quota, "")
            seconds = 1
        else:
            key = (quota, location.lower())
            seconds = 60
        if key not in self._schedules:
            whole = self._quotas[quota] * seconds / 60
            ours = max(whole * self._share, min(whole, MIN_SHARE[verb]), 1)
            self._schedules[key] = _Schedule(int(ours), seconds)
        return self._schedules[key]


class _Schedule:
    """The moments given out, past and future. No stretch of `seconds` holds more than `limit` of them."""

    def __init__(self, limit: int, seconds: float) -> None:
        self._limit = limit
        self._bulk_limit = max(1, int(limit * BULK_PART))
        self._seconds = seconds
        self._slots: list[float] = []
        self._next_bulk = 0.0

    def reserve(self, lane: Pace, now: float) -> float | None:
        del self._slots[: bisect_right(self._slots, now, key=self._expiry)]
        latest = now + PATIENCE_SECONDS[lane]
        if lane == "edits":
            return self._jump_the_line(now, latest)
        if lane == "alone":
            return self._join_the_line(now, latest, self._limit)
        # Edits count against bulk's limit too, so that bulk gives way and the last 3% stays free for them.
        return self._join_the_line(max(now, self._next_bulk), latest, self._bulk_limit)

    def _join_the_line(self, earliest: float, latest: float, limit: int) -> float | None:
        slot = max([earliest, *self._slots[-1:]])
        if len(self._slots) >= limit:
            slot = max(slot, self._expiry(self._slots[-limit]))
        if slot > latest:
            return None
        self._slots.append(slot)
        self._next_bulk = slot + self._seconds / self._bulk_limit
        return slot

    def _jump_the_line(self, now: float, latest: float) -> float | None:
        expiring = self._slots[: bisect_right(self._slots, latest, key=self._expiry)]
        for slot in (now, *map(self._expiry, expiring)):
            place = bisect_right(self._slots, slot)
            self._slots.insert(place, slot)
            if self._within_limit_from(place):
                return slot
            del self._slots[place]
        return None

    def _within_limit_from(self, place: int) -> bool:
        slots = self._slots
        limit = self._limit
        return all(slots[i] >= self._expiry(slots[i - limit]) for i in range(max(place, limit), len(slots)))

    def _expiry(self, slot: float) -> float:
        return slot + self._seconds
