"""The poller asks for little, and gets through any backlog."""

import json

import pytest

from catalog_sandbox.collibra.timeouts import Timeouts
from tests.e2e.automatic.helpers import ONLY_STATUS, T0, T1, T2, accepted, kinds, obsolete, statuses, tables
from tests.e2e.estates import GOVERNANCE, config, estate


@pytest.fixture
def app(deploy):
    app = deploy(accepted([T0, T1, T2]), ONLY_STATUS)
    app.tick("poll")
    return app


def calls_of_a_poll(app):
    with app.counting() as calls:
        app.tick("poll")
    return calls


def published(app, key):
    return [name for each in app.world.pubsub.waiting() for name in json.loads(each.item.data).get(key, ())]


def slow_down(app, seconds):
    app.world.collibra.observers.append(lambda _: app.clock.skip(seconds))


def test_comments_are_left_on_the_server(app):
    for _ in range(1500):
        app.world.collibra.comment(f"BigQuery>{T0}")
    assert calls_of_a_poll(app) == {"collibra.read": 1}


def test_an_instance_that_refuses_the_filter_is_read_without_it(app):
    app.world.collibra.quirks.history_filter_refusal = 400
    app.patch(obsolete([T0]), announce=False)
    app.tick("poll")
    assert (statuses(app, [T0]), kinds(app)) == (["Obsolete"], [])
    assert calls_of_a_poll(app) == {"collibra.read": 1}


def test_a_window_that_times_out_shrinks_below_the_overlap_and_grows_again(app):
    for path in (T0, T1, T2):
        app.patch(obsolete([path]), announce=False)
        app.clock.skip(100)
    app.world.collibra.timeouts = Timeouts(history_seconds=80)
    app.tick("poll")
    assert (statuses(app, [T0, T1, T2]), kinds(app)) == (["Obsolete"] * 3, [])

    app.world.collibra.timeouts = Timeouts()
    assert [calls_of_a_poll(app)["collibra.read"] for _ in range(4)][-1] == 1


def test_after_another_failure_the_next_poll_asks_for_less(app):
    exchanges = app.world.collibra.record()
    app.fail({"call": "collibra.read", "status": 500})
    app.tick("poll")
    app.fail()
    app.tick("poll")
    assert [each.request.query["limit"] for each in exchanges[:5]] == [["1000"]] * 4 + [["500"]]


def test_history_that_cannot_be_read_at_any_size_is_a_problem_and_is_not_skipped(app):
    app.patch(obsolete([T0]), announce=False)
    app.world.collibra.timeouts = Timeouts(history_seconds=0)
    app.tick("poll")
    assert ["Even a second of its history" in each["message"] for each in app.problems()] == [True]

    app.world.collibra.timeouts = Timeouts()
    app.clock.skip(3600)
    app.tick("poll")
    assert (statuses(app, [T0]), kinds(app)) == (["Obsolete"], [])


def test_an_import_of_one_millisecond_is_worked_off_across_polls_and_restarts(app):
    imported = {f"Snowflake>db>schema>t{n}": {"id": f"0194c1f2-7a55-7c1e-9d10-{n:012}"} for n in range(3000)}
    app.world.patch({"collibra": {"assets": imported}}, announce=False)
    app.world.pubsub.hold()
    app.world.collibra.timeouts = Timeouts(rows=600)
    slow_down(app, 70)

    counts = []
    for _ in range(5):
        app.restart()
        began = app.clock.now()
        app.tick("poll")
        assert app.clock.now() - began < 540  # The worker's timeout.
        counts.append(len(published(app, "asset_ids")))

    assert 0 < counts[0] < counts[1] < 3000
    assert sorted(published(app, "asset_ids")) == [asset["id"] for asset in imported.values()]


def test_the_heirs_of_a_large_domain_are_listed_across_polls(deploy):
    paths = tables(12)
    mapping = {"from": "responsibility", "role": "Owner", "inherited": True, "to": f"{GOVERNANCE}>status"}
    app = deploy(estate({}, {path: {"domain": "Sales"} for path in paths}), config(mapping))
    app.tick("poll")
    owned = {"responsibilities": [{"role": "Owner", "user": "Dan"}]}
    app.patch({"collibra": {"domains": {"Sales": owned}}}, announce=False)
    app.world.pubsub.hold()

    def slow_listing(exchange):
        if b"$assets" in exchange.request.body:
            app.clock.skip(40)

    app.world.collibra.observers.append(slow_listing)
    app.tick("poll")
    assert 0 < len(published(app, "paths")) < len(paths)
    app.restart()
    app.tick("poll")
    assert sorted(published(app, "paths")) == sorted(paths)
