import json

from tests.e2e.deployment import writes
from tests.e2e.estates import DESCRIPTION, ORDERS, STATUS, config, estate
from tests.e2e.outbound.support import accepted, aspect, raised

SALES = "acme>sales"
STATE = {"from": "status", "to": "bigquery.label>state"}
TAGS = {"from": "tags", "to": "bigquery.label>tags"}
ASSET = {"status": "Under Review", "tags": ["PII", "Core"], "attributes": {"Description": "Orders"}}
OURS = {"state": "under_review", "tags": "core_pii"}


def orders(labels):
    table = {"labels": labels, "columns": {"id": {}}}
    return estate({ORDERS: table}, {ORDERS: ASSET, f"{ORDERS}>id(column)": ASSET})


def labels(app, path=ORDERS):
    return app.google(path).get("labels", {})


def explained(app, path):
    return {each["target"]: each for each in app.get("/v1/explain", path=path)["values"]}


def test_labels_and_descriptions_share_one_patch_and_other_labels_stay(deploy):
    app = deploy(orders({"team": "sales", "flag": ""}), config(STATE, TAGS, DESCRIPTION))
    with app.counting() as calls:
        app.sync()
    assert writes(calls) == {"bigquery.write": 1}
    assert "catalog.read" not in calls
    assert labels(app) == {"team": "sales", "flag": ""} | OURS
    assert app.google(ORDERS)["columns"]["id"]["description"] == "Orders"
    assert raised(app) == []
    with app.counting() as calls:
        app.sync()
    assert writes(calls) == {}


def test_datasets_and_views_are_labelled_too(deploy):
    kinds = {"acme>sales>view": {"kind": "view"}, "acme>sales>totals": {"kind": "materialized_view"}, SALES: {}}
    app = deploy(estate(kinds, dict.fromkeys(kinds, ASSET)), config(STATE, TAGS))
    app.sync()
    assert [labels(app, path) for path in kinds] == [OURS] * 3


def test_a_label_comes_back_after_a_rebuild_and_goes_with_its_value(deploy):
    app = deploy(orders({}), config(STATE, TAGS))
    app.sync()
    app.world.recreate(ORDERS)
    assert labels(app) == {}
    app.settle()
    assert labels(app) == OURS
    app.edit_asset(ORDERS, {"tags": []})
    assert labels(app) == {"state": "under_review"}


def test_a_retraction_restores_an_empty_label_and_deletes_a_new_one(deploy):
    app = deploy(orders({"state": "", "team": "sales"}), config(STATE, TAGS))
    app.sync()
    app.save(config())
    app.restart()
    assert labels(app) == {"team": "sales"} | OURS
    app.sync(retract=True)
    assert labels(app) == {"state": "", "team": "sales"}


def test_the_plan_the_audit_trail_and_the_explanation_show_a_label(deploy):
    app = deploy(orders({"state": "old"}), config(STATE))
    change = {"path": ORDERS, "target": STATE["to"], "old": "old", "new": "under_review"}
    [planned] = app.plan()
    assert planned.items() >= change.items()
    assert explained(app, ORDERS)[STATE["to"]]["reason"] == "The next sync writes it to Google."
    app.sync()
    [audited] = app.changes(path=ORDERS)
    assert audited.items() >= change.items()
    value = explained(app, ORDERS)[STATE["to"]]
    assert (value["google"], value["ours"], value["reason"]) == ("under_review", True, "Both sides agree.")
    assert explained(app, f"{ORDERS}>id") == {}


def test_a_65th_label_costs_the_table_none_of_its_other_writes(deploy):
    full = {f"k{number}": "v" for number in range(64)}
    app = deploy(orders(full), config(STATE, DESCRIPTION, STATUS))
    app.sync()
    assert (labels(app), app.google(ORDERS)["description"], aspect(app)) == (full, "Orders", {"status": "Under Review"})
    assert raised(app) == [("label_limit", ORDERS)]
    app.edit_google(ORDERS, {"labels": {"k0": None}})
    assert (labels(app)["state"], raised(app)) == ("under_review", [])


def test_a_dataset_needs_the_right_that_its_description_needs(deploy):
    app = deploy(accepted(SALES, ORDERS), config(STATE), dataset_descriptions=False)
    app.sync()
    assert (labels(app, SALES), labels(app)) == ({}, {"state": "accepted"})
    [problem] = app.problems()
    assert (problem["kind"], problem["path"]) == ("dataset_description_refused", SALES)
    assert "labels" in problem["message"]


def test_an_entry_outside_bigquery_gets_its_aspect_and_no_label(deploy):
    bucket = "projects/acme/locations/us/entryGroups/lake/entries/orders"
    app = deploy(estate({ORDERS: {}, bucket: {}}, {ORDERS: ASSET}), config(STATE, STATUS))
    link = {"asset_id": app.asset(ORDERS)["id"], "scope": "knowledge-catalog", "identifier": bucket}
    assert app.api.post("/v1/external-ids", json=link).status_code == 201
    app.sync()
    assert (aspect(app, bucket), labels(app, bucket), raised(app)) == ({"status": "Under Review"}, {}, [])


def test_a_propagated_term_labels_a_table_that_collibra_does_not_know(deploy):
    term = "Classification.Confidential"
    mart = "acme>mart>totals"
    more = {"lineage": [[ORDERS, mart]], "collibra": {"terms": {term: {}}}}
    world = estate({ORDERS: {}, mart: {}}, {ORDERS: {"terms": [term]}}, **more)
    app = deploy(world, config({"from": "terms", "to": "bigquery.label>terms"}, propagation={}))
    app.sync()
    assert labels(app, mart) == {"terms": "confidential"}


def test_check_and_save_refuse_a_bad_key_and_a_mapping_for_columns(deploy):
    app = deploy(orders({}))
    document = config(STATE | {"to": "bigquery.label>State"}, TAGS | {"asset_type": "Column"})
    refused = app.put_config(document)
    assert refused.status_code == 422
    assert [each["at"] for each in refused.json["errors"]] == [
        "line 1, mappings[0].to",
        "line 1, mappings[1].asset_type",
    ]
    assert app.api.post("/v1/config/check", data=json.dumps(document)).json["errors"] == refused.json["errors"]
