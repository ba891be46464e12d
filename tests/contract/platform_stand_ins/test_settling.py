import threading
import time
from collections import Counter
from datetime import UTC, datetime

import pytest

from catalog_sandbox.errors import NotSettled
from catalog_sandbox.platform.deliveries import Chaos
from tests.contract.platform_stand_ins.support import rigged


def schedule(rig, *delays):
    for delay in delays:
        rig.create_task(schedule_time=datetime.fromtimestamp(rig.clock.now() + delay, UTC))


def test_settle_waits_for_all_the_work_that_handlers_queue(rig):
    def queue_the_next(received):
        if (count := len(rig.receiver.received)) < 60:
            rig.create_task() if count % 2 else rig.stand_ins.publish(b"x")
        return 204

    rig.receiver.answer = queue_the_next
    rig.stand_ins.publish(b"x")
    rig.stand_ins.settle()

    assert len(rig.receiver.received) == 60


def test_settle_plays_what_comes_within_its_horizon_and_no_more(rig):
    schedule(rig, 46, 15, 30)
    rig.settle()
    assert (rig.receiver.times(), rig.clock.elapsed()) == ([15, 30], 30)

    rig.settle(horizon=16)
    assert rig.receiver.times() == [15, 30, 46]


def test_without_skip_settle_waits_for_a_clock_that_runs_by_itself(rig):
    def running_clock():
        rig.clock.skip(0.002)
        return rig.clock.now()

    rig.stand_ins.dispatcher.now = running_clock
    schedule(rig, 0.1)
    rig.stand_ins.settle()

    [arrived] = rig.receiver.times()
    assert arrived >= 0.1


def test_the_clock_does_not_jump_while_a_handler_runs(rig):
    finish = threading.Event()
    rig.receiver.answer = lambda received: finish.wait(10) and 204
    schedule(rig, 0, 5)
    with pytest.raises(NotSettled, match="edits has 1 in flight and 1 waiting"):
        rig.settle(timeout=0.05)
    finish.set()

    assert rig.clock.elapsed() == 0


def test_settle_waits_for_a_scheduled_job(rig):
    finish = threading.Event()
    rig.receiver.answer = lambda received: finish.wait(10) and 204
    threading.Thread(target=rig.stand_ins.tick, args=["poll"]).start()
    rig.receiver.await_arrivals(1)
    with pytest.raises(NotSettled, match="1 other requests"):
        rig.settle(timeout=0.05)
    finish.set()
    rig.settle()


def test_run_for_plays_what_is_due_and_ends_on_time(rig):
    schedule(rig, 60, 600, 701)
    rig.run_for(700)

    assert (rig.receiver.times(), rig.clock.elapsed()) == ([60, 600], 700)


def test_held_work_is_not_due_until_released(rig):
    rig.stand_ins.pubsub.hold()
    rig.stand_ins.publish(b"x")
    rig.settle()
    assert rig.receiver.received == []

    rig.stand_ins.pubsub.release()
    rig.receiver.await_arrivals(1)


def test_an_idle_dispatcher_does_not_poll(rig):
    schedule(rig, 3600)
    rig.settle()
    time.sleep(0.02)
    readings = []
    rig.stand_ins.dispatcher.now = lambda: readings.append(1) or rig.clock.now()
    time.sleep(0.1)

    assert len(readings) <= 4  # A late wake-up reads the clock once for each of three lanes, and once to sleep.


def under_chaos(seed):
    with rigged() as rig:
        rig.stand_ins.tasks.set_chaos(Chaos(repeat=0.3, delay=0.5, lose=0.2, seed=seed))
        for number in range(30):
            rig.create_task(b"%02d" % number)
        rig.settle()
        lost = [task.http_request.body for task in rig.stand_ins.tasks.lost]
        return sorted((each.at, each.body) for each in rig.receiver.received), lost


def test_chaos_repeats_reorders_and_loses_as_its_seed_says():
    deliveries, lost = outcome = under_chaos(seed=1)
    bodies = [body for _, body in deliveries]

    assert set(Counter(bodies).values()) == {1, 2}
    assert bodies != sorted(bodies)
    assert lost
    assert sorted([*set(bodies), *lost]) == [b"%02d" % number for number in range(30)]
    assert under_chaos(seed=1) == outcome != under_chaos(seed=2)
