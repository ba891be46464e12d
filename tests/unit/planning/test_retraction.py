"""A retraction puts back what was there before our first write. See docs/syncing.md."""

import pytest

from tests.unit.samples import BOTH, mapping
from tests.unit.snapshots import Table


@pytest.fixture
def orders():
    orders = Table("description", "note")
    orders.person_types(description="By hand")
    orders.steward_sets(description="Orders", note="Daily")
    orders.sync()
    return orders


def retract_everything(table):
    table.configure()
    return table.sync(retract=True)


def test_deleting_a_mapping_removes_nothing_until_a_retraction(orders):
    orders.configure("description")
    assert orders.sync().is_quiet
    assert orders.sync(retract=True).to_google == {"note": None}


def test_narrowing_the_scope_removes_nothing_until_a_retraction(orders):
    orders.configure("description", "note", scope={"exclude": ["acme>sales"]})
    assert orders.sync().is_quiet
    assert orders.sync(retract=True).to_google == {"description": "By hand", "note": None}


def test_the_original_outlasts_our_later_writes(orders):
    orders.steward_sets(description="Paid orders")
    orders.sync()
    assert retract_everything(orders).to_google["description"] == "By hand"


def test_a_value_edited_since_our_write_stays(orders):
    orders.person_types(description="Edited", note="Edited")
    assert retract_everything(orders).writes_nothing


def test_a_text_typed_after_collibra_was_cleared_is_what_returns(orders):
    orders.steward_sets(description=None)
    orders.sync()
    orders.person_types(description="Typed later")
    orders.steward_sets(description="New")
    orders.sync()
    assert retract_everything(orders).to_google["description"] == "Typed later"


def test_a_rebuilt_table_gets_back_its_own_text_and_not_the_old_tables(orders):
    orders.rebuild()
    orders.dbt_writes("From dbt")
    orders.sync()
    assert retract_everything(orders).to_google["description"] == "From dbt"


def test_a_value_that_was_written_back_stays_on_both_sides():
    orders = Table("note", direction=BOTH)
    orders.person_types(note="Typed")
    assert orders.sync().to_collibra == {"note": ["Typed"]}
    assert retract_everything(orders).writes_nothing


def test_a_value_of_a_missing_asset_is_not_retracted_while_it_is_mapped(orders):
    orders.hide_asset()
    assert orders.sync(retract=True).writes_nothing


def test_a_suspended_mappings_value_is_not_retracted(orders):
    orders.configure("description", mapping("note") | {"attribute": "Renamed"})
    assert orders.sync(retract=True).writes_nothing


def test_a_retracted_table_is_forgotten_only_once_nothing_of_ours_is_left(orders):
    orders.configure()
    orders.sync(retract=True, unread=["catalog"])
    assert orders.is_remembered
    assert orders.sync(retract=True).to_google == {"note": None}
    assert not orders.is_remembered
