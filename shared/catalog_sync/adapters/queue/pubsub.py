"""Publishes hints to the deployment's topic."""

from collections.abc import Iterable
from concurrent.futures import wait

from catalog_sync.adapters.google.clients import GoogleClients, translated
from catalog_sync.adapters.retries import with_retries
from catalog_sync.ports.errors import PUBSUB
from catalog_sync.ports.pacing import Clock


class PubSub:
    def __init__(self, clients: GoogleClients, clock: Clock) -> None:
        self._clients = clients
        self._clock = clock

    def publish(self, messages: Iterable[bytes]) -> None:
        if unsent := list(messages):
            with_retries(self._clock, lambda: self._send(unsent))

    def _send(self, unsent: list[bytes]) -> None:
        """Leaves in the list only the messages that failed, so that a retry does not repeat the others."""
        client = self._clients.publisher
        settings = self._clients.settings
        timeout = settings.call_timeout_seconds
        with translated(PUBSUB):
            futures = [client.publish(settings.topic, message, retry=None, timeout=timeout) for message in unsent]
            accepted = {future for future in wait(futures, 2 * timeout).done if future.exception() is None}
            unsent[:] = [message for message, future in zip(unsent, futures, strict=True) if future not in accepted]
            for future in futures:
                future.result(timeout=0)
