import heapq
import random
from bisect import bisect_left
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import pairwise

import pytest

from catalog_sync.adapters.google.pacer import QuotaPacer
from catalog_sync.ports.errors import Throttled
from catalog_sync.ports.pacing import current_lane
from catalog_sync.settings import Settings


class StillClock:
    """Notes each sleep without moving, so that one thread can play many."""

    def __init__(self):
        self.time = 1_800_000_000.0
        self.sleeps = []

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.sleeps.append(seconds)


def pacer_with(share, **settings):
    clock = StillClock()
    return QuotaPacer(Settings(**settings), share, clock), clock


def moment(pacer, clock, lane, quota="catalog.write", location="us"):
    """When a call asked for now may go, or None if it is turned away."""
    context = copy_context()
    context.run(current_lane.set, lane)
    try:
        return clock.time + clock.sleeps[-1] if context.run(pacer.take, quota, location) else clock.time
    except Throttled:
        return None


def burst(pacer, clock, quota, location="us"):
    return sum(moment(pacer, clock, "edits", quota, location) == clock.time for _ in range(3100))


def play(threads, edits=(), seconds=180):
    """Bulk threads that each ask again 30 ms after their turn, and an edit at each of the given seconds."""
    pacer, clock = pacer_with(0.95)
    start, calls = clock.time, []
    due = sorted([*((start, "bulk", n) for n in range(threads)), *((start + at, "edits", 0) for at in edits)])
    while due and due[0][0] < start + seconds:
        clock.time, lane, thread = heapq.heappop(due)
        sent = moment(pacer, clock, lane)
        calls.append((lane, thread, clock.time - start, None if sent is None else sent - start))
        if lane == "bulk":
            heapq.heappush(due, ((sent or clock.time + 1) + 0.03, lane, thread))
    return calls


def busiest_minute(calls):
    sent = sorted(sent for *_, sent in calls if sent is not None)
    return max(bisect_left(sent, at + 60 - 1e-5) - n for n, at in enumerate(sent))


def test_forty_bulk_threads_reach_97_percent_of_the_share_evenly_and_in_turn():
    calls = play(threads=40)
    sent = [sent for *_, sent in calls]
    turns = Counter(thread for _, thread, *_ in calls).values()

    assert sum(60 <= at < 120 for at in sent) == pytest.approx(1382, abs=1)
    assert min(later - earlier for earlier, later in pairwise(sent)) == pytest.approx(60 / 1382, rel=0.001)
    assert max(turns) - min(turns) <= 1


def test_edits_never_wait_behind_bulk_work_that_is_at_full_speed():
    calls = play(threads=64, edits=[*range(180), *[130.5] * 20])

    assert all(sent == asked for lane, _, asked, sent in calls if lane == "edits")


@pytest.mark.parametrize("seed", range(3))
def test_no_sliding_minute_exceeds_the_share(seed):
    draw = random.Random(seed)
    edits = [at for at in (draw.uniform(0, 180) for _ in range(12)) for _ in range(draw.randrange(100, 400))]

    assert 1400 < busiest_minute(play(threads=40, edits=edits)) <= 1425


def test_edits_may_burst_into_the_whole_share_and_then_wait_half_a_second_at_most():
    pacer, clock = pacer_with(0.04)
    start = clock.time

    assert burst(pacer, clock, "catalog.write") == 60
    clock.time = start + 59.4
    assert moment(pacer, clock, "edits") is None
    clock.time = start + 59.6
    assert moment(pacer, clock, "edits") == pytest.approx(start + 60, abs=1e-3)


def test_bulk_work_waits_ten_seconds_at_most_and_a_refusal_costs_nothing():
    pacer, clock = pacer_with(0.95)
    granted = [at for _ in range(500) if (at := moment(pacer, clock, "bulk"))]

    assert 9.9 < granted[-1] - clock.time <= 10
    clock.time += 1
    assert moment(pacer, clock, "bulk") - granted[-1] == pytest.approx(60 / 1382, rel=0.001)


def test_threads_never_share_a_turn(bulk_lane):
    pacer, clock = pacer_with(0.95)
    context = copy_context()
    with ThreadPoolExecutor(40) as pool:
        waited = list(pool.map(lambda _: context.copy().run(pacer.take, "catalog.write", "us"), range(200)))

    assert sum(waited) == len(set(clock.sleeps)) == 199


def test_each_location_has_its_own_quota_but_bigquery_has_one_by_the_second():
    pacer, clock = pacer_with(0.95)

    assert [burst(pacer, clock, "link.write", location) for location in ("us", "eu", "US")] == [190, 190, 0]
    assert [burst(pacer, clock, "bigquery.read", location) for location in ("us", "eu")] == [95, 0]
    clock.time += 1
    assert burst(pacer, clock, "bigquery.read") == 95


def test_a_tiny_share_still_allows_a_few_calls_in_a_row():
    assert burst(*pacer_with(0.01), "aspect_type.read") == 20


def test_settings_override_a_quota():
    assert burst(*pacer_with(0.95, quotas={"catalog.write": 3000}), "catalog.write") == 2850


@pytest.mark.parametrize("quotas", [{"catalog.writes": 3000}, {"catalog.write": 0}])
def test_a_quota_that_makes_no_sense_is_refused_by_name(quotas):
    with pytest.raises(ValueError, match=f"CATALOG_SYNC_QUOTAS .*{next(iter(quotas))}"):
        pacer_with(0.95, quotas=quotas)


def test_without_pacing_nothing_waits():
    assert burst(*pacer_with(0.01, pacing=False), "catalog.write") == 3100


def test_a_full_sync_takes_the_whole_share_at_once_and_then_waits_for_the_next_minute():
    pacer, clock = pacer_with(0.95)
    delays = Counter(moment(pacer, clock, "alone") - clock.time for _ in range(1500))
    assert delays == {0: 1425, 60: 75}
