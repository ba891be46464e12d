"""What becomes of a table's values when its assets leave. See docs/syncing.md."""

import pytest

from tests.unit.samples import FROM_GOOGLE, ORDERS, asset, external_id
from tests.unit.snapshots import Table


@pytest.fixture
def orders():
    orders = Table("description", "note")
    orders.steward_sets(description="Orders", note="Daily")
    orders.sync()
    return orders


def test_a_missing_assets_fields_stay_until_it_is_confirmed_gone(orders):
    orders.hide_asset()
    for _ in range(2):
        outcome = orders.sync()
        assert outcome.writes_nothing
        assert outcome.problems == ["asset_missing"]
    assert orders.sync(purge=True).to_google == {"note": None}


def test_a_table_that_was_ever_synced_is_remembered_after_its_assets_are_gone():
    orders = Table("note")
    orders.sync()
    orders.hide_asset()
    orders.sync(purge=True)
    assert orders.is_remembered


def test_a_renamed_assets_fields_leave_the_old_path_at_once(orders):
    orders.rename_asset("acme>sales>purchases")
    assert orders.assets_now().moved == {"acme>sales>purchases"}
    outcome = orders.sync()
    assert outcome.to_google == {"note": None}
    assert outcome.problems == []


def test_nothing_leaves_with_an_asset_where_nothing_flows_out(orders):
    orders.configure("description", "note", direction=FROM_GOOGLE)
    orders.rename_asset("acme>sales>purchases")
    assert orders.sync().writes_nothing


def test_an_asset_imported_again_takes_the_old_ones_place(orders):
    orders.import_again_empty()
    orders.steward_sets(description="Orders", note="Daily")
    assert orders.sync().is_quiet


def test_changing_systems_removes_nothing_before_a_retraction(orders):
    orders.configure("description", "note", systems=["Warehouse"])
    assert orders.sync(purge=True).is_quiet
    assert orders.sync(retract=True).to_google == {"description": None, "note": None}


def test_deleting_an_external_id_removes_its_fields_and_leaves_the_description():
    copy = Table("description", "note", path="acme>mart>copy")
    copy.assets[""] = asset(ORDERS)
    copy.external_ids = [external_id(asset(ORDERS), copy.path)]
    copy.steward_sets(description="Orders", note="Daily")
    assert copy.sync().to_google == {"description": "Orders", "note": "Daily"}
    copy.external_ids = []
    assert copy.sync().to_google == {"note": None}
