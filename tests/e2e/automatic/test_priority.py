"""A steward's edit goes before bulk work, and is not given up on."""

import threading

import pytest

from tests.e2e.automatic.helpers import PATIENCE_SECONDS
from tests.e2e.estates import STATUS, config, governance, standard_estate

TABLE = "acme>sales>t0"


def test_an_edit_does_not_wait_for_a_repair_that_holds_its_table(deploy):
    deployment = deploy(standard_estate(1, columns=1), config(STATUS))
    deployment.sync()
    world, repair_is_reading, edit_landed = deployment.world, threading.Event(), threading.Event()

    def stall_the_repair(call, paths):
        if call == "bigquery.read" and not repair_is_reading.is_set():
            repair_is_reading.set()
            edit_landed.wait(2 * PATIENCE_SECONDS)

    world.gate.before.append(stall_the_repair)
    world.tick("repair")
    assert repair_is_reading.wait(PATIENCE_SECONDS)
    world.gate.after.append(lambda call, paths: call == "catalog.write" and edit_landed.set())
    world.patch({"collibra": {"assets": {f"BigQuery>{TABLE}": {"status": "Obsolete"}}}})

    assert edit_landed.wait(PATIENCE_SECONDS)
    deployment.settle()
    assert governance(deployment.google(TABLE)) == {"status": "Obsolete"}
    assert deployment.get("/v1/status")["last_repair"]["state"] == "succeeded"


def test_an_edit_over_on_changes_share_of_the_quota_goes_to_the_worker_at_once(deploy):
    deployment = deploy(standard_estate(6, columns=0), config(STATUS), pacing=True, quotas={"catalog.write": 100})
    for number in range(5):
        deployment.hint(f"acme>sales>t{number}")
    started = deployment.clock.now()
    landed = []
    deployment.world.gate.after.append(
        lambda call, _: call == "catalog.write" and landed.append(deployment.clock.now())
    )

    deployment.hint("acme>sales>t5")

    assert len(landed) == 1
    assert landed[0] - started < 2.5


@pytest.mark.parametrize("status", [409, 412, 429, 500, 504])
def test_a_catalog_write_that_fails_three_times_is_tried_a_fourth(deploy, status):
    deployment = deploy(standard_estate(1, columns=0), config(STATUS))
    attempts = []

    def clear_after_three(call, paths):
        attempts.extend([call] * (call == "catalog.write"))
        if len(attempts) == 3:
            deployment.fail()

    deployment.fail({"call": "catalog.write", "status": status})
    deployment.world.gate.before.append(clear_after_three)
    deployment.hint(TABLE)

    assert (len(attempts), governance(deployment.google(TABLE))) == (4, {"status": "Accepted"})
    assert deployment.problems() == []
