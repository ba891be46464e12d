import pytest

from tests.e2e.estates import ORDERS
from tests.e2e.two_way.crashes import crashing, revive
from tests.e2e.two_way.support import (
    BOTH,
    TO,
    conflicts,
    directed,
    edit_both,
    edit_collibra,
    edit_google,
    in_collibra,
    in_google,
    rebuild,
    resolve,
    synced,
    writes_after_hints,
)

TOTAL, REFUNDS = f"{ORDERS}>total", "acme>sales>refunds"
OLD = {"description": "old", "classification": "old", "status": "Candidate"}
OPEN = [(ORDERS, "old", "steward", "analyst")]


@pytest.fixture
def app(deploy):
    """With a conflict over the description of ORDERS."""
    app = synced(deploy, directed(BOTH), {ORDERS: OLD, TOTAL: OLD, REFUNDS: OLD})
    edit_both(app, ORDERS, {"description": "<p><b>steward</b></p>"}, {"description": "analyst"})
    assert conflicts(app) == OPEN
    return app


def descriptions(app):
    return in_collibra(app, ORDERS).get("description"), in_google(app, ORDERS).get("description")


def test_a_conflict_harms_neither_side_and_is_logged_once_with_all_three_values(app):
    assert writes_after_hints(app, ORDERS) == {}
    app.repair()

    [logged] = [each for each in app.changes(path=ORDERS) if each["cause"] == "conflict"]
    assert logged["details"] == {"agreed": "old", "collibra": "steward", "google": "analyst"}
    assert logged["target"] == app.conflicts()[0]["target"] == "bigquery.description"
    assert descriptions(app) == ("<p><b>steward</b></p>", "analyst")


def test_only_that_assets_two_way_values_halt_and_they_go_on_afterwards(app):
    new = {"description": "new", "classification": "new", "status": "Accepted"}

    edit_collibra(app, ORDERS, classification="new", status="Accepted")
    edit_collibra(app, TOTAL, **new)
    edit_google(app, REFUNDS, description="new")

    assert in_google(app, ORDERS) == {"description": "analyst", "classification": "old", "status": "Accepted"}
    assert (in_google(app, TOTAL), in_collibra(app, REFUNDS)["description"]) == (new, "new")
    resolve(app, app.conflicts()[0], "collibra")
    assert in_google(app, ORDERS)["classification"] == "new"


@pytest.mark.parametrize(
    ("keep", "afterwards"), [("collibra", ("<p><b>steward</b></p>", "steward")), ("google", ("analyst", "analyst"))]
)
def test_a_steward_keeps_one_side_and_the_trail_says_who(app, keep, afterwards):
    edit_google(app, ORDERS, classification="typed")
    assert in_collibra(app, ORDERS)["classification"] == "old"
    [conflict] = app.conflicts()

    assert resolve(app, conflict, keep).status_code == 200

    assert (descriptions(app), in_collibra(app, ORDERS)["classification"]) == (afterwards, "typed")
    assert (app.conflicts(), writes_after_hints(app, ORDERS)) == ([], {})
    [logged] = [each for each in app.changes(path=ORDERS) if "keep" in each.get("details", {})]
    assert (logged["details"]["keep"], logged["cause"], bool(logged["caller"])) == (keep, "resolution", True)
    assert resolve(app, conflict, keep).status_code == 404


@pytest.mark.parametrize("announce", [True, False])
def test_a_resolution_is_refused_if_either_side_has_changed_again(app, announce):
    for edit, keep in ((edit_collibra, "google"), (edit_google, "collibra")):
        [seen] = app.conflicts()
        edit(app, ORDERS, announce, description=f"against {keep}")
        assert resolve(app, seen, keep).status_code == 409

    assert descriptions(app) == ("against google", "against collibra")
    assert conflicts(app) == [(ORDERS, "old", "against google", "against collibra")]


def test_a_resolution_needs_a_side_and_waits_for_a_pause_to_end(app):
    [conflict] = app.conflicts()
    assert resolve(app, conflict, "both").status_code == 422
    app.api.post("/v1/pause")

    assert (resolve(app, conflict, "google").status_code, conflicts(app)) == (409, OPEN)


def test_a_resolution_that_is_recorded_is_carried_out_after_a_crash(app):
    with crashing(app, lambda _, *moment: moment == ("bigquery.write", "before")):
        resolve(app, app.conflicts()[0], "collibra")

    revive(app)

    assert (app.conflicts(), descriptions(app)[1]) == ([], "steward")


@pytest.mark.parametrize(("edit", "text"), [(edit_collibra, "analyst"), (edit_google, "steward")])
def test_a_conflict_ends_when_the_sides_come_to_agree(app, edit, text):
    edit(app, ORDERS, description=text)
    assert app.conflicts() == []

    edit_google(app, ORDERS, description="later")
    assert descriptions(app) == ("later", "later")


def test_a_conflict_outlasts_a_revert_a_failed_read_a_hidden_asset_and_a_rebuild(app):
    edit_google(app, ORDERS, description="old")
    assert conflicts(app) == [(ORDERS, "old", "steward", "old")]

    app.fail({"call": "bigquery.read", "status": 403})
    app.hint(ORDERS)
    assert resolve(app, app.conflicts()[0], "google").status_code == 409
    app.fail()
    asset = app.asset(ORDERS)
    app.edit_asset(ORDERS, None)
    assert len(app.conflicts()) == 1

    app.edit_asset(ORDERS, asset)
    rebuild(app, ORDERS)
    assert conflicts(app) == [(ORDERS, "old", "steward", None)]

    resolve(app, app.conflicts()[0], "google")
    assert (app.conflicts(), descriptions(app)) == ([], ("<p><b>steward</b></p>", "steward"))


def test_a_one_way_direction_settles_a_conflict(app):
    app.save(directed(TO))
    app.hint(ORDERS)

    assert (app.conflicts(), descriptions(app)[1]) == ([], "steward")


def test_of_two_conflicts_on_one_asset_each_keeps_its_own_side(app):
    edit_both(app, ORDERS, {"classification": "steward"}, {"classification": "analyst"})
    by_target = {each["target"].rpartition(">")[2]: each for each in app.conflicts()}

    resolve(app, by_target["classification"], "google")
    assert (conflicts(app), in_collibra(app, ORDERS)["classification"]) == (OPEN, "steward")

    resolve(app, by_target["bigquery.description"], "collibra")
    assert in_google(app, ORDERS) == {"description": "steward", "classification": "analyst", "status": "Candidate"}
    assert (app.conflicts(), in_collibra(app, ORDERS)["classification"]) == ([], "analyst")


def test_the_same_edit_on_both_sides_is_no_conflict_but_a_clearing_against_an_edit_is(deploy):
    app = synced(deploy, directed(BOTH), {ORDERS: OLD})

    edit_both(app, ORDERS, {"description": "<p>same</p>"}, {"description": "same"})
    assert app.conflicts() == []

    edit_both(app, ORDERS, {"classification": None}, {"classification": "typed"})
    assert conflicts(app) == [(ORDERS, "old", None, "typed")]
    resolve(app, app.conflicts()[0], "collibra")
    assert (app.conflicts(), in_google(app, ORDERS)) == ([], {"description": "same", "status": "Candidate"})


def test_values_that_differ_at_first_contact_conflict_even_while_the_asset_is_hidden(deploy):
    app = synced(deploy, directed(BOTH), {TOTAL: {"description": "steward"}}, {TOTAL: {"description": "analyst"}})
    assert conflicts(app) == [(TOTAL, None, "steward", "analyst")]

    app.edit_asset(f"{TOTAL}(column)", None)
    assert conflicts(app) == [(TOTAL, None, "steward", "analyst")]

    app.edit_google(ORDERS, {"columns": {"total": None, "other": {}}})
    assert app.conflicts() == []


def test_another_text_on_a_rebuilt_table_is_a_conflict_and_the_same_text_is_not(deploy):
    app = synced(deploy, directed(BOTH), {ORDERS: OLD, REFUNDS: OLD})

    rebuild(app, ORDERS, description="from dbt")
    rebuild(app, REFUNDS, description="old")
    app.run_for(3700)
    edit_google(app, REFUNDS, description="typed later")

    assert conflicts(app) == [(ORDERS, "old", "old", "from dbt")]
    assert [in_collibra(app, each)["description"] for each in (ORDERS, REFUNDS)] == ["old", "typed later"]
