"""The store's port, as Firestore's documents and queries."""

import heapq
import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from catalog_sync.adapters.retries import with_retries
from catalog_sync.adapters.store.firestore.calls import Firestore
from catalog_sync.adapters.store.firestore.chunks import DOCUMENT_BYTES, DOCUMENTS_PER_REQUEST, Chunks
from catalog_sync.adapters.store.firestore.messages import (
    TAG_BYTES,
    Message,
    Stored,
    deletions,
    field_filter,
    fields_of,
    id_of,
    precondition,
    prefix_range,
    query_of,
    starts_with,
    tag_array,
    version_of,
)
from catalog_sync.parallel import in_chunks
from catalog_sync.ports.errors import STORE, Contended, Refused
from catalog_sync.ports.pacing import Clock
from catalog_sync.ports.store import FORMAT, Cursor, Document, Index, Put, Write, one_page

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

COMPRESS_OVER_BYTES = 4096
TAGS_PER_QUERY = 30
PAGE = 200


class FirestoreStore:
    def __init__(
        self, project: str, database: str, credentials: Callable[[], "Credentials"], clock: Clock, timeout: float
    ) -> None:
        self._firestore = Firestore(f"projects/{project}/databases/{database or '(default)'}", credentials, timeout)
        self._chunks = Chunks(self._firestore, clock)
        self._clock = clock

    def get(self, collection: str, keys: Sequence[str]) -> dict[str, Document]:
        if not keys:
            return {}
        names = [self._name(collection, key) for key in dict.fromkeys(keys)]
        found = self._read(partial(self._firestore.get, names))
        return {document.key: _unpacked(stored, document) for stored, document in found if document}

    def commit(self, writes: Sequence[Write]) -> list[str]:
        if not writes:
            return []
        names = [self._name(write.collection, write.key) for write in writes]
        messages, spilled = self._prepare(writes, names)
        try:
            results = self._firestore.commit(messages + deletions(self._chunks.last_seen(names)))
        except Contended:
            self._chunks.discard(itertools.chain(*spilled.values()))
            raise
        self._chunks.note_written(names, spilled)
        versions = []
        for write, result in zip(writes, results, strict=False):
            if isinstance(write, Put):
                versions.append(version_of(result))
            else:
                versions.append("")
        return versions

    def scan(
        self,
        collection: str,
        index: Index,
        prefix: str = "",
        *,
        after: Cursor | None = None,
        descending: bool = False,
        limit: int,
    ) -> list[Document]:
        low, high = prefix_range(prefix)
        start: list[Message] | None = None
        if after:
            value = after[0].encode()
            if descending and value < low:
                return []
            if not descending and value >= high:
                return []
            if low <= value < high:
                start = [{"bytes_value": value}, {"reference_value": self._name(collection, after[1])}]
        query = query_of(collection, starts_with(index, prefix))
        found = self._pages(query, index, start, descending, min(limit, 5 * PAGE))
        return one_page(itertools.islice(found, limit))

    def count(self, collection: str, index: Index, prefix: str = "") -> int:
        return with_retries(
            self._clock, lambda: self._firestore.count(query_of(collection, starts_with(index, prefix)))
        )

    def find(self, collection: str, tags: Sequence[str]) -> Iterator[Document]:
        streams = []
        for group in in_chunks(sorted(set(tags)), TAGS_PER_QUERY):
            query = query_of(collection, field_filter("tags", "ARRAY_CONTAINS_ANY", tag_array(group)))
            streams.append(self._pages(query))
        # Each query comes in the order of keys, so a document that several match is repeated only next to itself.
        previous_key = None
        for document in heapq.merge(*streams, key=lambda document: document.key):
            if document.key != previous_key:
                yield document
            previous_key = document.key

    def _name(self, collection: str, key: str) -> str:
        # Firestore reserves IDs of the form __x__.
        return f"{self._firestore.root}/{collection}/k{key}"

    def _prepare(self, writes: Sequence[Write], names: list[str]) -> tuple[list[Message], dict[str, list[str]]]:
        """The commit's messages, and by document the chunks that had to be written ahead of it."""
        messages = [precondition(write) for write in writes]
        spilled = {}
        room = DOCUMENTS_PER_REQUEST * DOCUMENT_BYTES
        for write, name, message in zip(writes, names, messages, strict=True):
            if not isinstance(write, Put):
                message["delete"] = name
                continue
            fields = fields_of(write)
            body = write.body
            if len(body) > COMPRESS_OVER_BYTES:
                fields["compressed"] = {"boolean_value": True}
                body = zlib.compress(body, level=1)
            size = len(body) + len(write.tags) * (TAG_BYTES + 4)
            if size <= min(room, DOCUMENT_BYTES) or len(write.body) <= COMPRESS_OVER_BYTES:
                fields["body"] = {"bytes_value": body}
                room -= size
            else:
                spilled[name] = self._chunks.write(name, body, write.expires)
                fields["chunks"] = {"string_value": " ".join(map(id_of, spilled[name]))}
            message["update"] = {"name": name, "fields": fields}
        return messages, spilled

    def _pages(
        self,
        query: Message,
        index: Index | None = None,
        start: list[Message] | None = None,
        descending: bool = False,
        size: int = PAGE,
    ) -> Iterator[Document]:
        """Each page is read whole before any of it is handed on, so a slow consumer keeps no call open."""
        direction = "DESCENDING" if descending else "ASCENDING"
        order = [{"field": {"field_path": field}, "direction": direction} for field in (index, "__name__") if field]
        while True:
            page = query | {"order_by": order, "limit": {"value": size}, "start_at": start and {"values": start}}
            found = self._read(partial(self._firestore.query, page), index)
            for stored, document in found:
                if document:
                    yield _unpacked(stored, document)
            if len(found) < size:
                return
            last = found[-1][0]
            start = []
            if index:
                start.append({"bytes_value": last.fields[index].bytes_value})
            start.append({"reference_value": last.name})

    def _read(
        self, fetch: Callable[[], list[Stored]], index: Index | None = None
    ) -> list[tuple[Stored, Document | None]]:
        return with_retries(self._clock, lambda: [(stored, self._decode(stored, index)) for stored in fetch()])

    def _decode(self, stored: Stored, index: Index | None) -> Document | None:
        fields = stored.fields
        key = id_of(stored.name)[1:]
        its_format = fields["format"].integer_value
        if its_format > FORMAT:
            raise Refused(STORE, f"It was written by a later catalog-sync (format {its_format}). Upgrade.")
        body = self._chunks.read(stored) if "chunks" in fields else fields["body"].bytes_value
        if body is None:
            return None
        cursor = ("", "")
        if index:
            cursor = (fields[index].bytes_value.decode(), key)
        return Document(key, body, version_of(stored), cursor)


def _unpacked(stored: Stored, document: Document) -> Document:
    """Left until the document is handed on, since a page of wide tables' states would not fit in memory."""
    if "compressed" not in stored.fields:
        return document
    return replace(document, body=zlib.decompress(document.body))
