"""Pub/Sub: Publish to one topic, its push subscription, and that subscription's dead letters."""

import base64
import itertools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import grpc
from google.pubsub_v1 import PublishRequest, PublishResponse, PubsubMessage

from catalog_sandbox import loopback
from catalog_sandbox.gate import Gate
from catalog_sandbox.gcp.rpc import Refused, invalid
from catalog_sandbox.platform.deliveries import Deliverer, Delivery, Dispatcher
from catalog_sandbox.platform.rpc import unary_handler

TOPIC_NAME = re.compile(r"projects/[^/]+/topics/(?!goog)[A-Za-z][A-Za-z0-9_.~+%-]{2,254}")
ACKNOWLEDGING = frozenset({102, 200, 201, 202, 204})
PUSHES_IN_FLIGHT = 32
LARGEST_REQUEST = 10_000_000
MAX_MESSAGES = 1000
MAX_ATTRIBUTES = 100
MAX_KEY_BYTES = 256
MAX_VALUE_BYTES = 1024


@dataclass(frozen=True)
class Message:
    id: str
    data: bytes
    attributes: Mapping[str, str]
    published: float


class PubSubStandIn(Deliverer[Message]):
    def __init__(self, gate: Gate, dispatcher: Dispatcher, topic: str, subscription: str) -> None:
        super().__init__(dispatcher, {subscription: PUSHES_IN_FLIGHT})
        self.ack_deadline_s: float = 600
        self.max_attempts = 100
        self._gate = gate
        self._topic = topic
        self._subscription = subscription
        self._ids = itertools.count(10**15)
        self._dead: list[Message] = []

    def grpc_handler(self) -> grpc.GenericRpcHandler:
        method = "google.pubsub.v1.Publisher/Publish"
        return unary_handler(self._gate, "pubsub.write", method, PublishRequest, self._publish)

    def publish(self, data: bytes, attributes: Mapping[str, str] | None = None) -> str:
        """Publishes as someone other than the product would: uncounted, and safe from faults."""
        message = Message(str(next(self._ids)), data, dict(attributes or {}), self._gate.now())
        self._enqueue(self._subscription, message, message.published)
        return message.id

    def dead_letters(self) -> list[Message]:
        return list(self._dead)

    def replay_dead_letters(self) -> int:
        """Publishes each again, and returns how many there were."""
        with self._dispatcher.changed:
            dead = self._dead
            self._dead = []
            for message in dead:
                self.publish(message.data, message.attributes)
        return len(dead)

    def send(self, delivery: Delivery[Message]) -> int:
        envelope = {
            "message": _as_pushed(delivery.item),
            "subscription": self._subscription,
            "deliveryAttempt": len(delivery.failures) + 1,
        }
        body = json.dumps(envelope).encode()
        headers = {"Content-Type": "application/json"}
        return loopback.send("POST", self.url, body, headers, timeout=self.ack_deadline_s).status

    def finish(self, delivery: Delivery[Message], status: int | None) -> bool:
        if status in ACKNOWLEDGING:
            return True
        if len(delivery.failures) + 1 < self.max_attempts:
            return False
        self._dead.append(delivery.item)
        return True

    def _publish(self, request: PublishRequest) -> PublishResponse:
        if not TOPIC_NAME.fullmatch(request.topic):
            raise invalid(f"Invalid resource name given (name={request.topic}).")
        if request.topic != self._topic:
            raise Refused(grpc.StatusCode.NOT_FOUND, f"Resource not found (resource={request.topic.split('/')[-1]}).")
        if PublishRequest.pb(request).ByteSize() > LARGEST_REQUEST:
            raise invalid(f"Request payload size exceeds the limit: {LARGEST_REQUEST} bytes.")
        if not 1 <= len(request.messages) <= MAX_MESSAGES:
            raise invalid(f"A request holds 1 to {MAX_MESSAGES} messages, not {len(request.messages)}.")
        for message in request.messages:
            _check_message(message)
        return PublishResponse(message_ids=[self.publish(each.data, each.attributes) for each in request.messages])


def _check_message(message: PubsubMessage) -> None:
    if not message.data and not message.attributes:
        raise invalid("Each message must contain either non-empty data, or at least one attribute.")
    if len(message.attributes) > MAX_ATTRIBUTES:
        raise invalid(f"A message has at most {MAX_ATTRIBUTES} attributes.")
    for key, value in message.attributes.items():
        if not 0 < len(key.encode()) <= MAX_KEY_BYTES or key.lower().startswith("goog"):
            raise invalid(f'An attribute key has 1 to {MAX_KEY_BYTES} bytes and does not begin with "goog".')
        if len(value.encode()) > MAX_VALUE_BYTES:
            raise invalid(f"An attribute value has at most {MAX_VALUE_BYTES} bytes.")


def _as_pushed(message: Message) -> dict[str, object]:
    published = datetime.fromtimestamp(message.published, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    fields: dict[str, object] = {
        "attributes": message.attributes,
        "data": base64.b64encode(message.data).decode(),
        "messageId": message.id,
        "message_id": message.id,
        "publishTime": published,
        "publish_time": published,
    }
    return {name: value for name, value in fields.items() if value}
