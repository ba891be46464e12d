"""Terms that tables hold themselves."""

import pytest

from tests.e2e.deployment import writes
from tests.e2e.estates import GOVERNANCE, STATUS, TERMS, config, governance
from tests.e2e.terms.support import (
    EMAIL,
    PHONE,
    REVENUE,
    SECRET,
    assign,
    edit_terms,
    holders,
    in_glossary,
    kinds,
    linking,
    links,
    path,
    rename_term,
    spreading,
    synced,
    world,
)


def test_held_terms_are_published_under_their_domain_and_linked(deploy):
    held = {"a": [SECRET], "a.x": [EMAIL], "skipped": [REVENUE]}
    app = synced(deploy, world("a b", held), linking(scope={"exclude": [path("skipped")]}))

    assert links(app) == {"a": {SECRET}, "a.x": {EMAIL}}
    assert {name: each["description"] for name, each in in_glossary(app).items()} == {
        SECRET: "Not for all eyes",
        EMAIL: "",
    }
    assert all(link["id"].startswith("catalog-sync-") for link in app.world.google.links())
    with app.counting() as calls:
        app.sync()
        app.hint(path("a"))
        app.repair()
    assert writes(calls) == {}


def test_a_hint_publishes_links_and_unlinks(deploy):
    app = deploy(world(held={"a.x": []}), linking())
    assign(app, "a.x", EMAIL, PHONE)
    assert (links(app), kinds(app)) == ({"a.x": {EMAIL, PHONE}}, [])

    assign(app, "a.x", PHONE)
    assert links(app) == {"a.x": {PHONE}}


def test_renames_moves_and_definitions_follow_without_touching_links(deploy):
    app = synced(deploy, world("a b", {"a": [SECRET]}), spreading(TERMS))
    with app.counting() as calls:
        rename_term(app, SECRET, "Security.Restricted")
        edit_terms(app, {"Security.Restricted": {"definition": "Few may see it"}})

    assert links(app) == {"a": {"Security.Restricted"}, "b": {"Security.Restricted"}}
    assert in_glossary(app)["Security.Restricted"]["description"] == "Few may see it"
    assert [governance(app.google(path(each))) for each in "ab"] == [{"terms": "Restricted"}] * 2
    assert "link.write" not in calls
    assign(app, "a")
    assert [each["old"] for each in app.changes(path=path("b")) if each["target"] == "term"] == [
        "Security.Restricted",
        None,
    ]


def test_peoples_links_are_neither_removed_nor_adopted(deploy):
    google = {"a": {"terms": [REVENUE, "Local.Gold"]}}
    app = synced(deploy, world(held={"a": [REVENUE, PHONE]}, google=google), linking())
    assert len(app.world.google.links()) == 3

    assign(app, "a")
    app.sync(retract=True)
    assert links(app) == {"a": {REVENUE, "Local.Gold"}}


def test_peoples_term_of_the_same_name_is_used_but_not_changed(deploy):
    app = synced(deploy, world(held={"a": [SECRET]}, google={"b": {"terms": [SECRET]}}), linking())

    assert holders(app) == {"a", "b"}
    assert [each["description"] for each in app.world.google.glossary_contents()["acme.global.collibra"]["terms"]] == [
        ""
    ]


@pytest.mark.parametrize("is_hinted", [True, False])
def test_a_link_that_somebody_removed_comes_back(deploy, is_hinted):
    app = synced(deploy, world("a b", {"a": [SECRET]}))
    app.patch({"google": {path(each): {"terms": []} for each in "ab"}})
    if is_hinted:
        app.hint(path("a"), path("b"))
    else:
        app.repair()

    assert holders(app) == {"a", "b"}


@pytest.mark.parametrize("announce", [True, False])
def test_a_rebuilt_table_gets_its_terms_back(deploy, announce):
    app = synced(deploy, world("a b", {"a.x": [SECRET]}), spreading(TERMS))
    for each in "ab":
        app.world.recreate(path(each), announce)
    app.settle() if announce else app.repair()

    assert holders(app) == {"a.x", "b"}
    assert governance(app.google(path("b"))) == {"terms": "Confidential"}


def test_links_wait_for_the_catalog_to_ingest_terms_tables_and_columns(deploy):
    app = deploy(world("a b", {"a": []}), spreading(), lag_s=100)
    assign(app, "a", SECRET)
    assert (links(app), kinds(app)) == ({}, ["not_ingested"])
    app.run_for(200)
    assert (holders(app), kinds(app)) == ({"a", "b"}, [])

    app.patch({"google": {path("a"): {"columns": {"new": {}}}, path("c"): {}}})
    assets = {"BigQuery>acme>sales>a>new(column)": {"terms": [SECRET]}, "BigQuery>acme>sales>c": {"terms": [SECRET]}}
    app.patch({"collibra": {"assets": assets | {"BigQuery>acme>sales>a>x(column)": {"terms": [SECRET]}}}})
    assert (holders(app), kinds(app)) == ({"a", "a.x", "b"}, ["not_ingested"])
    app.run_for(200)
    assert (holders(app), kinds(app)) == ({"a", "a.x", "a.new", "b", "c"}, [])


def test_no_term_flows_against_the_direction(deploy):
    directions = {"overrides": [{"path": path(each), "direction": "FROM_THIRD_PARTY"} for each in "ab"]}
    app = synced(deploy, world("a b c", {"a": [SECRET]}), spreading() | {"directions": directions})

    assert holders(app) == {"c"}


def test_a_full_glossary_is_a_problem_and_the_rest_is_written(deploy):
    app = deploy(world(held={"a": [SECRET, REVENUE, EMAIL]}), linking(TERMS))
    app.world.google.glossary_limits.terms = 2
    assert app.sync()["state"] == "succeeded"

    assert links(app) == {"a": {SECRET, REVENUE}}
    assert governance(app.google(path("a"))) == {"terms": "Confidential;Email;Revenue"}
    assert kinds(app) == ["glossary_limit", "term_not_published"]
    assert "'Email'" in app.problems(kind="glossary_limit")[0]["message"]
    app.world.google.glossary_limits.terms = 3
    app.repair()
    assert (links(app), kinds(app)) == ({"a": {SECRET, REVENUE, EMAIL}}, [])


def test_googles_own_limits_are_kept_without_a_refused_call(deploy):
    theirs = [f"Category {n % 200}.Term {n}" for n in range(4999)]
    app = deploy(world(held={"a": [SECRET, REVENUE]}, google={"b": {"terms": theirs}}), linking())
    with app.counting() as calls:
        app.sync()

    assert links(app)["a"] == {"Confidential"}
    assert calls["glossary.write"] == 1
    reasons = sorted(each["message"].rpartition(": ")[2] for each in app.problems(kind="glossary_limit"))
    assert reasons == ["it holds 200 categories", "it holds 5,000 terms"]


def test_a_long_definition_is_cut_with_a_problem(deploy):
    app = synced(deploy, world(held={"a": [SECRET]}, terms={SECRET: {"definition": "é" * 600}}), linking())

    assert in_glossary(app)[SECRET]["description"] == "é" * 510 + "…"
    assert (holders(app), kinds(app)) == ({"a"}, ["glossary_limit"])
    edit_terms(app, {SECRET: {"definition": "And so on…"}})
    assert kinds(app) == []


@pytest.mark.parametrize(("call", "status"), [("glossary.read", 403), ("glossary.write", 403), ("glossary.write", 503)])
def test_a_failing_glossary_holds_up_no_other_value(deploy, call, status):
    app = deploy(world("a b", {"a": [SECRET]}), spreading(TERMS))
    app.fail({"call": call, "status": status})
    assert app.sync()["state"] != "failed"

    assert [governance(app.google(path(each))) for each in "ab"] == [{"terms": "Confidential"}] * 2
    assert kinds(app)[-1 if status == 503 else 0] == ("unavailable" if status == 503 else "refused")
    app.fail()
    app.run_for(60) if status == 503 else app.repair()
    assert (holders(app), kinds(app)) == ({"a", "b"}, [])


def test_the_terms_mapping_needs_no_glossary(deploy):
    held = {"a": [EMAIL, REVENUE], "b": [PHONE], "b.x": [REVENUE]}
    every_type = {"from": "terms", "to": f"{GOVERNANCE}>terms"}
    app = synced(deploy, world("a b c", held), config(every_type, propagation={}))

    written = [governance(app.google(path(each))) for each in "abc"]
    assert written == [{"terms": "Email;Revenue"}, {"terms": "Email;Phone"}, {"terms": "Email"}]
    assert governance(app.google(path("b"))["columns"]["x"]) == {"terms": "Revenue"}
    assert (links(app), in_glossary(app)) == ({}, {})
    assign(app, "a")
    assert [governance(app.google(path(each))) for each in "abc"] == [None, {"terms": "Phone"}, None]


def test_a_propagated_term_backfills_no_other_mapping(deploy):
    app = deploy(world("a b", {"a": []}), spreading(STATUS, TERMS))
    app.edit_asset(path("b"), {"status": "Accepted"}, announce=False)
    assign(app, "a", SECRET)
    app.repair()

    assert governance(app.google(path("b"))) == {"terms": "Confidential"}
