"""The stand-ins, with the real functions and a store, behind one front door."""

import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from catalog_sandbox import loopback
from catalog_sandbox.errors import SandboxError
from catalog_sandbox.front_door import front_door
from catalog_sandbox.functions import THREADS, Function, entry_points
from catalog_sandbox.platform.deliveries import Skip
from catalog_sandbox.platform.emulated_topic import EmulatedTopic, emulated_topic
from catalog_sandbox.platform.emulators import firestore_emulator
from catalog_sandbox.stand_ins import Estate, StandIns
from catalog_sandbox.web_server import listen, serving

STORES = ("sqlite", "firestore")


class Sandbox(StandIns):
    """A context manager. Once entered, every function has answered a request, and `url` serves."""

    url: str
    folder: Path
    functions: dict[str, Function]
    function_variables: dict[str, str]
    """What the functions were started with: `environment()`, the store, the worker's URL and the extras."""

    def __init__(
        self,
        estate: Estate,
        *,
        port: int = 0,
        latency_ms: float = 0,
        quotas: bool = False,
        lag_s: float = 0,
        store: str = "sqlite",
        pubsub_emulator: bool = False,
        extra_environment: Mapping[str, str] | None = None,
        source: Path | None = None,
    ) -> None:
        if store not in STORES:
            raise SandboxError(f"the store must be {' or '.join(STORES)}, not {store!r}")
        super().__init__(estate, latency_ms=latency_ms, quotas=quotas, lag_s=lag_s)
        self._port = port
        self._store = store
        self._wants_pubsub_emulator = pubsub_emulator
        self._emulated_topic: EmulatedTopic | None = None
        self._extra_environment = dict(extra_environment or {})
        self._source = source or entry_points()

    def kill(self, name: str) -> None:
        """SIGKILL for `api`, `on_change` or `worker`, which then starts again."""
        self.functions[name].kill()

    def pids(self, name: str) -> list[int]:
        return self.functions[name].pids()

    def logs(self, name: str) -> str:
        return self.functions[name].log.read_text(encoding="utf-8", errors="replace")

    def tick(self, job: str) -> loopback.Answer:
        try:
            return super().tick(job)
        except ConnectionRefusedError:
            self.functions["worker"].await_ready()
            return super().tick(job)

    def settle(self, horizon: float = 15, skip: Skip | None = None, timeout: float = 120) -> None:
        deadline = time.monotonic() + timeout
        super().settle(horizon, skip, timeout)
        while topic := self._emulated_topic:
            topic.await_acknowledgements(deadline)
            super().settle(horizon, skip, deadline - time.monotonic())
            if not topic.note_new_messages():
                return

    def _start(self, stack: ExitStack) -> None:
        listener = stack.enter_context(listen(self._port))
        temporary = tempfile.TemporaryDirectory(prefix="catalog-sync-", ignore_cleanup_errors=True)
        self.folder = Path(stack.enter_context(temporary))
        super()._start(stack)
        store = self._start_store(stack)
        self.functions = {name: Function(name, self._source, self.folder) for name in THREADS}
        on_change_url = self.functions["on_change"].url
        worker_url = self.functions["worker"].url
        self.function_variables = {**self.environment(), **store, "CATALOG_SYNC_WORKER_URL": worker_url}
        if self._wants_pubsub_emulator:
            self._emulated_topic = stack.enter_context(emulated_topic(on_change_url))
            self.function_variables["PUBSUB_EMULATOR_HOST"] = self._emulated_topic.host
        self.function_variables |= self._extra_environment
        self._start_functions(stack)
        self.connect(on_change_url, worker_url)
        self.url = stack.enter_context(serving(front_door(self, self.functions["api"]), listener))

    def _start_store(self, stack: ExitStack) -> dict[str, str]:
        if self._store == "sqlite":
            return {"CATALOG_SYNC_SQLITE_PATH": str(self.folder / "store.sqlite")}
        host = stack.enter_context(firestore_emulator())
        return {"FIRESTORE_EMULATOR_HOST": host, "CATALOG_SYNC_FIRESTORE_DATABASE": "catalog-sync"}

    def _start_functions(self, stack: ExitStack) -> None:
        for function in self.functions.values():
            function.start(self.function_variables)
            stack.callback(function.stop)
        for function in self.functions.values():
            function.await_ready()

    def _publish(self, data: bytes, attributes: dict[str, str]) -> str:
        return (self._emulated_topic or self.pubsub).publish(data, attributes)
