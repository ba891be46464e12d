"""Google goes on reporting lineage under a table's old name, so remembered edges are copied to the new one."""

import pytest

from tests.e2e.terms.support import (
    EMAIL,
    SECRET,
    asset_name,
    edit_assets,
    edit_term_and_hint,
    holders,
    kinds,
    path,
    rename_table,
    renaming,
    spreading,
    synced,
    world,
)


@pytest.mark.parametrize("noticed_by", ["hint", "repair", "sync"])
@pytest.mark.parametrize("column", ["", ".x"])
def test_a_renamed_origin_goes_on_feeding_its_tables(deploy, noticed_by, column):
    app = synced(deploy, world("a b c", {f"a{column}": [SECRET]}))

    rename_table(app, "a", "a2", announce=noticed_by == "hint")
    if noticed_by != "hint":
        assert [each for each in app.plan() if each["path"] in (path("b"), path("c"))] == []
        getattr(app, noticed_by)()

    assert (holders(app), kinds(app)) == ({f"a2{column}", "b", "c"}, [])
    assert len(app.changes(path=path("b"))) == 1


def test_an_origin_out_of_scope_may_be_renamed_again_and_again_and_in_collibra_first(deploy):
    app = synced(deploy, world("a b", {"a.x": [SECRET], "a.y": []}), spreading(scope={"exclude": [path("a*")]}))
    for old, new in [("a", "a2"), ("a2", "a3"), ("a3", "a")]:
        for half in renaming(app, old, new):
            app.patch(half)
            assert holders(app) == {"b"}


@pytest.mark.parametrize("noticed_by", ["hint", "repair"])
def test_a_renamed_table_in_the_middle_of_a_chain_keeps_its_term(deploy, noticed_by):
    app = synced(deploy, world("a b c", {"a": [SECRET], "b": []}))

    rename_table(app, "b", "b2", announce=noticed_by == "hint")
    if noticed_by == "repair":
        app.repair()

    assert holders(app) == {"a", "b2", "c"}


def test_a_dropped_edge_stays_dropped_under_the_new_name(deploy):
    app = synced(deploy, world("a b, a c", {"a": [SECRET]}))
    app.api.delete("/v1/lineage", query_string={"upstream": path("a"), "downstream": path("b")})
    app.settle()

    rename_table(app, "a", "a2")
    app.repair()

    assert holders(app) == {"a2", "c"}


def test_a_column_that_moves_between_two_tables_takes_no_edges_along(deploy):
    app = synced(deploy, world("a b, z w", {"a": [], "a.x": [SECRET]}))

    edit_assets(app, {"a.x": None, "z.x": app.asset(asset_name("a.x"))})

    assert holders(app) == {"z.x", "w"}


def test_an_origin_may_be_renamed_while_its_term_is_missing(deploy):
    app = synced(deploy, world("a b", {"a": [EMAIL]}))
    edit_term_and_hint(app, EMAIL, {"hidden": True})

    rename_table(app, "a", "a2")
    edit_term_and_hint(app, EMAIL, {"hidden": False})

    assert (holders(app, EMAIL), kinds(app)) == ({"a2", "b"}, [])


@pytest.mark.parametrize("in_scope", [True, False])
def test_an_origin_that_is_renamed_while_it_is_hidden_and_removed_keeps_its_edges(deploy, in_scope):
    scope = {} if in_scope else {"exclude": [path("a*")]}
    app = synced(deploy, world("a b c", {"a.x": [SECRET]}), spreading(scope=scope))
    edit_assets(app, {"a.x": {"hidden": True}})
    app.repair()
    assert holders(app) == set()

    rename_table(app, "a", "a2", announce=False)
    edit_assets(app, {"a2.x": {"hidden": False}})
    app.repair()

    assert holders(app) - {"a2.x"} == {"b", "c"}


def test_a_table_that_is_renamed_column_first_keeps_its_edges(deploy):
    app = synced(deploy, world("a b c", {"a.x": [SECRET], "a": []}), spreading(scope={"exclude": [path("a*")]}))
    app.edit_google(path("a2"), {"columns": {"x": {}, "y": {}}})
    edit_assets(app, {"a.x": None, "a2.x": app.asset(asset_name("a.x"))})
    edit_assets(app, {"a": None, "a2": app.asset(asset_name("a"))})
    app.edit_google(path("a"), None)

    app.repair()

    assert holders(app) == {"b", "c"}
