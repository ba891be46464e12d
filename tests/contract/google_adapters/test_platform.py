import json

import pytest
from google.cloud import tasks_v2

from catalog_sandbox.gate import Fault
from catalog_sync.adapters.google.secrets import read_secret
from catalog_sync.adapters.queue.cloud_tasks import CloudTasks
from catalog_sync.adapters.queue.pubsub import PubSub
from catalog_sync.ports.errors import Absent, Forbidden, Unavailable
from catalog_sync.ports.queue import Task
from catalog_sync.rules.model.google import Project
from tests.contract.google_adapters.world import NUMBER

WORKER = "http://127.0.0.1:1/"


def queued(deliverer):
    return [delivery.item for delivery in deliverer.waiting()]


def test_a_task_goes_to_its_lanes_queue_with_the_workers_identity(start):
    stand_ins, google = start(worker_url=WORKER)
    settings, due = google.clients.settings, int(google.clock.now()) + 30
    CloudTasks(google.clients, google.clock).add([Task(b"1", "edits"), Task(b"2", "bulk", due=due)])
    edit, bulk = sorted(queued(stand_ins.tasks), key=lambda task: task.http_request.body)

    assert edit.name.startswith(settings.edits_queue)
    assert bulk.name.startswith(settings.bulk_queue)
    assert (bulk.schedule_time.timestamp(), bulk.dispatch_deadline.total_seconds()) == (due, 540)
    assert edit.http_request.url == WORKER
    assert edit.http_request.oidc_token == tasks_v2.OidcToken(
        service_account_email=settings.tasks_account, audience="http://127.0.0.1:1"
    )


def test_a_long_call_timeout_is_cut_to_what_cloud_tasks_accepts(start):
    stand_ins, google = start(worker_url=WORKER, call_timeout_seconds=40)
    CloudTasks(google.clients, google.clock).add([Task(b"1", "edits")])

    assert len(queued(stand_ins.tasks)) == 1


def test_of_tasks_with_one_name_only_the_first_is_kept(start):
    stand_ins, google = start(worker_url=WORKER)
    tasks = (Task(b"{}", "bulk", name=f"acme>sales>größe {n % 30}") for n in range(60))
    CloudTasks(google.clients, google.clock).add(tasks)

    assert len(queued(stand_ins.tasks)) == 30
    assert stand_ins.gate.counts() == {"tasks.write": 60}


def test_a_named_task_whose_answer_is_lost_is_queued_once(start):
    stand_ins, google = start(worker_url=WORKER)
    stand_ins.gate.set_faults([Fault("tasks.write", 503, lands=True)])
    CloudTasks(google.clients, google.clock).add([Task(b"{}", "edits", name="once")])

    assert (len(queued(stand_ins.tasks)), stand_ins.gate.counts()) == (1, {"tasks.write": 2})


def test_a_task_that_cannot_be_queued_is_an_error(start):
    stand_ins, google = start(worker_url=WORKER)
    stand_ins.gate.set_faults([Fault("tasks.write", 503)])

    with pytest.raises(Unavailable):
        CloudTasks(google.clients, google.clock).add([Task(b"{}", "edits")] * 3)


def test_publishing_returns_once_each_message_is_accepted_and_repeats_only_failures(start):
    stand_ins, google = start()
    stand_ins.gate.set_faults([Fault("pubsub.write", 503)])
    stand_ins.gate.before.append(lambda *_: stand_ins.gate.set_faults([]))
    messages = [b"%d" % n for n in range(250)]
    PubSub(google.clients, google.clock).publish(iter(messages))

    assert sorted(message.data for message in queued(stand_ins.pubsub)) == sorted(messages)
    assert stand_ins.gate.counts()["pubsub.write"] < 25


@pytest.mark.parametrize(("status", "kind", "calls"), [(503, Unavailable, 4), (403, Forbidden, 1)])
def test_a_message_that_is_not_accepted_is_an_error(start, status, kind, calls):
    stand_ins, google = start()
    stand_ins.gate.set_faults([Fault("pubsub.write", status)])
    with pytest.raises(kind):
        PubSub(google.clients, google.clock).publish([b"{}"])

    assert stand_ins.gate.counts() == {"pubsub.write": calls}


def test_pubsubs_emulator_wins_over_the_local_endpoint(start, monkeypatch):
    (emulator, _), (others, google) = start(), start()
    monkeypatch.setenv("PUBSUB_EMULATOR_HOST", emulator.google_endpoint)
    PubSub(google.clients, google.clock).publish([b"{}"])

    assert (emulator.gate.counts(), others.gate.counts()) == ({"pubsub.write": 1}, {})


def test_a_secret_is_read_by_its_versions_name(start):
    stand_ins, google = start()
    name = google.clients.settings.collibra_secret

    assert json.loads(read_secret(google.clients, google.clock, name)) == stand_ins.collibra.credentials
    with pytest.raises(Absent):
        read_secret(google.clients, google.clock, name.replace("latest", "9"))


def test_a_project_is_asked_for_once_under_either_name(start):
    stand_ins, google = start()

    assert {google.projects.get(each) for each in ("acme", NUMBER, "acme")} == {Project("acme", NUMBER)}
    assert sum(stand_ins.gate.counts().values()) == 1
    with pytest.raises(Forbidden):
        google.projects.get("nope")


def test_the_permissions_that_are_not_held_are_named(start):
    stand_ins, google = start()
    stand_ins.google.denied.add(("acme", "bigquery.tables.update"))

    assert google.projects.lacking("acme", ["bigquery.tables.get", "bigquery.tables.update"]) == [
        "bigquery.tables.update"
    ]
