"""External and snapshot tables, and linked datasets: what Google allows is written, and the rest is one problem."""

from tests.e2e.deployment import writes
from tests.e2e.estates import DESCRIPTION, GLOSSARY, STATUS, config, estate, governance

LABEL = {"from": "status", "to": "bigquery.label>status"}
TERM = "Finance.Revenue"
LOGS = "acme>lake>logs"
FROZEN = "acme>lake>frozen"
SHARED = "acme>shared"
RATES = "acme>shared>rates"
PRICES = "acme>shared>prices"
LAKE = {LOGS: {"kind": "external", "hive_partition_keys": ["day"]}, FROZEN: {"kind": "snapshot"}}


def deployed(deploy, google, *mappings, **sections):
    asset = {"status": "Accepted", "attributes": {"Description": "Curated"}}
    tables = {}
    assets = {}
    for path, facts in google.items():
        tables[path] = dict(facts)
        assets[path] = asset
        if path.count(">") == 2:
            tables[path]["columns"] = {"line": {}, "day": {"type": "DATE"}}
            assets[f"{path}>day(column)"] = asset | {"terms": [TERM]}
    configuration = config(*(mappings or (DESCRIPTION, STATUS, LABEL)), glossary=GLOSSARY, **sections)
    return deploy(estate(tables, assets, collibra={"terms": {TERM: {}}}), configuration)


def written(app, path):
    table = app.google(path)
    day = table["columns"]["day"]
    found = {
        "description": table.get("description"),
        "label": table.get("labels"),
        "column": day.get("description"),
        "aspects": governance(table) and governance(day),
        "terms": day.get("terms"),
    }
    return {name for name, value in found.items() if value}


def problems(app):
    return sorted((each["kind"], each["path"]) for each in app.problems())


def test_external_and_snapshot_tables_take_everything_also_on_a_partition_key(deploy):
    app = deployed(deploy, LAKE)
    with app.counting() as calls:
        assert app.sync()["state"] == "succeeded"
    assert written(app, LOGS) == written(app, FROZEN) == {"description", "label", "column", "aspects", "terms"}
    assert (calls["bigquery.read"], calls["bigquery.write"], problems(app)) == (2, 2, [])


def test_what_a_kind_of_table_refuses_is_one_problem_that_no_repair_tries_again_and_the_rest_is_written(deploy):
    app = deployed(deploy, LAKE)
    refusals = app.world.google.kind_refusals
    refusals.schemas.add("external")
    refusals.updates.add("snapshot")
    assert app.sync()["state"] == "succeeded"
    assert written(app, LOGS) == {"description", "label", "aspects", "terms"}
    assert written(app, FROZEN) == {"aspects", "terms"}

    with app.counting() as calls:
        app.repair()
    assert writes(calls) == {}
    assert problems(app) == [("table_kind", FROZEN), ("table_kind", LOGS)]
    assert app.plan() == []

    refusals.schemas.clear()
    refusals.updates.clear()
    app.hint(LOGS)
    assert problems(app) == [("table_kind", FROZEN)]
    app.clock.skip(8 * 86400)
    app.repair()
    assert "column" in written(app, LOGS) & written(app, FROZEN)
    assert problems(app) == []


def test_refused_aspects_are_one_problem_and_hold_up_nothing_else(deploy):
    app = deployed(deploy, LAKE)
    app.world.google.kind_refusals.aspects.update({"external", "snapshot"})
    app.sync()
    app.run_for(600)
    assert written(app, LOGS) == written(app, FROZEN) == {"description", "label", "column", "terms"}
    assert problems(app) == [("refused", "acme>lake")]
    assert app.world.tasks.waiting() == []


def test_a_retraction_that_is_refused_does_not_claim_success(deploy):
    app = deployed(deploy, LAKE)
    app.sync()
    app.world.google.kind_refusals.schemas.add("external")
    app.save({})
    assert app.sync(retract=True)["state"] == "partial"
    assert (written(app, LOGS), written(app, FROZEN)) == ({"column"}, set())
    app.world.google.kind_refusals.schemas.clear()
    assert app.sync(retract=True)["state"] == "succeeded"
    assert written(app, LOGS) == set()


def test_a_linked_dataset_is_one_problem_which_a_plan_foresees_and_which_clears_with_its_cause(deploy):
    app = deployed(deploy, {SHARED: {"linked": True}, RATES: {}, PRICES: {}})
    assert {each["path"] for each in app.plan() if each["target"].startswith("bigquery.")} == {SHARED}
    plan = app.get("/v1/syncs")["syncs"][0]
    assert [each["kind"] for each in app.listed(f"/v1/syncs/{plan['id']}/problems", "problems")] == ["linked_dataset"]

    assert app.sync()["state"] == "succeeded"
    assert written(app, RATES) == written(app, PRICES) == {"aspects", "terms"}
    assert app.google(SHARED)["description"] == "Curated"
    with app.counting() as calls:
        app.repair()
        app.hint(RATES)
    assert writes(calls) == {}
    assert problems(app) == [("linked_dataset", SHARED)]

    app.edit_google(SHARED, {"linked": None}, announce=False)
    app.repair()
    assert "column" in written(app, RATES)
    assert problems(app) == []


def test_a_publishers_text_is_written_back_and_a_stewards_edit_that_cannot_be_sent_is_kept(deploy):
    google = {SHARED: {"linked": True}, RATES: {"description": "Curated"}}
    app = deployed(deploy, google, DESCRIPTION, directions={"default": "BOTH_DIRECTIONS"})
    app.sync()
    app.edit_google(RATES, {"description": "Published"})
    assert "Published" in app.asset(RATES)["attributes"]["Description"]

    app.edit_asset(RATES, {"attributes": {"Description": "Edited"}})
    app.repair()
    assert app.google(RATES)["description"] == "Published"
    assert "Edited" in app.asset(RATES)["attributes"]["Description"]
    assert (problems(app), app.conflicts()) == ([("linked_dataset", RATES)], [])
