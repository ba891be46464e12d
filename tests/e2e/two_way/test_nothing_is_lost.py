"""A write-back destroys no content, and takes nothing of ours for somebody's edit."""

import pytest

from tests.e2e.estates import CLASSIFICATION, DESCRIPTION, GOVERNANCE, ORDERS, STATUS, estate
from tests.e2e.two_way.support import (
    BOTH,
    FROM,
    TO,
    both_sides,
    conflicts,
    directed,
    edit_both,
    edit_collibra,
    edit_google,
    in_google,
    problem_kinds,
    rebuild,
    resolve,
    synced,
    writes_after_hints,
)

TOTAL = f"{ORDERS}>total"
LONG = "<p>" + "word " * 1100 + "end</p>"
LOSSES = [
    ('<p>A typo <img src="/rest/1/image.png"></p>', "an image"),
    ('<p>A typo, <a href="/asset/0194">see</a></p>', "the address of a link"),
    ('<p>A typo, <a href="mailto:team@example.com">ask</a></p>', "the address of a link"),
    ('<p><img src="/rest/1/image.png"></p>', "an image"),
    ("<p>A typo <s>once</s></p>", "struck-out text"),
    (LONG, "beyond Google's limit"),
]


@pytest.mark.parametrize("direction", [BOTH, FROM])
@pytest.mark.parametrize(("collibra", "afterwards"), [(None, None), ("Internal", "Internal")])
def test_what_another_mapping_wrote_is_never_written_back(deploy, direction, collibra, afterwards):
    wrong = [STATUS | {"to": target} for target in (CLASSIFICATION["to"], DESCRIPTION["to"])]
    held = {"status": "Candidate", "classification": collibra, "description": collibra}
    app = synced(deploy, directed(TO, *wrong), {ORDERS: {key: text for key, text in held.items() if text}})
    app.save(directed(direction, CLASSIFICATION, DESCRIPTION))

    app.repair()
    app.repair()

    is_sent = direction == BOTH
    assert both_sides(app, ORDERS, "classification") == (afterwards, afterwards if is_sent else "Candidate")
    assert both_sides(app, ORDERS) == (afterwards, (is_sent and afterwards) or "Candidate")
    assert (app.conflicts(), set(problem_kinds(app))) == ([], set() if is_sent else {"write_back_refused"})


def reimport_empty(app):
    app.edit_asset(ORDERS, {"id": "0194c1f2-7a55-7c1e-9d10-3b6f0a2c4e81", "attributes": None})


@pytest.mark.parametrize("name", ["classification", "description"])
@pytest.mark.parametrize("between", ["nothing", "a repair", "an outage", "a rebuild"])
def test_a_value_typed_in_google_fills_the_blank_of_a_reimported_asset(deploy, name, between):
    app = synced(deploy, directed(BOTH), {ORDERS: {}})
    edit_google(app, ORDERS, **{name: "typed"})

    if between == "a repair":
        app.edit_asset(ORDERS, None)
        app.repair()
    if between == "a rebuild":
        rebuild(app, ORDERS)
    if between == "an outage":
        app.fail({"call": "catalog.read", "status": 403})
    reimport_empty(app)
    app.fail()
    app.hint(ORDERS)

    assert both_sides(app, ORDERS, name) == ("typed", "typed")


def test_our_own_copy_does_not_fill_the_blank_of_a_reimported_asset(deploy):
    app = synced(deploy, directed(BOTH), {ORDERS: {"classification": "steward"}})

    reimport_empty(app)

    assert both_sides(app, ORDERS, "classification") == (None, None)


@pytest.mark.parametrize(("rich", "lost"), LOSSES, ids=range(len(LOSSES)))
def test_an_edit_that_would_lose_content_is_a_conflict_that_says_what(deploy, rich, lost):
    app = synced(deploy, directed(BOTH), {TOTAL: {"description": rich}})

    edit_google(app, TOTAL, description="No typo")

    [conflict] = app.conflicts()
    assert (lost in conflict["reason"], both_sides(app, TOTAL)) == (True, (rich, "No typo"))
    resolve(app, conflict, "google")
    assert (both_sides(app, TOTAL), app.conflicts()) == (("No typo", "No typo"), [])


def test_where_google_leads_such_an_edit_is_refused(deploy):
    columns = {f"{ORDERS}>c{number}": loss for number, loss in enumerate(LOSSES)}
    assets = {path: {"description": rich} for path, (rich, _) in columns.items()}
    app = synced(deploy, directed(FROM), assets, {path: {"description": "No typo"} for path in columns})

    refusals = {each["path"]: each["message"] for each in app.problems(kind="write_back_refused")}
    for path, (rich, lost) in columns.items():
        assert (lost in refusals[path], both_sides(app, path)) == (True, (rich, "No typo"))


def test_emphasis_and_the_layout_may_be_lost(deploy):
    rich = '<h1>A <b>typo</b></h1><ul><li><a href="https://wiki.example/o">wiki</a></li></ul>'
    app = synced(deploy, directed(BOTH), {ORDERS: {"description": rich}})

    edit_google(app, ORDERS, description="No typo")

    assert both_sides(app, ORDERS) == ("No typo", "No typo")


def test_a_stewards_consent_to_a_loss_outlasts_a_refused_write_but_not_new_content(deploy):
    image = '<p>Old <img src="a.png"></p>'
    app = synced(deploy, directed(BOTH), {path: {"description": image} for path in (ORDERS, TOTAL)})
    for path in (ORDERS, TOTAL):
        edit_google(app, path, description="New")
    app.fail({"call": "collibra.write", "status": 403})
    for conflict in app.conflicts():
        resolve(app, conflict, "google")
    edit_collibra(app, TOTAL, description=image + '<img src="b.png">')

    app.fail()
    app.repair()

    assert (both_sides(app, ORDERS), [each[0] for each in conflicts(app)]) == (("New", "New"), [TOTAL])


def with_choices(deploy, field, held):
    types = {"aspect_types": {GOVERNANCE: {"f": field}}, "collibra": {"attribute_types": {"F": "multi_value"}}}
    mapping = {"from": "attribute", "attribute": "F", "to": f"{GOVERNANCE}>f"}
    app = deploy(estate({ORDERS: {}}, {ORDERS: {"attributes": {"F": held}}}, **types), directed(BOTH, mapping))
    app.sync()
    return app


@pytest.mark.parametrize("held", [["a;b", "c"], ["a;b"]])
def test_values_that_hold_the_joiner_are_not_split_by_a_write_back(deploy, held):
    app = with_choices(deploy, "string", held)

    edit_google(app, ORDERS, f="a;b;d")

    assert (app.asset(ORDERS)["attributes"]["F"], "one value ends" in app.conflicts()[0]["reason"]) == (held, True)


def test_the_items_of_an_array_come_back_whole(deploy):
    app = with_choices(deploy, "array", ["a;b", "c"])

    edit_google(app, ORDERS, f=["a;b", "d"])

    assert app.asset(ORDERS)["attributes"]["F"] == ["a;b", "d"]


def test_whitespace_alone_is_no_conflict(deploy):
    rich, spaced = '<p>One row.  Per ride.<img src="a.png"></p>', "One row.  Per ride."
    app = synced(deploy, directed(BOTH), {ORDERS: {"description": rich}}, {ORDERS: {"description": spaced}})
    assert (app.conflicts(), writes_after_hints(app, ORDERS)) == ([], {})

    rebuild(app, ORDERS, description="One row.\nPer ride.\n")
    assert (app.conflicts(), both_sides(app, ORDERS)[0]) == ([], rich)

    edit_both(app, ORDERS, {"description": "steward"}, {"description": spaced})
    assert (app.conflicts(), both_sides(app, ORDERS)) == ([], ("steward", "steward"))


@pytest.mark.parametrize("by_hand", ["By hand", "No PII"])
def test_a_description_that_is_struck_out_whole_leaves_bigquery(deploy, by_hand):
    app = synced(deploy, directed(TO), {ORDERS: {"description": "No PII"}}, {ORDERS: {"description": by_hand}})

    edit_collibra(app, ORDERS, description="<p><s>No PII</s></p>")
    assert (in_google(app, ORDERS), writes_after_hints(app, ORDERS)) == ({}, {})

    app.save({})
    app.sync(retract=True)
    assert in_google(app, ORDERS) == {"description": by_hand}


@pytest.mark.parametrize("announce", [True, False])
def test_a_retraction_brings_back_a_text_that_was_typed_while_collibra_had_none(deploy, announce):
    app = synced(deploy, directed(TO), {ORDERS: {"description": "first"}})
    edit_collibra(app, ORDERS, description=None)
    edit_google(app, ORDERS, announce, description="typed")
    edit_collibra(app, ORDERS, description="second")

    app.save({})
    app.sync(retract=True)

    assert in_google(app, ORDERS) == {"description": "typed"}


def test_a_retraction_leaves_a_text_against_which_a_blank_was_kept(deploy):
    app = synced(deploy, directed(BOTH), {ORDERS: {"description": "first"}})
    edit_both(app, ORDERS, {"description": None}, {"description": "typed"})
    resolve(app, app.conflicts()[0], "collibra")

    app.save({})
    app.sync(retract=True)

    assert in_google(app, ORDERS) == {"description": "typed"}


def test_a_value_that_we_only_found_stays_when_its_two_way_asset_is_deleted(deploy):
    held = {ORDERS: {"classification": "typed"}}
    app = synced(deploy, directed(BOTH), held, held)

    app.edit_asset(ORDERS, None)
    app.repair()

    assert in_google(app, ORDERS) == {"classification": "typed"}


def test_a_clearing_while_the_asset_was_hidden_is_not_undone(deploy):
    app = synced(deploy, directed(BOTH), {ORDERS: {}})
    edit_google(app, ORDERS, classification="typed")
    app.edit_asset(ORDERS, {"hidden": True})
    app.repair()

    edit_collibra(app, ORDERS, classification=None, hidden=None)
    app.repair()

    assert both_sides(app, ORDERS, "classification") == (None, None)


@pytest.mark.parametrize("renamed", ["column", "table"])
@pytest.mark.parametrize("first", ["both", "google", "collibra", "a repair"])
def test_our_own_description_is_not_written_back_after_a_rename(deploy, renamed, first):
    app = synced(deploy, directed(BOTH, DESCRIPTION), {ORDERS: {}, TOTAL: {"description": "Wrong"}})
    edit_collibra(app, TOTAL, description=None)
    new = f"{ORDERS}>sum" if renamed == "column" else f"{ORDERS}2>total"
    assets = {f"BigQuery>{TOTAL}(column)": None, f"BigQuery>{new}(column)": app.asset(f"{TOTAL}(column)")}
    google = {ORDERS: {"columns": {"total": None, "sum": {"description": "Wrong"}}}}
    if renamed == "table":
        assets |= {f"BigQuery>{ORDERS}": None, f"BigQuery>{ORDERS}2": app.asset(ORDERS)}
        google = {ORDERS: None, f"{ORDERS}2": {"columns": {"total": {"description": "Wrong"}}}}
    patch = {"collibra": {"assets": assets}, "google": google}

    if first in patch:
        app.patch({first: patch.pop(first)})
    app.patch(patch, announce=first != "a repair")
    app.repair()

    assert both_sides(app, new) == (None, "Wrong")
