"""The sandbox's controls can play a program as well as a person."""

import json

from werkzeug.test import Client

from catalog_sandbox.control_api import control_api
from tests.e2e.estates import ORDERS
from tests.e2e.two_way.support import BOTH, DBT, as_asset, conflicts, directed, synced


def test_a_patch_names_its_editor_on_both_sides(deploy):
    app = synced(deploy, directed(BOTH), {ORDERS: {"description": "steward"}})
    controls = Client(control_api(app.world))
    app.tick("poll")
    app.clock.skip(1)
    patch = {
        "google": {ORDERS: {"description": "dbt text"}},
        "collibra": {"assets": {f"BigQuery>{ORDERS}": as_asset(status="Accepted")}},
    }

    assert controls.patch("/sandbox/estate?as=nobody", json=patch).status_code == 422
    assert controls.patch("/sandbox/estate", query_string={"as": DBT}, json=patch).status_code == 200
    app.settle()
    exchanges = app.world.collibra.record()
    app.tick("poll")

    assert conflicts(app) == [(ORDERS, "steward", "steward", "dbt text")]
    [history] = [each.response.body for each in exchanges if each.request.path.endswith("/activities")]
    assert f'"userName": "{DBT}"' in json.dumps(history)
