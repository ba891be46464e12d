"""The poller goes by Collibra's clock, wherever that stands."""

import pytest

from catalog_sync.usecases.state.checkpoint import CHECKPOINT, Checkpoint
from tests.e2e.automatic.helpers import ONLY_STATUS, T0, T1, T2, accepted, obsolete, statuses

OFFSETS = [-400, 400, -7200.5, 7200.5]


@pytest.fixture
def app(deploy):
    return deploy(accepted([T0, T1, T2]), ONLY_STATUS)


def edit(app, path):
    app.patch(obsolete([path]), announce=False)


def calls_of_a_poll(app):
    with app.counting() as calls:
        app.tick("poll")
    return calls


@pytest.mark.parametrize("offset", OFFSETS)
def test_polling_starts_from_collibras_now_and_each_edit_arrives_with_the_next_poll(app, logs, offset):
    app.world.collibra.clock_offset = offset
    edit(app, T0)
    app.clock.skip(30)
    app.tick("poll")

    edit(app, T1)
    app.tick("poll")
    assert statuses(app, [T0, T1]) == [None, "Obsolete"]

    app.clock.skip(600)
    edit(app, T2)
    app.tick("poll")
    assert statuses(app, [T2]) == ["Obsolete"]

    assert calls_of_a_poll(app) == {"collibra.read": 1}
    lags = [entry["lag_seconds"] for entry in logs if entry["event"] == "poll finished"]
    assert all(0 <= lag < 60 for lag in [*lags, app.get("/v1/status")["poller_lag_seconds"]])


@pytest.mark.parametrize("jump", OFFSETS)
@pytest.mark.parametrize("polled_for", [0, 600])
def test_edits_on_both_sides_of_a_jump_of_collibras_clock_arrive(app, jump, polled_for):
    app.tick("poll")
    app.clock.skip(polled_for)
    app.tick("poll")

    edit(app, T0)
    app.world.collibra.clock_offset = jump
    edit(app, T1)
    app.clock.skip(60)
    app.tick("poll")

    assert statuses(app, [T0, T1]) == ["Obsolete"] * 2
    assert calls_of_a_poll(app) == {"collibra.read": 1}


@pytest.mark.parametrize("offset", [-400, 400])
def test_a_checkpoint_without_an_offset_is_resumed_with_no_gap(app, offset):
    app.world.collibra.clock_offset = offset
    now = app.clock.now()
    app.functions.services("worker").store.commit([CHECKPOINT.put(Checkpoint(first=now - 9000, reached=now))])
    edit(app, T0)
    app.clock.skip(3600)
    edit(app, T1)

    app.tick("poll")

    assert statuses(app, [T0, T1]) == ["Obsolete"] * 2


@pytest.mark.parametrize("offset", [0, -400])
def test_without_a_date_in_the_answers_the_last_known_offset_holds(app, offset):
    app.world.collibra.clock_offset = offset
    app.world.collibra.sends_date = offset != 0
    app.tick("poll")
    app.world.collibra.sends_date = False
    app.restart()

    edit(app, T0)
    app.tick("poll")

    assert statuses(app, [T0]) == ["Obsolete"]


def test_an_edit_arrives_after_our_own_clock_has_gone_back(app):
    app.tick("poll")
    app.clock.skip(-3600)
    app.world.collibra.clock_offset = 3600

    edit(app, T0)
    app.clock.skip(60)
    app.tick("poll")

    assert statuses(app, [T0]) == ["Obsolete"]
    assert 0 <= app.get("/v1/status")["poller_lag_seconds"] < 60


def test_a_clock_that_drifts_costs_no_further_call(app):
    app.tick("poll")
    app.tick("poll")
    for offset in (5, -5, 10):
        app.world.collibra.clock_offset = offset
        assert calls_of_a_poll(app) == {"collibra.read": 1}


def test_servers_that_disagree_on_the_time_cannot_keep_a_poll_going(app):
    def swing(_):
        app.world.collibra.clock_offset = 100 - app.world.collibra.clock_offset

    app.tick("poll")
    app.tick("poll")
    app.world.collibra.observers.append(swing)

    assert max(calls_of_a_poll(app)["collibra.read"] for _ in range(4)) == 2
