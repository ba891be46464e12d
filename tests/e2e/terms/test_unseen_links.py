"""Term links that Google hides, will not list, or does not announce."""

import pytest
from grpc import StatusCode

from tests.e2e.estates import GLOSSARY, config
from tests.e2e.terms.support import (
    EMAIL,
    SECRET,
    explained,
    holders,
    in_glossary,
    kinds,
    linking,
    path,
    synced,
    world,
)

SPELLINGS = ["*", "***redacted***", "projects/*/locations/*/entryGroups/*/entries/*"]
THEIRS = "rival>hr>staff"
IN_EU = "acme>paris>clients"
EU = {"acme>paris": {"location": "EU"}}


def link_by_hand(app, name, *terms):
    app.edit_google(path(name), {"terms": list(terms)})


def hide(app, project, permission, spelling):
    app.world.google.denied.add((project, permission))
    app.world.google.catalog_switches.redacted_name = spelling


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_link_from_a_table_that_we_cannot_see_is_foreign_and_keeps_its_term(deploy, spelling):
    app = synced(deploy, world("a b", {"a": [SECRET, EMAIL]}, google={THEIRS: {}}))
    link_by_hand(app, THEIRS, SECRET)
    hide(app, "rival", "bigquery.tables.get", spelling)
    assert app.repair()["state"] == "succeeded"
    assert app.plan() == []
    assert kinds(app) == []
    app.save(config())
    assert app.sync(retract=True)["state"] == "succeeded"
    assert holders(app) == {THEIRS}
    assert set(in_glossary(app)) == {SECRET}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_link_to_a_term_that_we_cannot_see_is_left_alone(deploy, spelling):
    estate = world("a b", {"a": [SECRET]}, google={"a": {"terms": ["Their.Word"]}})
    app = deploy(estate | {"glossaries": ["rival.global.words", GLOSSARY]}, linking(propagation={}))
    hide(app, "rival", "dataplex.glossaryTerms.get", spelling)
    app.hint(path("a"))
    assert holders(app) == {"a", "b"}
    assert set(explained(app, "a")) == {SECRET}
    assert kinds(app) == []
    app.save(config())
    assert app.sync(retract=True)["state"] == "succeeded"
    assert holders(app) == set()
    assert holders(app, "Their.Word") == {"a"}


def test_a_hand_made_origin_stays_while_it_or_its_term_is_hidden_and_a_visible_one_can_leave(deploy):
    estate = world([(THEIRS, "b"), ("c", "d")], google={THEIRS: {"terms": [SECRET]}, "c": {"terms": [SECRET]}})
    app = synced(deploy, estate, linking(propagation={}, scope={"include": ["acme"]}))
    hide(app, "acme", "dataplex.glossaryTerms.get", "*")
    app.hint(path("c"))
    assert holders(app) == {THEIRS, "b", "c", "d"}
    assert "dataplex.glossaryTerms.get" in app.problems()[0]["message"]

    app.world.google.denied.clear()
    hide(app, "rival", "bigquery.tables.get", "*")
    link_by_hand(app, "c")
    app.repair()
    assert holders(app) == {THEIRS, "b"}
    assert [(each["kind"], each["path"]) for each in app.problems()] == [("refused", THEIRS)]


@pytest.mark.parametrize("is_logged", [False, True])
def test_a_hand_made_link_is_found_by_a_hint_or_the_repair(deploy, is_logged):
    app = synced(deploy, world("a b, c d"))
    app.world.google.catalog_switches.logs_links_as_entry_updates = is_logged
    logged = app.world.google.patch({"google": {path("a"): {"terms": [SECRET]}}})
    assert len(logged) == is_logged
    link_by_hand(app, "c", SECRET)
    assert holders(app) == {"a", "c"}
    app.hint(path("a"))
    assert holders(app) == {"a", "b", "c"}
    app.repair()
    assert holders(app) == {"a", "b", "c", "d"}


@pytest.mark.parametrize(("glossary", "lookups"), [("acme.us.collibra", 1), (GLOSSARY, 3)])
def test_links_are_looked_up_in_a_glossarys_region_or_else_in_every_location_and_global(deploy, glossary, lookups):
    app = synced(deploy, world(held={"a": [SECRET]}) | {"glossaries": [glossary]}, config(glossary=glossary))
    app.world.google.catalog_switches.refuses_lookups_outside_region = True
    with app.counting() as calls:
        app.repair()
    assert calls["link.read"] == lookups
    assert kinds(app) == []


def test_a_link_from_a_global_entry_keeps_its_term(deploy):
    entry = "projects/acme/locations/global/entryGroups/reports/entries/sales"
    app = synced(deploy, world(held={"a": [SECRET]}), linking())
    app.edit_google(entry, {"terms": [SECRET]})
    app.save(config())
    app.sync(retract=True)
    assert holders(app) == {entry}


@pytest.mark.parametrize("status", [StatusCode.INVALID_ARGUMENT, StatusCode.NOT_FOUND])
def test_a_location_that_refuses_is_unknown_and_the_others_go_on(deploy, status):
    estate = world([(IN_EU, "b"), ("c", "d"), ("e", "f")], google={"c": {"terms": [SECRET]}})
    estate["google"] |= EU | {IN_EU: {"terms": [SECRET]}}
    app = synced(deploy, estate)
    refusing = app.world.google.catalog_switches.refused_link_locations
    refusing["eu"] = status
    link_by_hand(app, "c")
    link_by_hand(app, "e", SECRET)
    repair = app.repair()
    assert holders(app) == {IN_EU, "b", "e", "f"}
    assert repair["state"] == "succeeded"
    assert "in eu could not be listed" in repair["message"]
    (problem,) = app.problems()
    assert "location eu are unknown" in problem["message"]
    refusing.clear()
    app.repair()
    assert kinds(app) == []


def test_a_retraction_deletes_no_term_while_a_location_refuses(deploy):
    app = synced(deploy, world(held={"a": [SECRET, EMAIL]}, google=EU | {IN_EU: {}}), linking())
    link_by_hand(app, IN_EU, SECRET)
    refusing = app.world.google.catalog_switches.refused_link_locations
    refusing["eu"] = StatusCode.PERMISSION_DENIED
    app.save(config())
    run = app.sync(retract=True)
    assert run["state"] == "partial"
    assert "Our terms stay" in run["message"]
    assert holders(app) == {IN_EU}
    assert set(in_glossary(app)) == {SECRET, EMAIL}
    assert kinds(app) == ["refused"]
    refusing.clear()
    assert app.sync(retract=True)["state"] == "succeeded"
    assert set(in_glossary(app)) == {SECRET}
    assert kinds(app) == []
