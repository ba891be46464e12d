import pytest

from tests.e2e.automatic.helpers import ONLY_STATUS, T0, accepted


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    ("change", "reason"),
    [({"systems": ["Warehouse"]}, "under 'Warehouse'"), ({"scope": {"exclude": ["acme"]}}, "scope leaves out")],
)
def test_a_run_that_finds_no_table_says_why(deploy, change, reason, dry_run):
    run = deploy(accepted([T0]), ONLY_STATUS | change).sync(dry_run=dry_run)

    assert (run["state"], run["counts"]["total"]) == ("succeeded", 0)
    assert reason in run["message"]


def test_a_repair_before_any_sync_says_so_and_tables_synced_before_hide_no_wrong_system(deploy):
    app = deploy(accepted([T0]), ONLY_STATUS)
    assert "synced before" in app.repair()["message"]
    assert [app.sync()["message"], app.repair()["message"]] == ["", ""]

    app.save(ONLY_STATUS | {"systems": ["Warehouse"]})
    assert "under 'Warehouse'" in app.sync()["message"]
