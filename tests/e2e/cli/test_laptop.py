"""Without --url: the same API in this process, on SQLite and threads."""

import signal
import subprocess
import threading

import pytest

from catalog_sandbox.gate import Fault
from catalog_sync_app.cli import following, local
from tests.e2e.cli.support import CONFIG, shop, started
from tests.e2e.estates import GLOSSARY, GOVERNANCE, ORDERS, config, estate, governance, standard_estate

COPY = "acme>sales>copy"
TERM = "Classification.Confidential"


def in_google(world, path):
    return world.estate()["google"][path]


def test_check_and_plan_leave_no_file_and_sync_keeps_state_for_the_others(cli, laptop, file, folder, monkeypatch):
    world = laptop(shop())
    assert cli("check", file(CONFIG)).code == 0
    assert "Plan: 2 to add" in cli("plan", file(CONFIG)).out
    assert f"{GOVERNANCE}>status" in cli("config", "fields", "--project", "acme").out
    assert not list(folder.iterdir())

    assert cli("sync", file(CONFIG), answer="y\n").code == 0
    assert in_google(world, ORDERS)["description"] == "One row per order"
    assert "Plan: no changes" in cli("plan").out
    assert (folder / "catalog-sync.sqlite").exists()

    monkeypatch.delenv("CATALOG_SYNC_COLLIBRA_URL")
    assert len(cli("changes", "--path", ORDERS, "--json").json["changes"]) == 2
    assert "CATALOG_SYNC_COLLIBRA_URL" in cli("explain", ORDERS).out


@pytest.mark.parametrize("command", ["status", "problems", "changes", "conflicts", "lineage", "config history"])
def test_looking_needs_no_settings_and_creates_no_state_file(cli, folder, command):
    result = cli(*command.split())
    assert result.code == 0
    assert "There is no catalog-sync.sqlite" in result.err
    assert not list(folder.iterdir())


def test_an_explicit_state_file_beats_the_environment(cli, folder, monkeypatch):
    monkeypatch.setenv("CATALOG_SYNC_SQLITE_PATH", "named.sqlite")
    cli("pause")
    monkeypatch.setenv("CATALOG_SYNC_URL", "not a URL")
    assert cli("status", "--state", "named.sqlite", "--json").json["paused"]
    assert not cli("status", "--state", "other.sqlite", "--json").json["paused"]


def test_a_sync_waits_for_what_the_catalog_is_about_to_ingest(cli, laptop, file):
    world = laptop(estate(assets={ORDERS: {"status": "Accepted"}}), lag_s=1.5)
    world.patch({"google": {ORDERS: {}}}, announce=False)
    assert cli("sync", file(CONFIG), "--yes").code == 0
    assert governance(in_google(world, ORDERS)) == {"status": "Accepted"}
    assert cli("problems").out == "No problems.\n"


def test_work_that_is_not_due_soon_is_reported(cli, laptop, file, monkeypatch):
    world = laptop(estate(assets={ORDERS: {"status": "Accepted"}}), lag_s=600)
    world.patch({"google": {ORDERS: {}}}, announce=False)
    monkeypatch.setattr(local, "SOON_SECONDS", 0)
    result = cli("sync", file(CONFIG), "--yes")
    assert "Left for later: 1 job" in result.err
    assert "not_ingested" in result.out


def test_the_first_sync_reads_lineage_wherever_the_origins_are(cli, laptop, file):
    google = {"acme>sales": {"location": "europe-west2"}, ORDERS: {}, COPY: {}}
    world = laptop(
        estate(google, {ORDERS: {"terms": [TERM]}}, lineage=[[ORDERS, COPY]], collibra={"terms": {TERM: {}}})
    )
    assert cli("sync", file(config(glossary=GLOSSARY, propagation={})), "--yes").code == 0
    assert in_google(world, COPY)["terms"] == [TERM]


def test_other_commands_work_beside_a_sync_and_no_log_reaches_the_terminal(cli, laptop, file, folder):
    world = laptop(shop())
    cli("pause")
    with started("sync", file(CONFIG), stdin=subprocess.PIPE) as process:
        process.stdin.write("y\n")
        process.stdin.close()
        assert following.PAUSED + "\n" in process.stderr
        assert cli("status", "--json").json["full_sync"]["state"] == "running"
        assert "Plan: 2 to add" in cli("plan").out
        cli("sync", "--yes").fails_with("Another catalog-sync is working", code=1)
        world.gate.set_faults([Fault("collibra.read", 403)])
        assert cli("resume").code == 0
        assert process.wait(30) == 1
        assert "job failed" not in process.stdout.read() + process.stderr.read()
    assert "job failed" in (folder / "catalog-sync.sqlite.log").read_text()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda each: each.name)
def test_a_sync_that_is_stopped_midway_is_finished_by_a_rerun(cli, laptop, file, stop):
    world = laptop(standard_estate(12, columns=1))
    has_landed, may_answer = threading.Event(), threading.Event()

    def leave_writes_unanswered(call, _):
        if call.endswith(".write"):
            has_landed.set()
            may_answer.wait(60)

    world.gate.after.append(leave_writes_unanswered)
    with started("sync", file(CONFIG), "--yes") as process:
        assert has_landed.wait(60)
        process.send_signal(stop)
        _, errors = process.communicate(timeout=10)
    may_answer.set()
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert errors.splitlines()[-1] == "Stopped. Run the same command again to finish the job."
    assert cli("status", "--json").json["full_sync"] is None

    rerun = cli("sync", file(CONFIG), "--yes", "--json")
    assert (rerun.code, rerun.json["counts"]["total"]) == (0, 12)
    assert rerun.json["counts"]["changed"] > 0
    for table in (in_google(world, f"acme>sales>t{n}") for n in range(12)):
        assert table["description"].startswith("About")
        assert governance(table) == governance(table["columns"]["c0"]) == {"status": "Accepted"}
    assert len(cli("changes", "--path", "acme>sales", "--json").json["changes"]) == 12 * 4


def test_no_other_name_for_the_state_file_disturbs_the_sync_that_holds_it(cli, laptop, file, folder):
    world = laptop(shop())
    cli("pause")
    state = folder / "catalog-sync.sqlite"
    (folder / "link.sqlite").symlink_to(state.name)
    (folder / "linked").symlink_to(folder)
    with started("sync", file(CONFIG), "--yes", "--state", "link.sqlite") as process:
        assert following.PAUSED + "\n" in process.stderr
        for name in (state, "link.sqlite", "linked/link.sqlite", f"linked/{state.name}", f"../work/{state.name}"):
            assert cli("status", "--state", name, "--json").json["full_sync"]["state"] == "running"
            cli("sync", "--yes", "--state", name).fails_with("Another catalog-sync is working", code=1)
        (folder / "hard.sqlite").hardlink_to(state)
        for command in (["status"], ["sync", "--yes"]):
            cli(*command, "--state", "hard.sqlite").fails_with("hard link")
        world.gate.set_faults([Fault("collibra.read", 403)])
        assert cli("resume").code == 0
        assert process.wait(30) == 1
    assert "job failed" in (folder / "catalog-sync.sqlite.log").read_text()
    assert [each.name for each in folder.glob("*.sqlite?*") if not each.name.startswith(state.name)] == []
