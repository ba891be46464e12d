"""A program's text is a conflict and not a write-back. See docs/external-ids.md."""

import pytest

from tests.unit.samples import BOTH, DAY, DBT, FROM_GOOGLE, mapping
from tests.unit.snapshots import Table

NOTE_AS_DESCRIPTION = mapping("note", "description")


@pytest.fixture
def orders():
    orders = Table(NOTE_AS_DESCRIPTION, columns=["id"], direction=BOTH)
    orders.steward_sets("id", note="Steward's")
    orders.sync()
    return orders


def unsigned_edit(table, text):
    """No audit entry says who made it."""
    table.edit_in_google("id", {"description": text})


def is_conflict(outcome):
    return outcome.writes_nothing and list(outcome.conflicts) == ["description@id"]


def test_without_an_audit_entry_the_author_counts_as_a_person(orders):
    unsigned_edit(orders, "New")
    assert orders.sync().to_collibra == {"note@id": ["New"]}


def test_a_service_accounts_edit_is_a_conflict(orders):
    orders.dbt_writes("dbt text", "id")
    outcome = orders.sync()
    assert is_conflict(outcome)
    assert "service account" in outcome.conflicts["description@id"]


def test_a_persons_edit_is_a_conflict_if_a_service_account_edited_the_table_too(orders):
    orders.person_types("id", description="Typed")
    orders.edit_in_google("", {}, DBT)
    assert is_conflict(orders.sync())


@pytest.mark.parametrize("returning", ["dbt text", "dbt  text\n"])
def test_a_text_that_a_steward_replaced_is_a_conflict_when_it_comes_back(orders, returning):
    unsigned_edit(orders, "dbt text")
    orders.sync()
    orders.steward_sets("id", note="Better")
    orders.sync()
    unsigned_edit(orders, returning)
    assert is_conflict(orders.sync())


def test_a_text_that_a_write_back_replaced_is_a_conflict_when_it_comes_back(orders):
    orders.person_types("id", description="Typed")
    orders.sync()
    unsigned_edit(orders, "Steward's")
    assert is_conflict(orders.sync())


@pytest.mark.parametrize(("text", "remembered"), [("Steward's", True), ("v1", False), ("v2", True), ("v11", True)])
def test_the_first_and_the_last_ten_replaced_texts_are_remembered(orders, text, remembered):
    for version in range(1, 13):
        orders.steward_sets("id", note=f"v{version}")
        orders.sync()
    unsigned_edit(orders, text)
    assert is_conflict(orders.sync()) == remembered


def test_a_differing_text_on_a_rebuilt_table_is_a_conflict_however_late_we_look(orders):
    orders.rebuild()
    unsigned_edit(orders, "dbt text")
    orders.wait(DAY)
    assert is_conflict(orders.sync())


def retype_column(table):
    table.drop_column("id")
    table.add_column("id", "INTEGER")


def drop_and_add_column(table):
    table.drop_column("id")
    table.sync()
    table.add_column("id")


@pytest.mark.parametrize("recreate", [Table.rebuild, retype_column, drop_and_add_column])
@pytest.mark.parametrize(("minutes", "conflicts"), [(59, True), (61, False)])
def test_a_text_is_a_programs_for_an_hour_after_its_place_was_created_anew(orders, recreate, minutes, conflicts):
    recreate(orders)
    assert orders.sync().to_google == {"description@id": "Steward's"}
    orders.wait(minutes * 60)
    unsigned_edit(orders, "New")
    assert is_conflict(orders.sync()) == conflicts
    assert orders.in_collibra("note", "id") == ("Steward's" if conflicts else "New")


def test_a_programs_text_is_still_one_after_waiting_for_its_hidden_asset(orders):
    hidden = orders.hide_asset("id")
    orders.dbt_writes("dbt text", "id")
    orders.sync()
    orders.wait(DAY)
    orders.assets["id"] = hidden
    assert is_conflict(orders.sync())


def test_a_program_fills_a_blank_and_updates_its_own_text_until_a_steward_edits_it(orders):
    for text in ["First", "Second", "First"]:
        orders.dbt_writes(text)
        assert orders.sync().to_collibra == {"note": [text]}
    orders.steward_sets(note="Steward's")
    orders.sync()
    orders.dbt_writes("Third")
    assert list(orders.sync().conflicts) == ["description"]


def test_a_text_that_a_steward_has_overruled_is_overwritten_every_night(orders):
    orders.dbt_writes("dbt text", "id")
    orders.sync()
    orders.keep("collibra")
    for recreate in [Table.sync, Table.rebuild, retype_column, drop_and_add_column]:
        orders.wait(DAY)
        recreate(orders)
        orders.dbt_writes("dbt text", "id")
        outcome = orders.sync()
        assert outcome.to_google == {"description@id": "Steward's"}
        assert outcome.conflicts == {}
    orders.dbt_writes("Another text", "id")
    assert is_conflict(orders.sync())


def test_a_steward_may_keep_a_programs_text(orders):
    orders.dbt_writes("dbt text", "id")
    orders.sync()
    assert orders.keep("google").to_collibra == {"note@id": ["dbt text"]}
    assert orders.sync().is_quiet


def test_a_value_that_is_not_free_text_may_come_back_and_be_set_by_a_program():
    orders = Table("security", direction=BOTH)
    for value in ["Public", "Secret"]:
        orders.steward_sets(security=value)
        orders.sync()
    orders.edit_in_google("", {"security": "Public"}, DBT)
    assert orders.sync().to_collibra == {"security": ["Public"]}


def test_where_google_leads_a_programs_text_is_written_back(orders):
    orders.configure(NOTE_AS_DESCRIPTION, direction=FROM_GOOGLE)
    orders.dbt_writes("dbt text", "id")
    assert orders.sync().to_collibra == {"note@id": ["dbt text"]}
