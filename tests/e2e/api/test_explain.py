"""Why does this table have, or lack, this value?"""

import pytest

from tests.e2e.deployment import writes
from tests.e2e.estates import CLASSIFICATION, DESCRIPTION, GOVERNANCE, ORDERS, STATUS, config, estate

ASSET = {"status": "Accepted", "attributes": {"Description": "Orders", "Security Classification": "Internal"}}


def explain(deployment, path=ORDERS):
    """With the values by their target's last name."""
    with deployment.counting() as calls:
        found = deployment.get("/v1/explain", path=path)
    assert not writes(calls)
    values = {each["target"].rpartition(">")[2]: each for each in found["values"]}
    return found | {"values": values, "notes": " ".join(found["notes"])}


def sides(value):
    return value["collibra"], value["google"], value["ours"]


@pytest.fixture
def synced(deploy):
    world = estate({ORDERS: {"columns": {"Id": {}}}}, {ORDERS: ASSET, f"{ORDERS}>id(column)": ASSET})
    deployment = deploy(world, config(STATUS, DESCRIPTION))
    deployment.sync()
    return deployment


def test_a_synced_value_has_its_source_link_and_change(synced):
    found = explain(synced)
    assert sides(found["values"]["status"]) == ("Accepted", "Accepted", True)
    assert (found["values"]["status"]["reason"], found["notes"], found["columns"]) == ("Both sides agree.", "", ["Id"])
    assert [each["identifier"] for each in found["links"]] == [ORDERS]
    assert len(found["changes"]) == 4
    column = explain(synced, f"{ORDERS}>ID")
    assert [each["path"] for each in column["changes"]] == [f"{ORDERS}>Id"] * 2
    assert column["values"]["status"]["google"] == "Accepted"
    assert explain(synced, "acme>sales")["changes"] == []


def test_out_of_scope(synced):
    synced.save(config(STATUS, scope={"exclude": ["acme>sa*"]}))
    found = explain(synced)
    assert (found["in_scope"], found["scope_reason"]) == (False, "Excluded by 'acme>sa*'.")
    assert "out of scope" in found["values"]["status"]["reason"]


def test_never_synced(deploy):
    found = explain(deploy(estate({ORDERS: {}}, {ORDERS: ASSET}), config(STATUS)))
    assert "never synced" in found["notes"] and found["last_synchronized"] is None
    assert sides(found["values"]["status"]) == ("Accepted", None, False)
    assert found["values"]["status"]["reason"] == "The next sync writes it to Google."


def test_a_value_that_does_not_fit(deploy):
    unfit = CLASSIFICATION | {"to": f"{GOVERNANCE}>score"}
    deployment = deploy(estate({ORDERS: {}}, {ORDERS: ASSET}), config(unfit))
    before = explain(deployment)
    assert "does not fit" in before["values"]["score"]["reason"] and "Internal" in before["notes"]
    deployment.sync()
    after = explain(deployment)
    assert ([each["kind"] for each in after["problems"]], after["notes"]) == (["value_does_not_fit"], "")


@pytest.mark.parametrize("assets", [{ORDERS: {}}, {}], ids=["a blank asset", "no asset"])
def test_a_value_typed_by_hand(deploy, assets):
    typed = {"description": "Typed", "aspects": {GOVERNANCE: {"status": "Mine", "tier": "gold"}}}
    deployment = deploy(estate({ORDERS: typed}, assets), config(STATUS))
    deployment.sync()
    values = explain(deployment)["values"]
    assert {name: sides(each) for name, each in values.items()} == {
        "status": (None, "Mine", False),
        "tier": (None, "gold", False),
        "bigquery.description": (None, "Typed", False),
    }
    assert all("not ours, so it stays" in each["reason"] for each in values.values())
    assert "No mapping writes to it" in values["tier"]["reason"]
    assert ("Collibra has no value" if assets else "No asset in Collibra") in values["status"]["reason"]


def test_a_mapping_for_another_asset_type_or_one_that_was_deleted(synced):
    synced.save(config({"from": "tags", "asset_type": "Column", "to": f"{GOVERNANCE}>tags"}))
    values = explain(synced)["values"]
    assert values["tags"]["reason"] == "Its mapping is for another asset type."
    assert "A retraction withdraws it" in values["status"]["reason"]


def test_a_conflict_and_the_value_that_it_halts(deploy):
    two_way = config(DESCRIPTION, CLASSIFICATION, directions={"default": "BOTH_DIRECTIONS"})
    deployment = deploy(estate({ORDERS: {"description": "Typed"}}, {ORDERS: ASSET}), two_way)
    deployment.sync()
    found = explain(deployment)
    assert [(each["collibra"], each["google"]) for each in found["conflicts"]] == [("Orders", "Typed")]
    assert "a conflict is open" in found["values"]["bigquery.description"]["reason"]
    assert "waits for a conflict" in found["values"]["classification"]["reason"]


def test_a_direction_that_sends_nothing(deploy):
    inbound = config(DESCRIPTION, STATUS, directions={"default": "FROM_THIRD_PARTY"})
    values = explain(deploy(estate({ORDERS: {}}, {ORDERS: ASSET}), inbound))["values"]
    assert ["FROM_THIRD_PARTY" in each["reason"] for each in values.values()] == [True, True]


def test_an_asset_that_is_missing(synced):
    synced.edit_asset(ORDERS, None)
    found = explain(synced)
    assert sides(found["values"]["status"]) == (None, "Accepted", True)
    assert "missing from Collibra" in found["values"]["status"]["reason"]


def test_a_table_or_column_that_google_lacks(synced):
    assert "Google does not have this column" in explain(synced, f"{ORDERS}>nope")["notes"]
    synced.edit_google(ORDERS, None, announce=False)
    status = explain(synced)["values"]["status"]
    assert "Google does not have it" in status["reason"] and status["google"] is None
    assert "Google does not have it" in explain(synced, "acme>sales>unheard_of")["notes"]


def test_while_collibra_is_down_googles_side_is_still_read(synced):
    synced.edit_google(ORDERS, {"description": "Edited"}, announce=False)
    synced.restart()
    synced.fail({"call": "collibra.read", "status": 503})
    found = explain(synced)
    assert found["values"]["bigquery.description"]["google"] == "Edited"
    assert all("Collibra could not be read" in each["reason"] for each in found["values"].values())
    assert found["changes"] and "no asset" not in found["notes"]


@pytest.mark.parametrize("call", ["bigquery.read", "catalog.read"])
def test_while_google_is_down_nothing_is_said_to_agree(synced, call):
    synced.fail({"call": call, "status": 503})
    assert "could not be read" in explain(synced)["values"]["status"]["reason"]


def test_a_linked_entry_is_not_explained_as_if_it_could_have_a_bigquery_description(deploy):
    bucket = "projects/acme/locations/us/entryGroups/lake/entries/orders"
    deployment = deploy(estate({ORDERS: {}, bucket: {}}, {ORDERS: ASSET}), config(STATUS, DESCRIPTION))
    link = {"asset_id": deployment.asset(ORDERS)["id"], "scope": "knowledge-catalog", "identifier": bucket}
    assert deployment.api.post("/v1/external-ids", json=link).status_code == 201
    deployment.settle()
    assert list(explain(deployment, bucket)["values"]) == ["status"]
