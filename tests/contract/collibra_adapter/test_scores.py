import random

import pytest

from catalog_sync.ports.errors import Unavailable
from catalog_sync.ports.pacing import current_lane
from catalog_sync.rules.model.collibra import TABLE_TYPE, Needs
from tests.contract.collibra_adapter.support import DATASET, ORDERS, PHYSICAL_TYPES, load, read, tables

EVERYTHING = Needs(scored_type_ids=PHYSICAL_TYPES)
NUMBERED = [f"t{n}" for n in range(1200)]


def scored(assets):
    return {name: {"score": float(n % 101)} for n, name in enumerate(assets)}


def read_in_batches(client, needs, names):
    found = {}
    for start in range(0, len(names), 20):
        found |= read(client, needs, *(f"{DATASET}>{name}" for name in names[start : start + 20]))
    return found


def test_zero_is_a_score_and_no_ratings_are_no_rating(collibra, client):
    load(collibra, assets=tables(["zero"], score=0.0, rating=0.0) | tables(["none"]))
    found = read_in_batches(client, EVERYTHING, ["zero", "none"])
    assert [(each.score, each.rating) for _, each in sorted(found.items())] == [(None, None), (0.0, 0.0)]


@pytest.mark.parametrize(
    ("names", "requests_a_table"),
    [(sorted(NUMBERED)[:100], 0.25), (NUMBERED[:200], 1.25), (random.Random(0).sample(NUMBERED, 100), 1.25)],
    ids=["by name", "by number", "scattered"],
)
def test_names_that_are_prefixes_of_each_other_stay_within_budget(collibra, client, gate, names, requests_a_table):
    load(collibra, assets=(assets := scored(tables(NUMBERED, columns=20))))
    found = read_in_batches(client, EVERYTHING, names)
    assert {name: each.score for name, each in found.items()} == {
        name: assets[name]["score"] for name in tables(names, columns=20)
    }
    assert gate.counts()["collibra.read"] <= requests_a_table * len(names)


@pytest.mark.parametrize("names", [sorted(NUMBERED)[::3], NUMBERED[:400]], ids=["by name", "by number"])
def test_scoring_only_tables_takes_a_quarter_of_a_request_each(collibra, client, gate, names):
    load(collibra, assets=tables(NUMBERED, columns=1, score=5.0))
    found = read_in_batches(client, Needs(scored_type_ids=frozenset([TABLE_TYPE])), names)
    assert {(each.type_id == TABLE_TYPE, each.score) for each in found.values()} == {(True, 5.0), (False, None)}
    assert gate.counts()["collibra.read"] <= 0.25 * len(names)


def test_a_table_crowded_out_by_longer_names_is_read_narrowly_not_by_paging(collibra, client):
    load(collibra, assets=tables([*NUMBERED, "t"], columns=2, score=5.0))
    exchanges = collibra.record()
    assert [each.score for each in read_in_batches(client, EVERYTHING, ["t"]).values()] == [5.0] * 3
    asked = [each.request.query["name"] for each in exchanges if each.request.method == "GET"]
    assert asked == [[f"{DATASET}>t"], [f"{DATASET}>t>"]]


def test_an_asset_that_rest_does_not_return_fails_the_read(collibra, client, gate):
    load(collibra, assets=tables(["orders"], columns=2, score=5.0))
    gate.after.append(lambda *_: collibra.patch({"collibra": {"assets": {f"{ORDERS}>c1(column)": None}}}))
    with pytest.raises(Unavailable, match=r"c1\(column\)"):
        read(client, EVERYTHING, ORDERS)


def test_parallel_reads_stay_in_the_callers_lane(collibra, client, clock):
    load(collibra, assets={f"BigQuery>p{n}>d>t": {} for n in range(3)})
    client.vocabulary()
    lanes, now = set(), clock.time
    clock.now = lambda: lanes.add(current_lane.get()) or now
    token = current_lane.set("bulk")
    read(client, EVERYTHING, *(f"BigQuery>p{n}>d>t" for n in range(3)))
    current_lane.reset(token)
    assert lanes == {"bulk"}
