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
    estate = world([(each, "sink") for each in origins], {each: [SECRET] for each in origins})
    app = synced(deploy, estate, spreading(scope={"include": [path("sink")]}))

    with app.counting() as calls:
        app.repair()

    assert calls["bigquery.read"] == 1
