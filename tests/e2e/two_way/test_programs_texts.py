"""A program such as dbt writes descriptions too. Its text must not replace a steward's."""

import pytest

from tests.e2e.estates import CLASSIFICATION, DESCRIPTION, GOVERNANCE, ORDERS, estate
from tests.e2e.two_way.support import (
    BOTH,
    DBT,
    TO,
    as_table,
    both_sides,
    conflicts,
    directed,
    edit_as,
    edit_collibra,
    edit_google,
    rebuild,
    resolve,
    synced,
)

TOTAL = f"{ORDERS}>total"
HOUR = 3700


def described(deploy, collibra, google=None, direction=BOTH):
    sides = [{ORDERS: {}, TOTAL: {"description": text} if text else {}} for text in (collibra, google)]
    return synced(deploy, directed(direction, DESCRIPTION), *sides)


def reason(app):
    [conflict] = app.conflicts()
    return conflict["reason"]


@pytest.mark.parametrize("replace_it", [edit_collibra, edit_google])
def test_a_text_that_was_replaced_is_a_conflict_when_it_comes_back(deploy, replace_it):
    app = described(deploy, "dbt text", "dbt text")
    replace_it(app, TOTAL, description="by a person")

    edit_google(app, TOTAL, description="dbt  text\n")

    assert both_sides(app, TOTAL) == ("by a person", "dbt  text\n")
    assert "replaced before" in reason(app)


def test_the_first_replaced_text_is_known_after_many_and_under_another_direction(deploy):
    app = described(deploy, "text 0", "dbt text", TO)
    for number in range(1, 13):
        app.run_for(11)
        edit_collibra(app, TOTAL, description=f"text {number}")
    app.save(directed(BOTH, DESCRIPTION))

    for text in ("dbt text", "text 2"):
        edit_google(app, TOTAL, description=text)
        assert conflicts(app) == [(TOTAL, "text 12", "text 12", text)]
        resolve(app, app.conflicts()[0], "collibra")

    edit_google(app, TOTAL, description="text 1")
    assert both_sides(app, TOTAL) == ("text 1", "text 1")


def test_a_service_accounts_edit_is_a_conflict_and_a_persons_afterwards_is_not(deploy):
    app = synced(deploy, directed(BOTH), {ORDERS: {"description": "steward"}, TOTAL: {"classification": "steward"}})

    edit_as(app, DBT, TOTAL, classification="by a job")
    edit_as(app, "analyst@example.com", ORDERS, description="analyst")

    assert conflicts(app) == [(TOTAL, "steward", "steward", "by a job")]
    assert ("service account" in reason(app), both_sides(app, ORDERS)) == (True, ("analyst", "analyst"))


@pytest.mark.parametrize("first_to_look", ["hint", "repair", "sync"])
def test_the_author_is_known_to_whichever_sync_comes_first(deploy, first_to_look):
    app = described(deploy, "steward")
    app.restart(quiet_seconds=120)
    edit_as(app, DBT, TOTAL, description="dbt text")

    {"hint": lambda: app.hint(ORDERS), "repair": app.repair, "sync": app.sync}[first_to_look]()

    assert conflicts(app) == [(TOTAL, "steward", "steward", "dbt text")]


def test_the_author_is_not_forgotten_while_the_asset_is_hidden_or_google_cannot_be_read(deploy):
    app = synced(deploy, directed(BOTH), {ORDERS: {"classification": "steward"}, TOTAL: {"description": "steward"}})
    app.edit_asset(f"{TOTAL}(column)", {"hidden": True})
    app.fail({"call": "catalog.read", "status": 403})
    edit_as(app, DBT, TOTAL, description="dbt text")
    edit_as(app, DBT, ORDERS, classification="by a job")
    app.fail()
    app.hint(ORDERS)

    app.edit_asset(f"{TOTAL}(column)", {"hidden": None})
    app.hint(ORDERS)

    assert sorted(each[3] for each in conflicts(app)) == ["by a job", "dbt text"]


def test_a_persons_waiting_edit_is_not_blamed_on_a_program_that_comes_later(deploy):
    app = described(deploy, "steward")
    app.fail({"call": "collibra.write", "status": 403})
    edit_google(app, TOTAL, description="analyst")
    app.fail()

    edit_as(app, DBT, ORDERS, tier="gold")

    assert both_sides(app, TOTAL) == ("analyst", "analyst")


def test_a_new_text_within_an_hour_of_a_rebuild_is_a_conflict_though_we_synced_in_between(deploy):
    app = synced(deploy, directed(BOTH), {path: {"description": "steward"} for path in (ORDERS, TOTAL)})
    rebuild(app, ORDERS)
    app.run_for(3000)

    edit_google(app, TOTAL, description="dbt text")
    app.run_for(700)
    edit_google(app, ORDERS, description="analyst")

    assert conflicts(app) == [(TOTAL, "steward", "steward", "dbt text")]
    assert ("rebuilt" in reason(app), both_sides(app, ORDERS)) == (True, ("analyst", "analyst"))


def test_a_table_that_is_only_new_to_us_was_not_rebuilt(deploy):
    app = described(deploy, "steward")

    edit_google(app, TOTAL, description="analyst")

    assert both_sides(app, TOTAL) == ("analyst", "analyst")


@pytest.mark.parametrize("seen_without_it", [False, True])
@pytest.mark.parametrize("synced_in_between", [False, True])
def test_a_new_text_on_a_column_that_was_dropped_and_added_is_a_conflict(deploy, seen_without_it, synced_in_between):
    app = synced(deploy, directed(BOTH), {path: {"description": "steward"} for path in (ORDERS, TOTAL)})

    app.edit_google(ORDERS, {"columns": {"total": None, "other": {}}}, announce=seen_without_it)
    app.edit_google(ORDERS, {"columns": {"total": {} if seen_without_it else {"type": "NUMERIC"}}}, synced_in_between)
    edit_google(app, TOTAL, description="dbt text")
    edit_google(app, ORDERS, description="analyst")

    assert [each[2:] for each in conflicts(app)] == [("steward", "dbt text")]
    assert both_sides(app, ORDERS) == ("analyst", "analyst")


def test_a_program_fills_a_blank_and_keeps_it_current_until_a_person_writes(deploy):
    app = described(deploy, None)
    edit_as(app, DBT, TOTAL, description="one")
    edit_as(app, DBT, TOTAL, description="two")
    app.world.recreate(ORDERS, announce=False)
    edit_as(app, DBT, TOTAL, description="three")
    rebuild(app, ORDERS)
    edit_google(app, TOTAL, description="one")
    assert (both_sides(app, TOTAL), app.conflicts()) == (("one", "one"), [])

    app.run_for(HOUR)
    edit_google(app, TOTAL, description="analyst")
    edit_as(app, DBT, TOTAL, description="four")

    assert conflicts(app) == [(TOTAL, "analyst", "analyst", "four")]


def test_a_program_is_known_by_an_audit_entry_from_before_the_first_sync(deploy):
    app = deploy(estate({ORDERS: {}}, {ORDERS: {}}), directed(BOTH, DESCRIPTION))
    edit_as(app, DBT, ORDERS, description="one")
    app.sync()

    edit_as(app, DBT, ORDERS, description="two")

    assert both_sides(app, ORDERS) == ("two", "two")


def test_a_text_that_may_be_a_persons_is_not_left_to_the_program(deploy):
    app = described(deploy, None)
    app.restart(quiet_seconds=120)
    edit_as(app, DBT, ORDERS, tier="gold")
    edit_google(app, TOTAL, description="analyst")
    app.run_for(200)

    edit_as(app, DBT, TOTAL, description="dbt text")
    app.run_for(200)

    assert conflicts(app) == [(TOTAL, "analyst", "analyst", "dbt text")]


def test_a_text_that_a_steward_has_overruled_is_overwritten_from_then_on(deploy):
    app = described(deploy, "steward", "dbt text")
    resolve(app, app.conflicts()[0], "collibra")

    for night in range(3):
        app.run_for(HOUR)
        edit_collibra(app, TOTAL, description=f"steward {night}")
        if night:
            app.world.recreate(ORDERS, announce=night == 1)
        edit_as(app, DBT, TOTAL, description="dbt text")
        assert (both_sides(app, TOTAL), app.conflicts()) == ((f"steward {night}",) * 2, [])

    edit_as(app, DBT, TOTAL, description="another dbt text")
    assert len(app.conflicts()) == 1


def test_a_blank_that_a_steward_has_kept_stays_blank(deploy):
    app = synced(deploy, directed(BOTH, CLASSIFICATION), {ORDERS: {"classification": "old"}})
    app.world.patch({"google": {ORDERS: as_table(classification="by a job")}}, announce=False)
    edit_collibra(app, ORDERS, classification=None)
    resolve(app, app.conflicts()[0], "collibra")

    edit_as(app, DBT, ORDERS, classification="by a job")

    assert (both_sides(app, ORDERS, "classification"), app.conflicts()) == ((None, None), [])


def test_keeping_a_programs_text_lets_the_program_go_on(deploy):
    app = described(deploy, "steward")
    edit_as(app, DBT, TOTAL, description="one")
    resolve(app, app.conflicts()[0], "google")

    edit_as(app, DBT, TOTAL, description="two")

    assert (both_sides(app, TOTAL), app.conflicts()) == (("two", "two"), [])


def test_a_program_may_change_what_is_not_free_text(deploy):
    types = {"aspect_types": {GOVERNANCE: {"days": "int"}}, "collibra": {"attribute_types": {"Days": "numeric"}}}
    mapping = {"from": "attribute", "attribute": "Days", "to": f"{GOVERNANCE}>days"}
    app = deploy(estate({ORDERS: {}}, {ORDERS: {"attributes": {"Days": 30}}}, **types), directed(BOTH, mapping))
    app.sync()

    for days in (90, 30):
        edit_as(app, DBT, ORDERS, days=days)
        assert app.asset(ORDERS)["attributes"] == {"Days": days}


def test_an_audit_entry_that_comes_while_the_write_back_waits_still_counts(deploy):
    app = described(deploy, "steward")
    app.fail({"call": "collibra.write", "status": 503})
    app.world.pubsub.hold()
    edit_as(app, DBT, TOTAL, description="dbt text")
    app.sync()

    app.world.pubsub.release()
    app.settle()
    app.fail()
    app.repair()

    assert conflicts(app) == [(TOTAL, "steward", "steward", "dbt text")]


def test_what_a_person_typed_just_after_a_rebuild_is_not_left_to_a_service_account(deploy):
    app = described(deploy, None)
    edit_as(app, DBT, TOTAL, description="dbt text")
    rebuild(app, ORDERS)
    edit_google(app, TOTAL, description="analyst")
    app.run_for(HOUR)

    edit_as(app, DBT, TOTAL, description="dbt text")

    assert conflicts(app) == [(TOTAL, "analyst", "analyst", "dbt text")]
