"""A run is held where what is missing would cost one term too much."""

import pytest

from tests.e2e.estates import GOVERNANCE, config, governance
from tests.e2e.estates import TERMS as TERMS_FIELD
from tests.e2e.terms.support import (
    EMAIL,
    PHONE,
    REVENUE,
    SECRET,
    WORK_EMAIL,
    asset_name,
    assign,
    edit_assets,
    edit_term_and_hint,
    hide_domain,
    holders,
    kinds,
    linking,
    links,
    path,
    spreading,
    synced,
    world,
)

HIDDEN = {"hidden": True}


def fan(origin, count):
    return [(origin, f"{origin}_{n}") for n in range(count)]


def wide(columns, terms):
    """The table t, with that many columns that hold the terms."""
    names = [f"c{n}" for n in range(columns)]
    return world(held={f"t.{name}": terms for name in names}, google={"t": {"columns": {name: {} for name in names}}})


def test_a_hidden_glossary_domain_of_two_terms_holds_every_run_until_one_is_forced(deploy):
    app = synced(deploy, wide(11, [EMAIL, PHONE]), linking())
    before = links(app)
    hide_domain(app, "Personal Information")

    plan = app.sync(dry_run=True)
    assert (plan["state"], plan["counts"]["changed"]) == ("held", 0)
    assert f"11 of the 11 links of the term '{EMAIL}'" in plan["message"]
    assert [app.repair()["state"], app.sync(retract=True)["state"], app.repair()["state"]] == ["held"] * 3
    app.hint(path("t"))
    assert (links(app), set(kinds(app))) == (before, {"removal_held", "term_missing"})

    assert (app.sync(force=True)["state"], links(app), kinds(app)) == ("succeeded", {}, [])


@pytest.mark.parametrize("hidden", ["the origin", "the term", "its parent"])
def test_what_a_term_would_lose_downstream_counts_and_no_hint_removes_it(deploy, hidden):
    app = synced(deploy, world(fan("a", 11), {"a.x": [WORK_EMAIL]}))
    before = links(app)

    def set_hidden(value):
        if hidden == "the origin":
            edit_assets(app, {"a.x": {"hidden": value}})
        else:
            edit_term_and_hint(app, WORK_EMAIL if hidden == "the term" else EMAIL, {"hidden": value})

    set_hidden(True)
    assert [app.sync(dry_run=True)["state"], app.repair()["state"]] == ["held", "held"]
    app.hint(path("a"), path("a_0"))
    assert (app.repair()["state"], links(app)) == ("held", before)

    set_hidden(False)
    assert (app.repair()["state"], links(app), kinds(app)) == ("succeeded", before, [])


@pytest.mark.parametrize(("lost", "total", "state"), [(10, 10, "succeeded"), (12, 40, "succeeded"), (12, 39, "held")])
def test_a_term_is_held_only_above_ten_and_above_30_percent(deploy, lost, total, state):
    held = {"a": [SECRET], "b": [SECRET] if total > lost else []}
    app = synced(deploy, world(fan("a", lost - 1) + fan("b", total - lost - 1), held), spreading(TERMS_FIELD))
    edit_assets(app, {"a": HIDDEN})

    assert app.repair()["state"] == state
    assert len(holders(app)) == (total if state == "held" else total - lost)


def test_terms_values_count_without_a_glossary(deploy):
    app = synced(deploy, world(fan("a", 11), {"a.x": [SECRET]}), config(TERMS_FIELD, propagation={}))
    edit_assets(app, {"a.x": HIDDEN})

    assert "11 of the 11 `terms` values" in app.repair()["message"]
    assert governance(app.google(path("a_0"))) == {"terms": "Confidential"}
    app.sync(force=True)
    assert GOVERNANCE not in app.google(path("a_0")).get("aspects", {})


def test_what_another_origin_supplies_is_no_cost(deploy):
    app = synced(deploy, world([("other", "a"), *fan("a", 11)], {"a.x": [SECRET], "other": [SECRET]}))
    edit_assets(app, {"a.x": HIDDEN})

    assert (app.repair()["state"], len(holders(app))) == ("succeeded", 13)


def test_a_stewards_unassignment_is_never_held_and_other_domains_are_cleaned_up(deploy):
    estate = world(fan("a", 11) + fan("b", 11), {"a": [SECRET], "b": [EMAIL], "c": [REVENUE]})
    estate["collibra"]["assets"][f"BigQuery>{path('c')}"]["domain"] = "Other"
    app = synced(deploy, estate)
    edit_assets(app, {"a": HIDDEN, "c": HIDDEN})
    assign(app, "b", announce=False)

    assert app.repair()["state"] == "held"
    assert [len(holders(app, term)) for term in (SECRET, EMAIL, REVENUE)] == [12, 0, 0]


def test_an_asset_imported_again_keeps_the_link_of_a_missing_term(deploy):
    app = synced(deploy, world(held={"a.x": [PHONE]}), linking())
    edit_term_and_hint(app, PHONE, HIDDEN)

    app.edit_asset(asset_name("a.x"), None, announce=False)
    assign(app, "a.x", PHONE)

    assert (links(app), kinds(app)) == ({"a.x": {PHONE}}, ["term_missing"])
