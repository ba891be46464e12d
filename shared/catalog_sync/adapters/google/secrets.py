"""Secret Manager."""

from catalog_sync.adapters.google.clients import Caller, GoogleClients
from catalog_sync.ports.pacing import Clock


def read_secret(clients: GoogleClients, clock: Clock, name: str) -> bytes:
    """`name` is a version's, such as `projects/acme/secrets/collibra/versions/latest`."""
    version = Caller("Secret Manager", clients, clock).retried(clients.secrets.access_secret_version, {"name": name})
    return bytes(version.payload.data)
