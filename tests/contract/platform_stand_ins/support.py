"""A clock, a receiver of deliveries, and real clients with no credentials."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from google.cloud import tasks_v2

from catalog_sandbox import deployment
from catalog_sandbox.stand_ins import StandIns

ESTATE = {
    "projects": {"acme": 460474087160},
    "google": {"acme>sales>orders": {"description": "By hand", "columns": {"id": {}}}},
    "collibra": {"assets": {"BigQuery>acme>sales>orders": {"status": "Accepted"}}},
}
HANG_UP = 0


class Clock:
    """Stands still unless it is moved, so that times can be compared exactly."""

    def __init__(self):
        self.start = self.time = 1_800_000_000.0

    def now(self):
        return self.time

    def skip(self, seconds):
        self.time += seconds

    def elapsed(self):
        return self.time - self.start


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes
    at: float


class Receiver(ThreadingHTTPServer):
    """Notes each request, and answers with the status that `answer` gives."""

    request_queue_size = 128

    def __init__(self, clock):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.clock = clock
        self.received = []
        self.arrivals = threading.Semaphore(0)
        self.answer = lambda received: 204

    def answer_in_turn(self, *statuses):
        remaining = iter(statuses)
        self.answer = lambda received: next(remaining, 204)

    def await_arrivals(self, count):
        assert all(self.arrivals.acquire(timeout=10) for _ in range(count))

    def times(self):
        return [each.at for each in self.received]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        received = Received(self.path, dict(self.headers), body, self.server.clock.elapsed())
        self.server.received.append(received)
        self.server.arrivals.release()
        if (status := self.server.answer(received)) != HANG_UP:
            self.send_response(status)
            self.end_headers()

    def log_message(self, *args):
        pass


class Rig:
    def __init__(self, stand_ins, clock, receiver, channel):
        self.stand_ins = stand_ins
        self.clock = clock
        self.receiver = receiver
        self.channel = channel

    def client(self, kind):
        """A transport that is given a channel looks for no credentials."""
        return kind(transport=kind.get_transport_class("grpc")(channel=self.channel))

    def settle(self, **options):
        self.stand_ins.settle(skip=self.clock.skip, **{"timeout": 20} | options)

    def run_for(self, seconds):
        self.stand_ins.run_for(seconds, self.clock.skip, timeout=20)

    def create_task(self, body=b"{}", queue=deployment.EDITS_QUEUE, http=None, **fields):
        token = {"service_account_email": deployment.TASKS_ACCOUNT}
        request = {"url": self.receiver.url, "body": body, "oidc_token": token} | (http or {})
        return self.client(tasks_v2.CloudTasksClient).create_task(parent=queue, task={"http_request": request} | fields)


@contextmanager
def rigged(estate=ESTATE, **options):
    clock = Clock()
    with (
        Receiver(clock) as receiver,
        StandIns(estate, now=clock.now, **options) as stand_ins,
        grpc.insecure_channel(stand_ins.google_endpoint, [("grpc.enable_http_proxy", 0)]) as channel,
    ):
        threading.Thread(target=receiver.serve_forever, args=(0.002,), daemon=True).start()
        stand_ins.connect(receiver.url, receiver.url)
        try:
            yield Rig(stand_ins, clock, receiver, channel)
        finally:
            receiver.shutdown()
