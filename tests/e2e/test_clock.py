"""The other tests rely on these rules of their clock."""

import time

import pytest

from tests.e2e.clock import START, JumpingClock
from tests.e2e.estates import STATUS, config, standard_estate


def test_real_time_does_not_move_a_deployments_clock(deploy):
    app = deploy(standard_estate(1, columns=1), config(STATUS))
    app.sync()
    before = app.clock.peek()

    app.world.dispatcher.wake()
    time.sleep(0.02)

    assert START < before == app.clock.peek() < START + 60


def test_a_call_shares_its_millisecond_with_nothing_before_or_after(deploy):
    app = deploy(standard_estate(1, columns=1))

    times = [app.clock.now(), app.world.gate.serve("bigquery.read", app.clock.now), app.clock.now()]

    assert len({int(each * 1000) for each in times}) == 3


def test_a_long_sleep_runs_out_no_lease_and_yet_moves_the_clock():
    clock = JumpingClock()

    clock.sleep(3600)

    assert clock.now() - START == pytest.approx(0.001, abs=0.0001)
