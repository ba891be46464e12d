"""Where an asset's values go, and from where they come back. See docs/external-ids.md."""

import pytest

from catalog_sync.rules.assets.external_ids import KeyPattern, by_ordinal
from catalog_sync.rules.assets.linking import follow_reimports, follow_renames, with_halts
from catalog_sync.rules.model.directions import Direction
from tests.unit.samples import (
    BOTH,
    FROM_GOOGLE,
    NEITHER,
    ORDERS,
    TO_GOOGLE,
    asset,
    assets_by_table,
    configuration,
    conflict,
    external_id,
)
from tests.unit.snapshots import Table

COPY = "acme>mart>copy"
TABLE = asset(ORDERS)
COLUMN = asset(f"{ORDERS}>id")


def feeding(links, assets=(TABLE,), first_synced=None, **keys):
    return assets_by_table(configuration("note", **keys), assets, links, [ORDERS, COPY], first_synced)


def test_a_tables_columns_follow_its_link_by_name():
    found = feeding([external_id(TABLE, COPY)], [TABLE, COLUMN, asset(f"{ORDERS}_old>total")])
    assert [each.column for each in found[COPY]] == ["", "id"]


@pytest.mark.parametrize("excluded", [ORDERS, COPY])
def test_both_ends_of_a_link_must_be_in_scope(excluded):
    assets = [TABLE]
    config = configuration("note", scope={"exclude": [excluded]})
    assert assets_by_table(config, assets, [external_id(TABLE, COPY)], [COPY]) == {COPY: []}


@pytest.mark.parametrize(("first_synced", "oldest"), [({ORDERS: 5}, ORDERS), ({ORDERS: 20}, COPY), ({}, COPY)])
def test_values_come_back_from_the_oldest_link_and_the_automatic_one_dates_from_the_first_sync(first_synced, oldest):
    found = feeding([external_id(TABLE, COPY, created=10)], first_synced=first_synced)
    assert [table for table, [source] in found.items() if source.is_oldest_link] == [oldest]


def test_the_direction_is_that_of_the_table_being_written():
    found = feeding([external_id(TABLE, COPY)], overrides=[("acme>mart", BOTH)])
    assert found[ORDERS][0].direction == TO_GOOGLE
    assert found[COPY][0].direction == BOTH


def test_a_links_direction_beats_the_configuration_and_a_columns_beats_its_tables():
    links = [external_id(COLUMN, COPY, "id", direction=NEITHER), external_id(TABLE, COPY, direction=FROM_GOOGLE)]
    found = feeding(links, [TABLE, COLUMN])
    assert [each.direction for each in found[COPY]] == [FROM_GOOGLE, NEITHER]


def test_a_conflict_halts_the_assets_other_links():
    found = feeding([external_id(TABLE, COPY, created=10)], [TABLE, COLUMN], {ORDERS: 5})
    halted = with_halts(found, [conflict("Ours", "Theirs")])
    assert [each.halted for each in halted[COPY]] == [True, False]


def test_a_renamed_asset_keeps_its_links():
    renamed = asset("acme>sales>purchases", asset_id=TABLE.id)
    links = follow_renames(configuration("note"), [external_id(TABLE, COPY)], {TABLE.id: renamed})
    assert links == [external_id(renamed, COPY)]


def test_an_asset_imported_again_takes_over_the_links_only_if_the_old_one_is_gone():
    link = external_id(TABLE, COPY)
    successor = asset(ORDERS, asset_id="new")
    assert follow_reimports([link], [], [successor]) == [external_id(successor, COPY)]
    assert follow_reimports([link], [TABLE.id], [successor]) == [link]


def test_a_link_is_the_same_however_its_column_is_spelled():
    assert external_id(COLUMN, COPY, "Address>City").id == external_id(COLUMN, COPY, "address.city").id
    assert external_id(COLUMN, COPY, "city").id != external_id(COLUMN, COPY, "address.city").id


def test_syncing_links_each_asset_that_google_has_as_a_recycled_key():
    orders = Table("note", columns=["id", "dropped"])
    orders.drop_column("dropped")
    orders.sync()
    assert orders.automatic_ids() == {ORDERS: "RECYCLED_KEY", f"{ORDERS}>id": "RECYCLED_KEY"}


def test_directions_and_key_patterns_have_their_documented_numbers():
    assert by_ordinal(Direction) == {0: BOTH, 1: TO_GOOGLE, 2: FROM_GOOGLE, 99: NEITHER}
    keys = ["LOCAL", "RECYCLED", "NATURAL", "MIRROR", "AGGREGATE", "CALLERS", "STABLE"]
    assert by_ordinal(KeyPattern) == {number: f"{key}_KEY" for number, key in enumerate(keys)} | {99: "OTHER"}
