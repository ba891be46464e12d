"""A body too large for its document lies in `chunks`, under a generation that is used once.

The chunks are written first, and the commit that moves the document on to them deletes those it had before.
"""

import secrets
from collections.abc import Iterable
from contextlib import suppress

from catalog_sync.adapters.store.firestore.calls import Firestore
from catalog_sync.adapters.store.firestore.messages import Message, Stored, deletions, field_filter, query_of, stamps
from catalog_sync.parallel import in_chunks
from catalog_sync.ports.errors import STORE, ServiceError, Unavailable
from catalog_sync.ports.pacing import Clock

CHUNKS = "chunks"
DOCUMENT_BYTES = 1_000_000
"""What a body and its tags may take of a document's 1 MiB."""
DOCUMENTS_PER_REQUEST = 3
"""Of that size. A request may be 10 MiB, but only 4 to Google's emulator."""
DELETIONS_PER_COMMIT = 200
ORPHANED_AFTER_SECONDS = 3600


class Chunks:
    def __init__(self, firestore: Firestore, clock: Clock) -> None:
        self._firestore = firestore
        self._clock = clock
        self._seen: dict[str, list[str]] = {}
        """The chunks of the large documents that we have read or written. A sweep finds any others."""
        self._next_sweep = 0.0

    def write(self, owner: str, body: bytes, expires: float | None) -> list[str]:
        self._sweep_if_due()
        stem = f"{self._firestore.root}/{CHUNKS}/{secrets.token_hex(12)}"
        shared = {"owner": {"string_value": owner}, "written": {"double_value": self._clock.now()}} | stamps(expires)
        chunks: list[Message] = []
        for number, part in enumerate(in_chunks(body, DOCUMENT_BYTES)):
            chunks.append({"name": f"{stem}-{number}", "fields": shared | {"body": {"bytes_value": part}}})
        for batch in in_chunks(chunks, DOCUMENTS_PER_REQUEST):
            self._firestore.commit([{"update": chunk} for chunk in batch])
        return [str(chunk["name"]) for chunk in chunks]

    def read(self, head: Stored) -> bytes | None:
        """None where the document has expired and its chunks were the first to be cleaned away."""
        names = self._named_by(head)
        self._seen[head.name] = names
        parts = {chunk.name: chunk.fields["body"].bytes_value for chunk in self._firestore.get(names)}
        if len(parts) == len(names):
            return b"".join(parts[name] for name in names)
        if "expires" in head.fields and head.fields["expires"].timestamp_value.seconds <= self._clock.now():
            return None
        raise Unavailable(STORE, "A large document changed while it was being read.")

    def last_seen(self, owners: list[str]) -> list[str]:
        chunks: list[str] = []
        for owner in owners:
            chunks.extend(self._seen.get(owner, ()))
        return chunks

    def note_written(self, owners: list[str], spilled: dict[str, list[str]]) -> None:
        for owner in owners:
            self._seen.pop(owner, None)
        self._seen.update(spilled)

    def discard(self, names: Iterable[str]) -> None:
        with suppress(ServiceError):  # The next sweep will get them.
            for batch in in_chunks(list(names), DELETIONS_PER_COMMIT):
                self._firestore.commit(deletions(batch))

    def _named_by(self, head: Stored) -> list[str]:
        return [f"{self._firestore.root}/{CHUNKS}/{each}" for each in head.fields["chunks"].string_value.split()]

    def _sweep_if_due(self) -> None:
        """Removes the chunks left by a writer that died, or that overwrote a large document it had never read."""
        now = self._clock.now()
        if now < self._next_sweep:
            return
        self._next_sweep = now + ORPHANED_AFTER_SECONDS
        query = query_of(CHUNKS, field_filter("written", "LESS_THAN", {"double_value": now - ORPHANED_AFTER_SECONDS}))
        with suppress(ServiceError):
            old = self._firestore.query(query | {"select": {"fields": [{"field_path": "owner"}]}})
            if not old:
                return
            owners = {chunk.fields["owner"].string_value for chunk in old}
            orphans = {chunk.name for chunk in old}
            for head in self._firestore.get(list(owners), only=["chunks"]):
                orphans.difference_update(self._named_by(head))
            self.discard(orphans)
