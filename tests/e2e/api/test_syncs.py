"""The version that a run goes by, and what it counts."""

import pytest

from catalog_sync import wiring
from catalog_sync.usecases.runs import lifecycle
from tests.e2e.automatic.helpers import eventually, post, run_of, stalled_at
from tests.e2e.estates import DESCRIPTION, STATUS, config, governance, standard_estate

T0, T1, T2 = (f"acme>sales>t{n}" for n in range(3))


def tables_in_its_changes(deployment, run_id):
    return {each["path"] for each in deployment.listed(f"/v1/syncs/{run_id}/changes", "changes")}


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_run_starts_only_on_the_version_that_is_named(deploy, dry_run):
    deployment = deploy(standard_estate(1, 0), config(DESCRIPTION))
    deployment.save(config(STATUS))
    for version in (0, 1, 3):
        refused = deployment.api.post("/v1/syncs", json={"dry_run": dry_run, "config_version": version})
        assert refused.status_code == 412
        assert "version 2" in refused.json["detail"]
    for garbled in ("2", True, -1, 2.5):
        assert deployment.api.post("/v1/syncs", json={"config_version": garbled}).status_code == 422
    assert deployment.get("/v1/syncs")["syncs"] == []
    assert deployment.sync(dry_run=dry_run, config_version=2)["state"] == "succeeded"


@pytest.mark.parametrize(("body", "status"), [({"config_version": 1}, 412), ({}, 409)])
def test_a_save_that_comes_while_a_sync_is_starting_stops_it(deploy, monkeypatch, body, status):
    deployment = deploy(standard_estate(1, 0), config(DESCRIPTION))
    monkeypatch.setattr(lifecycle, "queue_watch", lambda *_: deployment.save(config(STATUS)))
    assert deployment.api.post("/v1/syncs", json=body).status_code == status
    assert deployment.get("/v1/syncs")["syncs"] == []


@pytest.mark.parametrize("state", ["cancelled", "failed"])
def test_a_run_cut_short_counts_half_written_tables_and_writes_that_were_under_way(deploy, state):
    deployment = deploy(standard_estate(3, 0), config(DESCRIPTION, STATUS))
    deployment.fail({"call": "bigquery.write", "status": 503, "path": T0})
    with stalled_at(deployment, "catalog.write", T1) as await_call:
        run_id = deployment.start_sync()
        await_call()
        eventually(lambda: tables_in_its_changes(deployment, run_id) == {T0, T2})
        if state == "cancelled":
            post(deployment, f"/v1/syncs/{run_id}/cancel")
        else:
            lifecycle.end_run(wiring.cloud(deployment.settings, "api", deployment.clock), run_id, "failed")
        assert run_of(deployment, run_id)["counts"]["changed"] == 2
    deployment.fail()
    deployment.settle()

    assert all(governance(deployment.google(table)) for table in (T0, T1, T2))
    assert tables_in_its_changes(deployment, run_id) == {T0, T1, T2}
    run = run_of(deployment, run_id)
    assert (run["state"], run["counts"]) == (state, {"total": 3, "changed": 3, "unchanged": 0, "failed": 0})
    assert deployment.get("/v1/syncs")["syncs"] == [run]


def test_a_table_that_was_written_in_part_counts_as_changed_and_as_failed(deploy):
    deployment = deploy(standard_estate(2, 0), config(DESCRIPTION, STATUS))
    deployment.fail({"call": "bigquery.write", "status": 403, "path": T0})
    run = deployment.sync()
    assert tables_in_its_changes(deployment, run["id"]) == {T0, T1}
    assert run["counts"] == {"total": 2, "changed": 2, "unchanged": 0, "failed": 1}
