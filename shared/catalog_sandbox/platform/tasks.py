"""Cloud Tasks: CreateTask, and the dispatch of HTTP tasks."""

import math
import re
import uuid
from urllib.parse import urlsplit

import grpc
from google.cloud.tasks_v2 import CreateTaskRequest, HttpMethod, HttpRequest, Task

from catalog_sandbox import loopback
from catalog_sandbox.gate import Gate
from catalog_sandbox.gcp.rpc import Refused, invalid
from catalog_sandbox.platform.deliveries import Deliverer, Delivery, Dispatcher
from catalog_sandbox.platform.rpc import unary_handler

QUEUE_NAME = re.compile(r"projects/[^/]+/locations/[^/]+/queues/[A-Za-z0-9-]{1,100}")
TASK_ID = re.compile(r"[A-Za-z0-9_-]{1,500}")
LARGEST_TASK = 1024 * 1024
MAX_URL_LENGTH = 2083
MAX_CALL_S = 30
NAME_TAKEN_S = 24 * 3600
FURTHEST_SCHEDULE_S = 30 * 24 * 3600
MIN_DEADLINE_S = 15
DEFAULT_DEADLINE_S = 600
MAX_DEADLINE_S = 1800
METHODS_WITH_BODY = (HttpMethod.POST, HttpMethod.PUT, HttpMethod.PATCH)
IGNORED_HEADERS = re.compile(r"(?i)host|content-length|user-agent|x-(google|appengine|cloudtasks)-.*")


class TasksStandIn(Deliverer[Task]):
    def __init__(self, gate: Gate, dispatcher: Dispatcher, queues: dict[str, int], account: str) -> None:
        """`queues` gives each queue's concurrent dispatches; `account` is the one that callers may act as."""
        super().__init__(dispatcher, queues)
        self._gate = gate
        self._account = account
        self._taken_until: dict[str, float] = {}

    def grpc_handler(self) -> grpc.GenericRpcHandler:
        method = "google.cloud.tasks.v2.CloudTasks/CreateTask"
        return unary_handler(self._gate, "tasks.write", method, CreateTaskRequest, self._create, MAX_CALL_S)

    def send(self, delivery: Delivery[Task]) -> int:
        task = delivery.item
        request = delivery.item.http_request
        if not self._is_connected_to(request.url):
            raise ConnectionError(f"{request.url} is not in the sandbox")
        headers = {name: value for name, value in request.headers.items() if not IGNORED_HEADERS.fullmatch(name)}
        headers |= _dispatch_headers(delivery)
        timeout = _deadline(task)
        return loopback.send(request.http_method.name, request.url, request.body, headers, timeout=timeout).status

    def finish(self, delivery: Delivery[Task], status: int | None) -> bool:
        if status is None or not 200 <= status < 300:
            return False
        self._taken_until[delivery.item.name] = self._gate.now() + NAME_TAKEN_S
        return True

    def _create(self, request: CreateTaskRequest) -> Task:
        queue = request.parent
        task = request.task
        now = self._gate.now()
        self._check_queue(queue)
        _check_task(task, queue, now)
        self._check_target(task.http_request)
        due = max(now, _schedule_time(task))
        task.name = task.name or f"{queue}/tasks/{uuid.uuid4().int >> 64}"
        _fill_in(task, now, due)
        with self._dispatcher.changed:
            if self._taken_until.get(task.name, -math.inf) > now:
                raise Refused(grpc.StatusCode.ALREADY_EXISTS, "Requested entity already exists")
            queued = self._enqueue(queue, task, due)
            self._taken_until[task.name] = math.inf if queued else now + NAME_TAKEN_S
        return _in_view(task, request.response_view)

    def _check_queue(self, queue: str) -> None:
        if not QUEUE_NAME.fullmatch(queue):
            raise invalid('Queue name must be formatted: "projects/PROJECT_ID/locations/LOCATION_ID/queues/QUEUE_ID".')
        if queue not in self._lanes:
            raise Refused(grpc.StatusCode.NOT_FOUND, "Queue does not exist.")

    def _check_target(self, request: HttpRequest) -> None:
        if not request.url.startswith(("http://", "https://")) or len(request.url) > MAX_URL_LENGTH:
            raise invalid(
                f"HttpRequest.url must start with http:// or https:// and fit in {MAX_URL_LENGTH} characters."
            )
        if request.body and (request.http_method or HttpMethod.POST) not in METHODS_WITH_BODY:
            raise invalid("A body is allowed only with POST, PUT or PATCH.")
        # Google would take such a task, and the private worker would then turn it away for ever.
        if not request.oidc_token.service_account_email:
            raise invalid("The worker is private, so a task needs oidc_token.service_account_email.")
        if (account := request.oidc_token.service_account_email) != self._account:
            raise Refused(
                grpc.StatusCode.PERMISSION_DENIED,
                f'The principal lacks IAM permission "iam.serviceAccounts.actAs" for the resource "{account}".',
            )
        if self.url and not self._is_connected_to(request.url):
            raise invalid(f"The sandbox delivers tasks only to {self.url}, not to {request.url}.")

    def _is_connected_to(self, url: str) -> bool:
        return urlsplit(url)[:2] == urlsplit(self.url)[:2]


def _check_task(task: Task, queue: str, now: float) -> None:
    if task.name and not task.name.startswith(f"{queue}/tasks/"):
        raise invalid(f'Task name must be formatted: "{queue}/tasks/TASK_ID".')
    if task.name and not TASK_ID.fullmatch(task.name.removeprefix(f"{queue}/tasks/")):
        raise invalid("Task ID must have only letters, digits, hyphens and underscores, and at most 500 of them.")
    if Task.pb(task).ByteSize() > LARGEST_TASK:
        raise invalid("Task size too large")
    if _schedule_time(task) > now + FURTHEST_SCHEDULE_S:
        raise invalid("Task.scheduleTime must be no more than 720h in the future.")
    if not MIN_DEADLINE_S <= _deadline(task) <= MAX_DEADLINE_S:
        raise invalid("Task.dispatchDeadline must be between [15s, 30m].")


def _schedule_time(task: Task) -> float:
    return float(Task.pb(task).schedule_time.ToMicroseconds() / 1e6)


def _deadline(task: Task) -> float:
    if "dispatch_deadline" not in task:
        return DEFAULT_DEADLINE_S
    return float(Task.pb(task).dispatch_deadline.ToMicroseconds() / 1e6)


def _fill_in(task: Task, now: float, due: float) -> None:
    fields = Task.pb(task)
    fields.create_time.FromSeconds(int(now))
    fields.schedule_time.FromMicroseconds(round(due * 1e6))
    fields.dispatch_deadline.FromMicroseconds(round(_deadline(task) * 1e6))
    fields.http_request.http_method = fields.http_request.http_method or HttpMethod.POST


def _in_view(task: Task, view: Task.View) -> Task:
    shown = Task(task, view=view or Task.View.BASIC)
    if view != Task.View.FULL:
        shown.http_request.body = b""
    return shown


def _dispatch_headers(delivery: Delivery[Task]) -> dict[str, str]:
    *_, queue_id, _, task_id = delivery.item.name.split("/")
    failures = delivery.failures
    headers = {
        "User-Agent": "Google-Cloud-Tasks",
        "X-CloudTasks-QueueName": queue_id,
        "X-CloudTasks-TaskName": task_id,
        "X-CloudTasks-TaskRetryCount": str(len(failures)),
        "X-CloudTasks-TaskExecutionCount": str(sum(status is not None and status < 500 for status in failures)),
        "X-CloudTasks-TaskETA": f"{delivery.due:.6f}",
    }
    if failures and failures[-1] is not None:
        headers["X-CloudTasks-TaskPreviousResponse"] = str(failures[-1])
    return headers
