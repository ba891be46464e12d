"""What a released version stored opens, whole, in every later one.

Each format keeps a store here, with the estate that it describes and what the API said about it. Run this with
`RECORD_FORMAT=1` to add those of a new format. Never record a released one again.
"""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from catalog_sync.ports.store import FORMAT
from catalog_sync.usecases.state.checkpoint import CHECKPOINT
from tests.e2e.deployment import writes
from tests.e2e.estates import CLASSIFICATION, DESCRIPTION, GLOSSARY, GOVERNANCE, STATUS, config, estate, governance
from tests.e2e.stored.support import HERE, answered_differently, deploy_recorded, recording

RAW, MART, COPY, SHARED = (f"acme>sales>{name}" for name in ("raw", "mart", "copy", "shared"))
SECRET = "Classification.Confidential"
LISTS = [
    "/v1/config/history",
    "/v1/syncs",
    "/v1/changes?page_size=1000",
    "/v1/problems",
    "/v1/conflicts",
    "/v1/lineage",
    f"/v1/external-ids?scope=bigquery&identifier={COPY}",
    f"/v1/external-ids?scope=bigquery&identifier={RAW}>email",
    "/v1/external-ids?scope=cmdb&identifier=CI-7",
]


def live_a_little(deploy):
    """Leaves one of each kind of document behind, a crashed write and a parked hint among them."""
    google = {table: {"columns": {"email": {}}} for table in (RAW, MART, COPY, SHARED)}
    google[RAW] |= {"description": "Typed by hand", "aspects": {GOVERNANCE: {"status": "By hand", "tier": "gold"}}}
    google[SHARED]["description"] = "Google's words"
    described = {"status": "Accepted", "attributes": {"Description": "<p>Collibra's words</p>"}}
    assets = {RAW: described, f"{RAW}>email(column)": {"terms": [SECRET]}, SHARED: described, "acme>sales>gone": {}}
    sections = {"glossary": GLOSSARY, "propagation": {}, "id_scopes": [{"name": "cmdb"}]}
    sections["directions"] = {"overrides": [{"path": SHARED, "direction": "BOTH_DIRECTIONS"}]}
    app = deploy(estate(google, assets, lineage=[[RAW, MART]]), config(DESCRIPTION, STATUS, CLASSIFICATION, **sections))
    app.tick("poll")
    app.plan()
    app.sync()
    for scope, identifier in (("bigquery", COPY), ("cmdb", "CI-7")):
        link = {"asset_id": app.asset(RAW)["id"], "scope": scope, "identifier": identifier}
        assert app.api.post("/v1/external-ids", json=link).status_code == 201
    app.repair()
    app.get("/v1/aspect-fields")
    app.fail({"call": "catalog.write", "status": 503, "lands": True})
    app.world.gate.after.append(lambda call, _: call == "catalog.write" and app.world.tasks.hold())
    app.edit_asset(SHARED, {"status": "Obsolete"})
    app.api.post("/v1/pause")
    app.edit_asset(RAW, {"status": "Candidate"})
    return app


def said(app):
    answers = {url: app.api.get(url).json for url in LISTS}
    runs = (
        f"/v1/syncs/{run['id']}/{part}" for run in answers["/v1/syncs"]["syncs"] for part in ("changes", "problems")
    )
    return answers | {url: app.api.get(url).json for url in runs} | {"/v1/config": app.api.get("/v1/config").text}


def record(app):
    with closing(sqlite3.connect(app.settings.sqlite_path)) as database:
        pragmas = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version")
        ]
        (HERE / f"format-{FORMAT}.sql").write_text("\n".join([*pragmas, *database.iterdump(), ""]))
    world = app.world.estate()
    for facts in world["google"].values():
        # An estate can hold only hand-made links. Ours come back with the first sync.
        for place in (facts, *facts.get("columns", {}).values()):
            place.pop("terms", None)
    recorded = {"at": app.clock.now(), "estate": world, "said": said(app)}
    (HERE / f"format-{FORMAT}.json").write_text(json.dumps(recorded, indent=1) + "\n")


def test_the_present_format_is_recorded(deploy):
    if os.environ.get("RECORD_FORMAT"):
        record(live_a_little(deploy))
    assert (HERE / f"format-{FORMAT}.sql").exists()


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_store_of_each_format_opens_whole_and_goes_on_working(deploy, number):
    recorded = recording(f"format-{number}")
    app = deploy_recorded(deploy, f"format-{number}")

    assert answered_differently(app, recorded["said"]) == []
    assert CHECKPOINT.one(app.functions.services("api").store).reached < recorded["at"]

    app.api.post("/v1/resume")
    app.settle()
    assert governance(app.google(RAW))["status"] == governance(app.google(COPY))["status"] == "Candidate"
    assert app.sync()["state"] == "succeeded"
    assert "Obsolete" in [change["new"] for change in app.changes(path=SHARED)]
    assert app.google(MART)["terms"] == [SECRET]
    assert len(app.conflicts()) == 1
    with app.counting() as calls:
        app.sync()
    assert writes(calls) == {}

    app.save({})
    app.sync(retract=True)
    assert app.google(RAW)["description"] == "Typed by hand"
    assert governance(app.google(RAW)) == {"status": "By hand", "tier": "gold"}
