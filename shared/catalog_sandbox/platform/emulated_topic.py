"""The topic and its push subscription on Google's Pub/Sub emulator.

The emulator cannot say what it has yet to deliver. So a second subscription lists all that was published, and pushes
come through a relay that notes which were acknowledged.
"""

import base64
import json
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from werkzeug import Request, Response

from catalog_sandbox import loopback
from catalog_sandbox.deployment import SUBSCRIPTION, TOPIC
from catalog_sandbox.errors import NotSettled, SandboxError
from catalog_sandbox.platform.emulators import pubsub_emulator
from catalog_sandbox.platform.pubsub import ACKNOWLEDGING
from catalog_sandbox.web_server import listen, serving

COPY_SUBSCRIPTION = f"{SUBSCRIPTION}-copy"
ACK_DEADLINE_S = 600


class EmulatedTopic:
    def __init__(self, host: str, on_change_url: str) -> None:
        self.host = host
        self._on_change_url = on_change_url
        self._published: set[str] = set()
        self._acknowledged: set[str] = set()
        self._changed = threading.Condition()

    def create(self, relay_url: str) -> None:
        subscription = {"topic": TOPIC, "ackDeadlineSeconds": ACK_DEADLINE_S}
        retry_policy = {"minimumBackoff": "1s", "maximumBackoff": "60s"}
        self._call("PUT", TOPIC, {})
        self._call("PUT", COPY_SUBSCRIPTION, subscription)
        self._call(
            "PUT", SUBSCRIPTION, subscription | {"pushConfig": {"pushEndpoint": relay_url}, "retryPolicy": retry_policy}
        )

    def publish(self, data: bytes, attributes: Mapping[str, str]) -> str:
        message = {"data": base64.b64encode(data).decode(), "attributes": dict(attributes)}
        return str(self._call("POST", f"{TOPIC}:publish", {"messages": [message]})["messageIds"][0])

    def note_new_messages(self) -> bool:
        """Whether any were published since this was last asked."""
        known = len(self._published)
        pull = {"maxMessages": 1000, "returnImmediately": True}
        while received := self._call("POST", f"{COPY_SUBSCRIPTION}:pull", pull).get("receivedMessages"):
            self._published |= {each["message"]["messageId"] for each in received}
            self._call("POST", f"{COPY_SUBSCRIPTION}:acknowledge", {"ackIds": [each["ackId"] for each in received]})
        return len(self._published) > known

    def await_acknowledgements(self, deadline: float) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._published <= self._acknowledged, deadline - time.monotonic()):
                raise NotSettled(f"not settled: {len(self._published - self._acknowledged)} messages are waiting")

    def relay(self, request: Request) -> Response:
        body = request.get_data()
        headers = {"Content-Type": "application/json"}
        try:
            status = loopback.send("POST", self._on_change_url, body, headers, timeout=ACK_DEADLINE_S).status
        except OSError:
            status = 502
        if status in ACKNOWLEDGING:
            with self._changed:
                self._acknowledged.add(json.loads(body)["message"]["messageId"])
                self._changed.notify_all()
        return Response(status=status)

    def _call(self, method: str, resource: str, body: Mapping[str, object]) -> Any:
        url = f"http://{self.host}/v1/{resource}"
        headers = {"Content-Type": "application/json"}
        answer = loopback.send(method, url, json.dumps(body).encode(), headers, timeout=30)
        if answer.status != 200:
            raise SandboxError(f"the Pub/Sub emulator answered {answer.status} about {resource}: {answer.body[:200]!r}")
        return json.loads(answer.body)


@contextmanager
def emulated_topic(on_change_url: str) -> Iterator[EmulatedTopic]:
    with pubsub_emulator() as host, listen(0) as listener:
        topic = EmulatedTopic(host, on_change_url)
        with serving(Request.application(topic.relay), listener) as relay_url:
            topic.create(relay_url)
            yield topic
