"""Kills the functions at a chosen write, as SIGKILL would: whatever they try afterwards reaches nobody."""

import threading
from contextlib import contextmanager
from unittest.mock import patch

from catalog_sandbox.gate import Failed
from catalog_sync.ports.errors import STORE, Unavailable

FUNCTIONS = ("api", "on_change", "worker")


class Crash:
    """Counts the writes to Collibra, Google, the queue and the store. Each gives two moments: before it, and after."""

    def __init__(self, app, is_fatal):
        self.at = None
        """The kind of write at which it happened, and `before` or `after`."""
        self._app = app
        self._is_fatal = is_fatal
        self._moments = 0
        self._lock = threading.Lock()

    def before(self, call, paths=()):
        self._pass(call, "before")

    def after(self, call, paths=()):
        self._pass(call, "after")

    def _pass(self, call, when):
        with self._lock:
            if call.endswith(".write") and not self.at:
                self._moments += 1
                if self._is_fatal(self._moments, call, when):
                    self.at = call, when
                    self._app.world.tasks.hold()
                    self._app.world.pubsub.hold()
        if self.at:
            # Neither is retried in place, so the dead process is quickly out of the way.
            raise Unavailable(STORE, "killed") if call == "store.write" else Failed(400)

    def around(self, commit):
        def guarded(writes):
            self.before("store.write")
            versions = commit(writes)
            self.after("store.write")
            return versions

        return guarded


@contextmanager
def crashing(app, is_fatal):
    """`is_fatal(number, call, when)` picks the moment. Afterwards deliveries are held until `revive`.

    A dead process records nothing, and does not give its leases back.
    """
    crash, gate = Crash(app, is_fatal), app.world.gate
    stores = [app.functions.services(name).store for name in FUNCTIONS]
    patches = [patch.object(store, "commit", crash.around(store.commit)) for store in stores]
    gate.before.append(crash.before)
    gate.after.append(crash.after)
    for each in patches:
        each.start()
    try:
        yield crash
        app.settle()
    finally:
        gate.before.remove(crash.before)
        gate.after.remove(crash.after)
        for each in patches:
            each.stop()


def revive(app):
    """A cold start, once the dead process's leases have run out."""
    app.restart()
    app.clock.skip(app.settings.lease_seconds + 1)
    app.world.tasks.release()
    app.world.pubsub.release()
    app.settle()
