"""After a crash, a write counts as agreed only if its destination holds it."""

import pytest

from catalog_sync.rules.planning.intents import next_patch_at
from tests.unit.samples import BOTH
from tests.unit.snapshots import Table


@pytest.fixture
def orders():
    orders = Table("note", direction=BOTH)
    orders.steward_sets(note="Agreed")
    orders.sync()
    return orders


@pytest.mark.parametrize("edit", [Table.steward_sets, Table.person_types])
def test_a_write_that_never_went_out_is_made_again(orders, edit):
    edit(orders, note="New")
    orders.sync(crash="before writing")
    orders.sync()
    assert orders.in_collibra("note") == orders.in_google("note") == "New"


@pytest.mark.parametrize("edit", [Table.steward_sets, Table.person_types])
def test_a_write_that_went_out_is_not_taken_for_somebodys_edit(orders, edit):
    edit(orders, note="New")
    orders.sync(crash="after writing")
    edit(orders, note="Newer")
    assert orders.sync().conflicts == {}
    assert orders.in_collibra("note") == orders.in_google("note") == "Newer"


def test_an_edit_of_the_destination_between_the_crash_and_the_retry_is_a_conflict(orders):
    orders.steward_sets(note="New")
    orders.sync(crash="after writing")
    orders.person_types(note="Typed")
    assert list(orders.sync().conflicts) == ["note"]


def test_a_write_stays_in_doubt_until_its_destination_is_read():
    orders = Table("note")
    orders.steward_sets(note="Daily")
    orders.sync(crash="after writing")
    orders.steward_sets(note=None)
    assert orders.sync(unread=["catalog"]).writes_nothing
    assert orders.sync().to_google == {"note": None}


@pytest.mark.parametrize(("crash", "must_wait"), [("after writing", True), ("before writing", False)])
def test_a_third_bigquery_update_waits_ten_seconds_if_two_went_out(crash, must_wait):
    orders = Table("description")
    began = orders.now
    for text in ["One", "Two"]:
        assert next_patch_at(orders.table_state) <= orders.now
        orders.steward_sets(description=text)
        orders.sync(crash=crash)
    assert (next_patch_at(orders.table_state) >= began + 10) == must_wait
