"""The worker's two queues, on Cloud Tasks."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any

from catalog_sync.adapters.google.clients import Caller, GoogleClients
from catalog_sync.parallel import in_parallel
from catalog_sync.ports.errors import TASKS, AlreadyThere
from catalog_sync.ports.pacing import Clock
from catalog_sync.ports.queue import Task

DISPATCH_DEADLINE = timedelta(seconds=540)
PARALLEL_CREATES = 16
MAX_TIMEOUT_SECONDS = 20
"""Cloud Tasks refuses a call whose deadline is more than 30 seconds away by its own clock."""


class CloudTasks:
    def __init__(self, clients: GoogleClients, clock: Clock) -> None:
        self._clients = clients
        self._settings = clients.settings
        self._call = Caller(TASKS, clients, clock, max_timeout=MAX_TIMEOUT_SECONDS)

    def add(self, tasks: Iterable[Task]) -> None:
        in_parallel(self._create, list(tasks), PARALLEL_CREATES)

    def _create(self, task: Task) -> None:
        queue = self._settings.bulk_queue if task.lane == "bulk" else self._settings.edits_queue
        content: dict[str, Any] = {"http_request": self._http_request(task), "dispatch_deadline": DISPATCH_DEADLINE}
        if task.name is not None:
            # A hash makes a legal ID of any text, and IDs that share a prefix would slow the queue.
            content["name"] = f"{queue}/tasks/{sha256(task.name.encode()).hexdigest()}"
        if task.due is not None:
            content["schedule_time"] = datetime.fromtimestamp(task.due, UTC)
        with suppress(AlreadyThere):
            self._call.retried(self._clients.tasks.create_task, {"parent": queue, "task": content})

    def _http_request(self, task: Task) -> dict[str, Any]:
        url = self._settings.worker_url
        return {
            "url": url,
            "http_method": "POST",
            "headers": {"Content-Type": "application/json"},
            "body": task.body,
            "oidc_token": {"service_account_email": self._settings.tasks_account, "audience": url.rstrip("/")},
        }
