"""What `check` counts, and how little it reads for that."""

import json

from catalog_sync.usecases.config import count_values
from tests.e2e.estates import DESCRIPTION, GLOSSARY, ORDERS, STATUS, config, estate, standard_estate

INGESTED = {"attributes": {"Description from source system": "From the source"}}


def check(app, document):
    return app.api.post("/v1/config/check", data=json.dumps(document)).json


def test_check_counts_values_by_mapping_and_holders_by_route_in_scope(deploy):
    assets = {
        ORDERS: INGESTED | {"status": "Accepted"},
        f"{ORDERS}>a(column)": INGESTED | {"data_attributes": ["Mail"], "categories": ["Kinds.Contact"]},
        f"{ORDERS}>b(column)": {"data_attributes": ["Mail"], "terms": ["Reports.Sales"]},
        "acme>sales>out": {"attributes": {"Description": "Out of scope"}, "terms": ["Privacy.Email"]},
    }
    more = {"data_attributes": {"Mail": {"terms": ["Privacy.Email"]}}, "terms": {"Reports.Sales": {"type": "Report"}}}
    app = deploy(estate(assets=assets, collibra=more))

    verdict = check(app, config(DESCRIPTION, STATUS, glossary=GLOSSARY, scope={"exclude": ["acme>sales>out"]}))

    counts = [(each["source"], each["with_value"], each["assets"]) for each in verdict["values"]["mappings"]]
    assert counts == [("Description", 0, 3), ("status", 1, 3)]
    assert verdict["values"]["holders_by_route"] == {"direct": 0, "data_attribute": 2, "data_category": 1}
    empty, pointer = verdict["warnings"]
    assert "from Description to bigquery.description" in empty
    assert pointer.startswith("2 of the assets read have no Description, but have a 'Description from source system'")


def test_check_names_other_systems_from_a_few_of_their_assets(deploy):
    others = {f"Snowflake>db>schema>t{n}": {} for n in range(1000)} | {"Oracle>db>schema>t": {}}
    app = deploy(estate(assets={ORDERS: {}}, collibra={"assets": others}))
    exchanges = app.world.collibra.record()

    verdict = check(app, config(STATUS) | {"systems": ["BigQuery", "oracle"]})

    assert verdict["systems"].keys() == {"BigQuery", "Snowflake", "Oracle"}
    assert "Snowflake" in verdict["sampled_systems"] and "BigQuery" not in verdict["sampled_systems"]
    assert "Write 'Oracle'" in verdict["errors"][0]["message"]
    assert sum(str(each.response.body).count("Snowflake>") for each in exchanges) <= 100

    app.world.collibra.timeouts.rows = 40
    verdict = check(app, config(STATUS))
    assert (verdict["valid"], verdict["systems"]) == (True, {"BigQuery": 1})
    assert verdict["warnings"][-1] == "Collibra may have more systems than are listed here."


def test_a_large_scope_is_sampled_and_says_so(deploy, monkeypatch):
    monkeypatch.setattr(count_values, "MAX_ASSETS", 30)
    verdict = check(deploy(standard_estate(50, columns=1)), config(STATUS))
    assert (verdict["tables_in_scope"], verdict["values"]["tables_read"]) == (50, 20)
    assert verdict["values"]["mappings"][0]["with_value"] == 40


def test_rich_text_that_an_editor_has_emptied_is_no_value(deploy):
    emptied = {"attributes": INGESTED["attributes"] | {"Description": "<p><br></p>"}}
    [count] = check(deploy(estate(assets={ORDERS: emptied})), config(DESCRIPTION))["values"]["mappings"]
    assert (count["with_value"], count["with_ingested_description"]) == (0, 1)
