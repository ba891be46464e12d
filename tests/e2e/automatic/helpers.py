"""What the tests of automatic sync and of full sync share."""

import threading
from contextlib import contextmanager

from tests.e2e.estates import STATUS, config, estate, governance

ONLY_STATUS = config(STATUS)
T0, T1, T2 = (f"acme>sales>t{n}" for n in range(3))
PATIENCE_SECONDS = 60


def tables(count, dataset="acme>sales"):
    return [f"{dataset}>t{n}" for n in range(count)]


def accepted(paths, **more):
    """An estate of tables without columns, whose assets have only a status."""
    return estate({path: {} for path in paths}, {path: {"status": "Accepted"} for path in paths}, **more)


def assets_patch(changes):
    return {"collibra": {"assets": {f"BigQuery>{name}": change for name, change in changes.items()}}}


def obsolete(paths):
    return assets_patch({path: {"status": "Obsolete"} for path in paths})


def statuses(app, paths):
    google = app.world.estate()["google"]
    return [(governance(google[path]) or {}).get("status") for path in paths]


def status_of(app, path):
    return statuses(app, [path])[0]


def kinds(app):
    return [problem["kind"] for problem in app.problems()]


def waiting(app):
    return app.get("/v1/status")["waiting"]


def run_of(app, run_id):
    return app.get(f"/v1/syncs/{run_id}")


def post(app, url):
    response = app.api.post(url)
    assert response.status_code in (200, 202), response.text
    return response.json


def at_call(app, kind, act, path=None, number=1):
    """Acts once, just before the stand-in serves that call."""
    left, lock = [number], threading.Lock()

    def observe(call, paths):
        with lock:
            is_meant = call == kind and (path is None or path in paths)
            left[0] -= is_meant
            is_now = is_meant and left[0] == 0
        if is_now:
            act()

    app.world.gate.before.append(observe)


@contextmanager
def stalled_at(app, kind, path=None):
    """The next such call hangs until the block ends. Yields a function that waits for it to come."""
    reached, released = threading.Event(), threading.Event()

    def hang():
        reached.set()
        released.wait(PATIENCE_SECONDS)

    def await_call():
        assert reached.wait(PATIENCE_SECONDS), f"no {kind} came"

    at_call(app, kind, hang, path)
    try:
        yield await_call
    finally:
        released.set()


def eventually(condition, meanwhile=lambda: None):
    """For what must happen while a call hangs, when nothing can settle. The clock does not run by itself."""
    pause = threading.Event()
    for _ in range(PATIENCE_SECONDS * 20):
        if condition():
            return
        meanwhile()
        pause.wait(0.05)
    raise AssertionError("it did not happen")
