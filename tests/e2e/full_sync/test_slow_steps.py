"""A step that outlasts its shift finishes, or fails the run with the cause."""

import pytest

from catalog_sync.ports.errors import LINEAGE, Throttled
from tests.e2e.automatic.helpers import run_of
from tests.e2e.estates import config
from tests.e2e.terms.support import PHONE, SECRET, assign, holders, in_glossary, kinds, linking, spreading, world


def slow_holders(app, monkeypatch, seconds_each):
    """Returns the IDs of the holders as they are read."""
    collibra, read = app.functions.services("worker").collibra, []
    at_full_speed = collibra.holders

    def slowly(*arguments):
        for holder in at_full_speed(*arguments):
            app.clock.skip(seconds_each)
            read.append(holder.id)
            yield holder

    monkeypatch.setattr(collibra, "holders", slowly)
    return read


def ended(app, **options):
    run_id = app.start_sync(**options)
    app.run_for(3600)
    return run_of(app, run_id)


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_scan_of_holders_goes_on_where_it_stopped(deploy, monkeypatch, dry_run):
    held = {f"out.c{n}": [PHONE] for n in range(350)} | {"a": [SECRET]}
    app = deploy(world(held=held), linking(scope={"include": ["acme>sales>a"]}))
    read = slow_holders(app, monkeypatch, 2)

    run = ended(app, dry_run=dry_run)

    assert (run["state"], run["counts"]["changed"], len(read)) == ("succeeded", 1, 351)


@pytest.mark.parametrize("by", ["sync", "hint"])
def test_a_scan_of_origins_that_takes_a_whole_shift_leaves_time_to_write(deploy, monkeypatch, by):
    app = deploy(world("a b", {"a": [SECRET] if by == "sync" else []}), spreading())
    slow_holders(app, monkeypatch, 250)
    if by == "sync":
        assert ended(app)["state"] == "succeeded"
    else:
        app.world.patch({"collibra": {"assets": {"BigQuery>acme>sales>a": {"terms": [SECRET]}}}})
        app.run_for(3600)

    assert holders(app) == {"a", "b"}


def test_a_scan_of_origins_that_fits_in_no_task_fails_the_run_with_the_cause(deploy, monkeypatch):
    app = deploy(world("a b", {"a": [SECRET], "a.x": [SECRET], "a.y": [SECRET]}), spreading())
    slow_holders(app, monkeypatch, 200)

    run = ended(app)

    assert (run["state"], kinds(app)) == ("failed", ["run_failed"])
    assert "propagated terms" in run["message"]


def test_a_step_that_starts_over_again_and_again_is_no_progress(deploy, monkeypatch):
    app = deploy(world("a b", {"a": [SECRET]}), spreading())

    def never_fits(*_):
        app.clock.skip(50)
        raise Throttled(LINEAGE, "our share of the quota is used up")

    monkeypatch.setattr(type(app.functions.services("worker").edge_sources[0]), "downstream", never_fits)
    run = ended(app)

    assert run["state"] == "failed"
    assert "no progress" in run["message"] and "quota is used up" in run["message"]


def test_a_retraction_asks_only_once_about_each_term_that_people_use(deploy):
    terms = {f"Many.Term {n}": {} for n in range(8)}
    app = deploy(world(held={"a": terms, "b": []}, terms=terms), linking())
    app.sync()
    ours = sorted(terms, key=lambda name: app.world.estate()["collibra"]["terms"][name]["id"])
    app.edit_google("acme>sales>b", {"terms": ours[:-1]})
    assign(app, "a")
    app.save(config())
    app.world.gate.before.append(lambda call, _: call == "link.read" and app.clock.skip(50))

    assert (ended(app, retract=True)["state"], len(in_glossary(app))) == ("succeeded", 7)
