"""`to: bigquery.label>KEY`. See docs/configuration.md."""

import json
import random

import pytest

from catalog_sandbox.gcp.bigquery.labels import patch_fault
from catalog_sync.rules.config.permissions import on_data_projects
from catalog_sync.rules.config.read_config import read_config
from tests.unit.samples import BOTH, FROM_GOOGLE, NEITHER, bound, configuration, mapping
from tests.unit.snapshots import Table

TIER = "bigquery.label>tier"
NOTE = mapping("note", TIER)


def theirs(count):
    return {f"k{number}": "v" for number in range(count)}


def reading(to):
    return read_config(json.dumps({"systems": ["BigQuery"], "mappings": [{"from": "status", "to": to}]}))


def label_for(value, source="note"):
    orders = Table(mapping(source, TIER))
    orders.steward_sets(**{source: value})
    assert orders.sync().problems == []
    assert orders.sync().is_quiet
    return orders.labels.get("tier")


@pytest.mark.parametrize(
    ("source", "value", "label"),
    [
        ("note", "Highly Confidential", "highly_confidential"),
        ("note", "R&D / EU-1 (new)", "r_d_eu-1_new_"),
        ("note", "a__b", "a__b"),
        ("note", "Größe 注文", "größe_注文"),
        ("note", "Cafe\N{COMBINING ACUTE ACCENT}", "café"),
        ("note", "x" * 100, "x" * 63),
        ("note", "É" * 100, "é" * 63),
        ("note", "注" * 100, "注" * 42),
        ("note", "😀 \ud83d", "_"),
        ("note", "  ", None),
        ("regions", ["EU", "US; East"], "eu_us_east"),
        ("rows", 2.5, "2_5"),
        ("description", "<p>One <b>row</b> <s>each</s></p>", "one_row"),
    ],
)
def test_a_value_is_made_into_one_that_a_label_can_hold(source, value, label):
    assert label_for(value, source) == label


def test_bigquery_accepts_the_label_of_any_text():
    chance = random.Random(1)
    for _ in range(200):
        highest = chance.choice([0x7F, 0x600, 0x3400, 0x20000])
        text = "a" + "".join(chr(chance.randrange(highest)) for _ in range(chance.randrange(90)))
        label = label_for(text)
        assert label
        assert patch_fault({}, {"tier": label}) is None


@pytest.mark.parametrize("key", ["", "Tier", "1st", "_a", "-a", "a b", "a.b", "a@b", "a>b", "a\n", "k" * 64, "注" * 43])
def test_a_key_that_bigquery_would_refuse_is_a_mistake(key):
    [mistake] = reading(f"bigquery.label>{key}").mistakes
    assert mistake.key == "mappings[0].to"
    assert "label's key" in mistake.message


@pytest.mark.parametrize("key", ["a", "cost-center_2", "größe", "注文", "k" * 63])
def test_the_keyword_may_be_in_any_letter_case_and_the_key_in_any_script(key):
    assert reading(f"BigQuery.Label>{key}").config.mappings[0].to == f"bigquery.label>{key}"


def test_a_mapping_for_columns_alone_is_a_mistake():
    _, [mistake] = bound(NOTE | {"asset_type": "Column"})
    assert mistake.key == "mappings[0].asset_type"
    assert "only columns" in mistake.message


def test_columns_are_not_its_targets_and_cost_no_reads_of_scores():
    orders = Table(NOTE, mapping("articulation_score", "bigquery.label>score"), columns=["id"])
    orders.steward_sets("id", note="Gold", score=5.0)
    assert orders.sync().is_quiet
    assert orders.assets[""].type_id in orders.config.needs.scored_type_ids
    assert orders.assets["id"].type_id not in orders.config.needs.scored_type_ids


def test_an_edit_in_google_is_overwritten_and_never_written_back():
    orders = Table(NOTE, direction=BOTH)
    orders.labels["tier"] = "typed"
    assert orders.sync().is_quiet
    orders.steward_sets(note="Gold")
    orders.sync()
    orders.labels["tier"] = "edited"
    outcome = orders.sync()
    assert (outcome.to_collibra, outcome.conflicts, orders.labels) == ({}, {}, {"tier": "gold"})


def test_it_does_not_take_the_write_back_from_a_later_mapping_of_its_attribute():
    orders = Table(NOTE, "note", direction=BOTH)
    orders.person_types(note="Gold")
    orders.sync()
    orders.sync()
    assert (orders.in_collibra("note"), orders.labels) == ("Gold", {"tier": "gold"})


@pytest.mark.parametrize("direction", [FROM_GOOGLE, NEITHER])
@pytest.mark.parametrize("note", ["Gold", None])
def test_nothing_is_exchanged_where_the_direction_does_not_send(direction, note):
    orders = Table(NOTE, direction=direction)
    orders.steward_sets(note=note)
    orders.labels["tier"] = "typed"
    assert orders.sync().is_quiet


@pytest.mark.parametrize("before", [{}, {"tier": ""}, {"tier": "old"}])
@pytest.mark.parametrize("is_cleared", [False, True])
def test_a_retraction_puts_back_what_was_there(before, is_cleared):
    orders = Table(NOTE)
    orders.labels = dict(before)
    orders.steward_sets(note="Gold")
    orders.sync(crash="after writing")
    if is_cleared:
        orders.steward_sets(note=None)
        orders.sync()
        assert orders.labels == {}
    orders.configure("security")
    orders.sync(retract=True)
    assert orders.labels == before


def test_new_labels_fill_the_free_places_and_the_rest_are_a_problem():
    orders = Table(NOTE, mapping("security", "bigquery.label>zone"), "description")
    orders.labels = theirs(63)
    orders.steward_sets(note="Gold", security="Red", description="Orders")
    outcome = orders.sync()
    assert outcome.to_google == {"description": "Orders", "label>tier": "gold"}
    assert outcome.problems == ["label_limit"]

    orders.steward_sets(note="Silver")
    assert orders.sync().to_google == {"label>tier": "silver"}

    orders.steward_sets(note=None)
    outcome = orders.sync()
    assert (outcome.to_google, outcome.problems) == ({"label>tier": None, "label>zone": "red"}, [])


def test_it_needs_the_rights_that_descriptions_need():
    assert on_data_projects(configuration(NOTE)) == on_data_projects(configuration("description"))
    assert "bigquery.datasets.update" not in on_data_projects(configuration(NOTE | {"asset_type": "Table"}))
