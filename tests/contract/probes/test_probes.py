"""The probes of `catalog-sync doctor`, on stand-ins that behave as we assume, and on ones that do not."""

import time
from contextlib import ExitStack, contextmanager

import pytest
from test_utils.retry import RetryResult

from catalog_sandbox.gate import Fault
from catalog_sandbox.stand_ins import StandIns
from catalog_sync import wiring
from catalog_sync.adapters.probes import PROBES
from catalog_sync.ports.probes import Situation
from catalog_sync.rules.runs.run import Run
from catalog_sync.settings import Settings
from tests.contract.clock import FakeClock
from tests.contract.probes.world import (
    GOVERNANCE,
    ORDERS,
    SCRATCH_ASSET,
    SCRATCH_TABLE,
    contents,
    estate,
    make_history,
    scratch_table,
)

BY_NAME = {probe.assumption.name: probe for probe in PROBES}
SCRATCH = Situation(scratch_table=SCRATCH_TABLE, scratch_asset=SCRATCH_ASSET)
ON_SERVICES = [probe.assumption.name for probe in PROBES if probe.assumption.service != "The deployment"]


class Rig:
    def __init__(self, world, clock, folder):
        self.world = world
        self.clock = clock
        named = {key.removeprefix("CATALOG_SYNC_").lower(): text for key, text in world.environment().items()}
        self.services = wiring.cloud(Settings(**named, sqlite_path=folder / "state"), "api", clock)

    def run(self, name, situation=SCRATCH):
        return BY_NAME[name].run(self.services.probes.site(situation))


@contextmanager
def started(given, folder, clock=None, **options):
    clock = clock or FakeClock()
    with StandIns(given, now=clock.now, **options) as world:
        yield Rig(world, clock, folder)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with started(estate(), tmp_path_factory.mktemp("probes")) as rig:
        make_history(rig.world, rig.clock.sleep)
        yield rig


@pytest.fixture
def rig(shared):
    """Every test also shows that its probes left everything as they found it."""
    before = contents(shared.world)
    yield shared
    shared.world.gate.set_faults([])
    shared.clock.sleep(11)
    assert contents(shared.world) == before


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda given, **options: stack.enter_context(started(given, tmp_path, **options))


@pytest.mark.parametrize("name", ON_SERVICES)
def test_each_assumption_holds_on_the_stand_ins(rig, name):
    finding = rig.run(name)

    assert finding.verdict == "holds", finding


def test_with_no_scratch_nothing_is_written_and_nothing_fails(rig):
    rig.world.gate.zero_counts()

    verdicts = {rig.run(name, Situation()).verdict for name in BY_NAME}

    assert verdicts == {"holds", "not tried"}
    assert [kind for kind in rig.world.calls() if kind.endswith(".write")] == []


def test_on_an_empty_estate_nothing_is_said_to_hold(start):
    rig = start({})

    assert {rig.run(name, Situation()).verdict for name in BY_NAME} == {"not tried"}


def test_no_silent_assumption_is_said_to_hold_on_material_that_could_not_refute_it(start):
    google = {ORDERS: {"columns": {"id": {}}}}
    rig = start({"google": google, "collibra": {"assets": {f"BigQuery>{ORDERS}": {"score": 50, "rating": 1}}}})

    silent = [name for name, probe in BY_NAME.items() if probe.assumption.silent]

    assert dict.fromkeys(silent, "not tried") == {name: rig.run(name, Situation()).verdict for name in silent}


@pytest.mark.parametrize(("is_cut", "verdict"), [(False, "holds"), (True, "fails")])
def test_a_table_with_many_aspects_settles_the_full_view_with_no_write(start, is_cut, verdict):
    given = estate()
    given["google"][ORDERS]["columns"] = {f"c{n}": {"aspects": {GOVERNANCE: {"status": "x"}}} for n in range(110)}
    rig = start(given)
    rig.world.google.quirks.full_view_stops_at_100 = is_cut

    assert rig.run("full_view_lists_every_aspect", Situation()).verdict == verdict


def test_a_new_scratch_table_fails_no_probe_while_the_catalog_lags(start):
    class Clock:
        now = time.time
        sleep = time.sleep

    given = estate()
    del given["google"][SCRATCH_TABLE]
    rig = start(given, clock=Clock, lag_s=0.5)
    rig.world.google.patch(
        {"google": {SCRATCH_TABLE: scratch_table() | {"columns": {"a": {"type": "RECORD"}, "a.b": {}}}}}
    )
    waiting_out_the_lag = RetryResult(lambda finding: finding.verdict != "not tried", max_tries=8, delay=0.1)

    assert waiting_out_the_lag(rig.run)("nested_column_takes_an_aspect").verdict == "holds"


WRITERS = {
    "old_etag_is_refused": "bigquery.write",
    "label_patch_leaves_others": "bigquery.write",
    "null_clears_a_description": "bigquery.write",
    "full_view_lists_every_aspect": "catalog.write",
    "one_pair_is_linked_once": "link.write",
    "put_stores_a_date": "collibra.write",
    "put_clears_an_attribute": "collibra.write",
}


@pytest.mark.parametrize("name", WRITERS)
def test_an_interruption_just_after_a_write_leaves_nothing_behind(rig, name, monkeypatch):
    import grpc
    import requests

    before = contents(rig.world)
    interrupted = []

    def interrupting(call):
        def wrapped(*arguments, **options):
            answer = call(*arguments, **options)
            if not interrupted and contents(rig.world) != before:
                interrupted.append(name)
                raise KeyboardInterrupt
            return answer

        return wrapped

    monkeypatch.setattr(requests.Session, "send", interrupting(requests.Session.send))
    unary = grpc._channel._UnaryUnaryMultiCallable
    monkeypatch.setattr(unary, "with_call", interrupting(unary.with_call))
    monkeypatch.setattr(unary, "__call__", interrupting(unary.__call__))

    with pytest.raises(KeyboardInterrupt):
        rig.run(name)


@pytest.mark.parametrize("name", WRITERS)
def test_a_write_that_is_forbidden_settles_nothing(rig, name):
    rig.world.gate.set_faults([Fault(call=WRITERS[name], status=403)])

    assert rig.run(name).verdict == "not tried"


def test_what_could_not_be_undone_is_reported_and_a_later_run_removes_it(rig):
    rig.world.gate.set_faults([Fault(call="bigquery.write", status=503, lands=True)])
    assert rig.run("old_etag_is_refused").verdict == "not tried"

    site = rig.services.probes.site(SCRATCH)
    real_read = site.bigquery.read

    def read(path):
        table = real_read(path)
        if "catalog_sync_doctor_1" in table.resource["labels"]:
            rig.world.gate.set_faults([Fault(call="bigquery.write", status=503)])
        return table

    site.bigquery.read = read
    finding = BY_NAME["old_etag_is_refused"].run(site)
    assert (finding.verdict, "may be left behind" in finding.note) == ("fails", True)

    rig.world.gate.set_faults([])
    assert rig.run("old_etag_is_refused").verdict == "holds"


def test_a_probe_whose_time_has_run_out_makes_no_more_calls_but_still_undoes_its_write(rig):
    site = rig.services.probes.site(SCRATCH)

    def slow(_):
        rig.clock.sleep(60)

    rig.world.google.on_own_write.append(slow)
    try:
        finding = BY_NAME["label_patch_leaves_others"].run(site)
    finally:
        rig.world.google.on_own_write.remove(slow)

    assert (finding.verdict, finding.note) == ("not tried", "It needs quicker answers, since its time ran out.")


@pytest.mark.parametrize(
    ("state", "minutes_ago", "verdict"),
    [("succeeded", 20, "holds"), ("running", 1, "not tried"), ("running", 20, "fails")],
)
def test_the_latest_run_shows_whether_tasks_reach_the_worker(rig, state, minutes_ago, verdict):
    run = Run("1", "plan", rig.clock.now() - 60 * minutes_ago, 1, "admin", state=state)
    site = rig.services.probes.site(Situation(latest_run=run))
    site.settings = site.settings.model_copy(update={"worker_url": "https://worker.example"})

    assert BY_NAME["tasks_reach_the_worker"].run(site).verdict == verdict
