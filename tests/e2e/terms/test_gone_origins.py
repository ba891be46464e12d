"""An origin that Google lacks is a problem while tables depend on it."""

import pytest

from tests.e2e.terms.support import SECRET, assign, edit_assets, holders, kinds, path, spreading, synced, world

EXPECTED_ABSENT = {"status": "Missing from source"}


def rename_column(app):
    app.edit_google(path("a"), {"columns": {"x": None, "card": {}}})


def test_a_renamed_column_is_a_problem_whatever_its_status_until_the_new_one_has_the_term(deploy):
    app = synced(deploy, world("a b c, a deleted", {"a.x": [SECRET]}, google={"deleted": None}))
    rename_column(app)
    edit_assets(app, {"a.x": EXPECTED_ABSENT})

    [problem] = app.problems()
    assert (problem["kind"], problem["path"]) == ("origin_gone", path("a") + ">x")
    assert SECRET in problem["message"] and "2 tables" in problem["message"]
    assert "new column" in problem["cure"]
    assign(app, "b.y")
    app.repair()
    assert kinds(app) == ["origin_gone"]

    assign(app, "a.card", SECRET)
    assert (holders(app), kinds(app)) == ({"a.card", "b", "c"}, [])


def test_a_deleted_origin_out_of_scope_is_a_problem_until_no_existing_table_depends_on_it(deploy):
    app = synced(deploy, world("a b", {"a": [SECRET]}), spreading(scope={"exclude": [path("a")]}))
    app.edit_google(path("a"), None)
    app.repair()
    assert kinds(app) == ["origin_gone"]

    app.edit_google(path("b"), None)
    app.repair()
    assert kinds(app) == []


@pytest.mark.parametrize("status", [403, 503])
def test_an_origin_that_cannot_be_read_stays_what_it_was(deploy, status):
    app = synced(deploy, world("a b", {"a.x": [SECRET]}), spreading(scope={"exclude": [path("a")]}))

    def kinds_after_repair(*faults):
        app.fail(*faults)
        app.repair()
        return kinds(app)

    unreadable = {"call": "bigquery.read", "status": status, "path": path("a")}
    rename_column(app)
    assert kinds_after_repair(unreadable) == []
    assert kinds_after_repair() == ["origin_gone"]
    assert kinds_after_repair(unreadable) == ["origin_gone"]


def test_origins_that_no_table_depends_on_are_not_read(deploy):
    origins = [f"o{n}" for n in range(20)]
    estate = world("o0 sink, o1 elsewhere", {each: [SECRET] for each in origins})
    app = synced(deploy, estate, spreading(scope={"include": [path("sink")]}))

    with app.counting() as calls:
        app.repair()

    assert calls["bigquery.read"] == 1


@pytest.mark.parametrize("other", ["a.y", "z.x"], ids=["a sibling column", "a second origin"])
def test_another_holder_of_the_term_does_not_hide_a_gone_one(deploy, other):
    app = synced(deploy, world("a b c, z b", {"a.x": [SECRET], other: [SECRET]}))
    rename_column(app)
    app.repair()

    assert [each["path"] for each in app.problems(kind="origin_gone")] == [path("a") + ">x"]


def test_many_dependents_are_counted_without_reading_each(deploy):
    app = synced(deploy, world([("a", f"t{n}") for n in range(60)], {"a.x": [SECRET]}, google={"t0": None}))
    rename_column(app)
    with app.counting() as calls:
        app.hint(path("a"))

    assert "59 tables" in app.problems(kind="origin_gone")[0]["message"]
    assert calls["bigquery.read"] < 5
