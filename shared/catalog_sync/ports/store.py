"""The store's port: JSON documents with versions, and look-ups that need no composite index."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final, Literal, Protocol

FORMAT: Final = 2
"""Stamped on every document. A store written in a later format is refused, not misread."""

ABSENT: Final = "absent"
"""As a precondition: the document must not exist yet."""

PAGE_BYTES: Final = 8_000_000
"""A page also ends once its bodies are this large, since one wide table's record can be larger still."""

MAX_TAGS: Final = 30_000

Index = Literal["first", "second"]
Cursor = tuple[str, str]
"""An index value and a key."""


@dataclass(frozen=True)
class Document:
    key: str
    body: bytes
    version: str
    cursor: Cursor = ("", "")
    """Where a scan found it."""


@dataclass(frozen=True)
class Put:
    collection: str
    key: str
    """At most 200 characters of `A-Z a-z 0-9 _ -`."""
    body: bytes
    """UTF-8 JSON of any size."""
    expect: str | None = None
    """A version, ABSENT, or None to write whatever is there."""
    indexes: Mapping[Index, str] = field(default_factory=dict)
    """Each under 1,400 bytes. A document is left out of the indexes that it does not name."""
    tags: Sequence[str] = ()
    """Up to `MAX_TAGS`, each under 100 bytes."""
    expires: float | None = None
    """Some time after this it is cleaned away. Until then it stays readable."""


@dataclass(frozen=True)
class Delete:
    collection: str
    key: str
    expect: str | None = None


Write = Put | Delete


def one_page(documents: Iterable[Document]) -> list[Document]:
    page, size = [], 0
    for document in documents:
        page.append(document)
        size += len(document.body)
        if size >= PAGE_BYTES:
            break
    return page


class Store(Protocol):
    """Any method may raise Unavailable or Refused. All are safe to call from many threads and processes."""

    def get(self, collection: str, keys: Sequence[str]) -> dict[str, Document]:
        """Those that exist."""

    def commit(self, writes: Sequence[Write]) -> list[str]:
        """All or nothing, else Contended. Returns each write's new version ("" for a delete).

        No key comes twice. A put whose body differs from the stored one always gives a version that the document
        has never had, even after a delete.
        """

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
        """Those whose index value starts with `prefix`, by that value (as UTF-8) and then by key.

        `after` is exclusive, in the direction of the scan, and need not name a document. Fewer than `limit`
        come only at the end, or where they fill `PAGE_BYTES`.
        """

    def count(self, collection: str, index: Index, prefix: str = "") -> int: ...

    def find(self, collection: str, tags: Sequence[str]) -> Iterator[Document]:
        """Those with any of the tags, each once, in no order. Streams: memory stays flat however many match."""
