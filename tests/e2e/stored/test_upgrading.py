"""The migration itself: killed, repeated, raced, and entered through each door."""

import base64
import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, count

import pytest
from filelock import FileLock
from werkzeug.test import Client

from catalog_sync.ports.errors import STORE, Contended, Unavailable
from catalog_sync.ports.store import FORMAT, Put
from catalog_sync.rules.model.digest import digest
from catalog_sync.usecases.state.documents import LEASES
from catalog_sync.usecases.state.terms.propagation_documents import PROPAGATION_LEASE
from catalog_sync.usecases.upgrade import upgrade_store as upgrading
from catalog_sync.usecases.upgrade.upgrade_store import BOOKMARK, upgrade_store
from tests.e2e.cli.support import COMMAND
from tests.e2e.estates import estate
from tests.e2e.stored.support import (
    answered_differently,
    contents,
    deliver,
    deploy_recorded,
    holds,
    import_documents,
    new_process,
    on_firestore,
    recording,
)
from tests.e2e.terms.support import assign, holders

NAME = "format-1-lineage"
OLD_KEYS = [digest(kind, "") for kind in ("origins", "edges", "spread")]
PUSH = {"message": {"data": base64.b64encode(b'{"paths": ["acme>sales>mart"]}').decode()}}
DOORS = {
    "API": lambda app: app.api.get("/v1/status"),
    "console": lambda app: app.api.get("/"),
    "push": lambda app: Client(app.wsgi("on_change")).post("/", json=PUSH),
    "task": lambda app: Client(app.wsgi("worker")).post("/", json={"kind": "terms"}),
    "poller": lambda app: Client(app.wsgi("worker")).post("/poll"),
    "repair": lambda app: Client(app.wsgi("worker")).post("/repair"),
}


class WatchedStore:
    """Tells `before` and `after` the name of each call."""

    def __init__(self, store, before=lambda call: None, after=lambda call: None):
        self._store = store
        self._before = before
        self._after = after

    def __getattr__(self, call):
        def watched(*arguments, **options):
            self._before(call)
            result = getattr(self._store, call)(*arguments, **options)
            self._after(call)
            return result

        return watched


class Killed(BaseException):
    pass


@pytest.fixture
def app(deploy, monkeypatch):
    monkeypatch.setattr(upgrading, "WRITES_PER_COMMIT", 4)
    return deploy_recorded(deploy, NAME)


@pytest.fixture
def undisturbed(deploy):
    """The store as a migration leaves it that nothing gets in the way of."""
    app = deploy_recorded(deploy, NAME)
    upgrade_store(new_process(app))
    return contents(app)


def watched(services, **observers):
    """A process that remembers nothing."""
    return replace(services, store=WatchedStore(services.store, **observers))


def kill_after_one_commit(services):
    def kill(call):
        if call == "commit":
            raise Killed

    with pytest.raises(Killed):
        upgrade_store(watched(services, after=kill))


def is_upgraded(store):
    bookmark = BOOKMARK.one(store)
    return bookmark is not None and bookmark.format == FORMAT


def test_killed_after_every_commit_it_ends_as_if_undisturbed(undisturbed, app):
    services = new_process(app)
    kills = 0
    while not is_upgraded(services.store):
        kill_after_one_commit(services)
        kills += 1
        assert kills < 20

    assert kills > 8
    assert contents(app) == undisturbed


def test_a_process_whose_every_commit_fails_once_and_then_loses_its_answer_gets_through(undisturbed, app):
    commits = count()

    def refuse(call):
        if call == "commit" and next(commits) % 2 == 0:
            raise Unavailable(STORE, "it is down")

    def lose(call):
        if call == "commit":
            raise Unavailable(STORE, "the answer was lost")

    services = watched(new_process(app), before=refuse, after=lose)
    while not is_upgraded(services.store):
        with pytest.raises(Unavailable):
            upgrade_store(services)
    upgrade_store(services)

    assert next(commits) > 16
    assert contents(app) == undisturbed


def test_a_second_run_writes_nothing_and_a_process_looks_only_once(app):
    upgrade_store(new_process(app))
    calls = []
    services = watched(new_process(app), before=calls.append)

    upgrade_store(services)
    upgrade_store(services)

    assert calls == ["get", "get"]


def test_migrations_that_stall_at_any_call_undo_none_of_the_work_done_meanwhile(app):
    """Each stalls one call later than the last, and the next runs meanwhile. They all wake after the real work."""
    services = new_process(app)
    # The first few stall before the upgrade has begun, and the others after.
    stalls = chain(range(6), count())
    started = []
    after_the_work = []

    def start_the_next():
        if is_upgraded(services.store):
            deliver(app, *recording(NAME)["tasks"])
            assign(app, "raw.x")
            after_the_work.append(contents(app))
            return
        calls = count()
        stall_at = next(stalls)
        started.append(stall_at)
        upgrade_store(watched(services, before=lambda _: next(calls) == stall_at and start_the_next()))
        if not after_the_work:
            start_the_next()

    start_the_next()

    assert len(started) > 12
    assert "mart" not in holders(app)
    assert [contents(app)] == after_the_work


def test_requests_that_reach_one_process_together_share_one_migration(deploy):
    alone = []
    upgrade_store(watched(new_process(deploy_recorded(deploy, NAME)), before=alone.append))
    together = []
    services = watched(new_process(deploy_recorded(deploy, NAME)), before=together.append)
    ready = threading.Barrier(8)

    def request(_):
        ready.wait()
        upgrade_store(services)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(request, range(8)))

    assert together == alone


@pytest.mark.parametrize("has_ended", [False, True])
def test_once_it_has_begun_an_instance_of_format_1_can_neither_read_nor_store_propagation(app, has_ended):
    """It would take an absent document for an empty one, and then overwrite the attributions in its own format."""
    services = new_process(app)
    store = services.store
    lease = LEASES.get(store, [PROPAGATION_LEASE])[PROPAGATION_LEASE]
    read_before = store.get("state", OLD_KEYS)

    kill_after_one_commit(services)
    if has_ended:
        upgrade_store(services)

    with pytest.raises(Contended):
        store.commit([LEASES.put(lease.value, lease.version)])
    for key in OLD_KEYS:
        with pytest.raises(Contended):
            store.commit([Put("state", key, read_before[key].body, read_before[key].version)])
        assert not isinstance(json.loads(store.get("state", [key])[key].body), dict)


def test_on_firestore_the_first_commit_stamps_the_document_that_all_work_reads_first(app, store):
    if store != "firestore":
        pytest.skip("SQLite has one format number for the whole file")
    assert {fields["format"].integer_value for fields in on_firestore(app).values()} == {1}

    kill_after_one_commit(new_process(app))

    assert on_firestore(app)["state", digest("control", "")]["format"].integer_value == FORMAT


def test_an_edge_that_format_1_drops_just_before_the_first_commit_stays_dropped(app):
    services = new_process(app)
    [stored] = services.store.get("state", [digest("edges", "")]).values()
    edges = json.loads(stored.body)
    edges["dropped"]["acme>sales>mart"] = edges["seen"].pop("acme>sales>mart")
    drops = [Put("state", stored.key, json.dumps(edges).encode(), stored.version)]

    def drop(call):
        if call == "commit" and drops:
            services.store.commit([drops.pop()])

    upgrade_store(watched(services, before=drop))

    assert app.get("/v1/lineage", path="acme>sales>report")["edges"] == []


def test_a_backup_of_format_1_that_is_imported_over_an_upgraded_store_is_upgraded_again(app):
    upgrade_store(new_process(app))

    import_documents(app, NAME)

    assert answered_differently(app, recording(NAME)["said"]) == []


@pytest.mark.parametrize("door", DOORS)
def test_each_door_upgrades_first_and_asks_for_another_delivery_while_it_cannot(app, door, monkeypatch):
    def refuse(*_):
        raise Unavailable(STORE, "it is down")

    store = new_process(app).store
    app.world.tasks.hold()
    with monkeypatch.context() as outage, app.counting() as calls:
        outage.setattr(type(store), "commit", refuse)
        assert DOORS[door](app).status_code == 503
    assert calls == {}

    assert DOORS[door](app).status_code in (200, 204)
    assert is_upgraded(store)


def test_the_command_line_upgrades_its_state_file_even_to_look_at_it(app, store, tmp_path):
    if store != "sqlite":
        pytest.skip("A state file is SQLite")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("CATALOG_SYNC_")}
    environment["GOOGLE_APPLICATION_CREDENTIALS"] = str(tmp_path / "no-credentials")

    command = [*COMMAND, "lineage", "--json", "--state", app.settings.sqlite_path]
    with FileLock(f"{app.settings.sqlite_path}.lock"):
        beside_another = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "Another catalog-sync" in beside_another.stdout + beside_another.stderr
    assert not is_upgraded(new_process(app).store)
    printed = subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    assert holds(json.loads(printed), recording(NAME)["said"]["/v1/lineage"])
    assert is_upgraded(new_process(app).store)


def test_the_viewers_service_writes_nothing_and_says_why_it_waits_until_the_upgrade_has_ended(app):
    app.restart(read_only=True)
    admins = replace(new_process(app), settings=app.settings.model_copy(update={"read_only": False}))

    for _ in ("before it has begun", "after its first commit", "after its second"):
        before = contents(app)
        for url in ("/v1/lineage", "/"):
            response = app.api.get(url)
            assert response.status_code == 503
            assert "being upgraded" in response.text
        assert contents(app) == before
        kill_after_one_commit(admins)

    upgrade_store(admins)
    assert answered_differently(app, recording(NAME)["said"]) == []


def test_the_viewers_service_also_waits_for_an_upgrade_that_begins_while_it_looks(app):
    admins = new_process(app)
    app.restart(read_only=True)
    calls = count()
    viewer = watched(new_process(app), before=lambda _: next(calls) == 1 and kill_after_one_commit(admins))

    with pytest.raises(Unavailable, match="being upgraded"):
        upgrade_store(viewer)


def test_the_viewers_service_works_on_a_fresh_store_and_leaves_it_empty(deploy):
    app = deploy(estate(), read_only=True)

    assert app.get("/v1/lineage")["edges"] == []
    assert app.api.get("/").status_code == 200
    assert contents(app) == {}


def test_a_fresh_store_gets_only_its_bookmark_in_one_commit(deploy):
    app = deploy(estate())
    services = new_process(app)

    kill_after_one_commit(services)

    assert is_upgraded(services.store)
    assert len(contents(app)) == 1
