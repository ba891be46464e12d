"""Complete reads from the Knowledge Graph API.

It cuts off every list at its limit without a word, and refuses a query whose limits multiply to more than 100,000
nodes. So nested lists get small limits, the page gets what is left, and any list that comes back full is read again.

An instance might also have a lower limit of its own. So a list counts as whole only if we know that a longer one
could have come. `listings.py` does the paging, and deals with timeouts.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Literal

from catalog_sync.adapters.collibra.listings import Listing, QuerySize
from catalog_sync.adapters.collibra.session import Json, Session
from catalog_sync.parallel import in_chunks
from catalog_sync.ports.errors import COLLIBRA, TimedOut, Unavailable

NODE_BUDGET = 100_000
MAX_LIST_LENGTH = 5000
VALUES_PER_FILTER = 1000
KNOWN_TO_FIT = 70
"""Real instances have been recorded answering with more rows than this."""
_LIKELY_LOW_LIMITS = {16, 32, 64, *range(10, KNOWN_TO_FIT, 5)}
"""Should an instance have a lower limit all the same, somebody chose it, so it is a round number."""

Root = Literal["assets", "domains", "communities"]
_FILTER_TYPES = {
    "assets": "AssetFilter",
    "domains": "DomainFilter",
    "communities": "CommunityFilter",
    "attributes": "AttributeFilter",
    "tags": "TagFilter",
    "responsibilities": "ResponsibilityFilter",
    "incomingRelations": "RelationFilter",
    "outgoingRelations": "RelationFilter",
}


@dataclass(frozen=True)
class Nested:
    """A list inside each row. Its filter travels in a variable of the same name."""

    name: str
    fields: str
    limit: int
    where: Json | None = None

    def text(self) -> str:
        return f"{self.name}(where: ${self.name}, order: {{id: asc}}, limit: {self.limit}) {{id {self.fields}}}"

    def nodes_each(self) -> int:
        return _nodes(self.fields)


@dataclass(frozen=True)
class Shape:
    """What to read of each row, besides its ID. A parent may have only lists that its child has too."""

    fields: str = ""
    lists: tuple[Nested, ...] = ()
    parent: "Shape | None" = None

    def text(self) -> str:
        parts = ["id"]
        if self.fields:
            parts.append(self.fields)
        for nested in self.lists:
            parts.append(nested.text())
        if self.parent:
            parts.append(f"parent {self.parent.text()}")
        return "{" + " ".join(parts) + "}"

    def nodes(self) -> int:
        nodes = _nodes(self.fields)
        for nested in self.lists:
            nodes += nested.limit * nested.nodes_each()
        if self.parent:
            nodes += self.parent.nodes()
        return nodes


class Graph:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._longest_seen: dict[str, int] = {}
        self._sizes: dict[tuple[str, ...], QuerySize] = defaultdict(QuerySize)

    def rows(self, root: Root, where: Json, shape: Shape) -> Iterator[Json]:
        for page in self.pages(root, where, shape):
            yield from page

    def pages(
        self, root: Root, where: Json, shape: Shape, keep: Callable[[Json], bool] = lambda _: True
    ) -> Iterator[list[Json]]:
        limit = min(MAX_LIST_LENGTH, NODE_BUDGET // shape.nodes())
        for page in self._pages(root, shape.text(), partial(self._query, root, shape), where, limit):
            kept = list(filter(keep, page))
            self.complete(root, kept, shape.lists)
            yield kept

    def complete(self, root: Root, rows: list[Json], lists: Iterable[Nested]) -> None:
        """Replaces each list that may have been cut off with the whole of it."""
        for nested in lists:
            full = [row for row in rows if self._may_be_cut(nested.name, row[nested.name], nested.limit)]
            if not full:
                continue
            fair_share = (NODE_BUDGET // len(full) - 1) // nested.nodes_each()
            longer = replace(nested, limit=min(MAX_LIST_LENGTH, max(fair_share, 4 * nested.limit)))
            for batch in in_chunks(full, NODE_BUDGET // Shape(lists=(longer,)).nodes()):
                whole = self._whole_lists(root, batch, longer)
                for row in batch:
                    if row["id"] in whole:
                        row[nested.name] = whole[row["id"]]
                    else:
                        row[nested.name] = self._page_through(root, row, nested)

    def _whole_lists(self, root: Root, rows: Sequence[Json], nested: Nested) -> dict[str, list[Json]]:
        """By row, those that can be had in one piece."""
        ids = {row["id"] for row in rows}
        read = partial(self._query, root, Shape(lists=(nested,)))
        try:
            answer = list(chain.from_iterable(self._pages(root, nested.name, read, id_in(ids), len(ids))))
        except TimedOut:
            return {}
        found = {row["id"]: row[nested.name] for row in answer}
        if found.keys() != ids:
            raise vanished(root)
        return {key: items for key, items in found.items() if not self._may_be_cut(nested.name, items, nested.limit)}

    def _page_through(self, root: Root, row: Json, nested: Nested) -> list[Json]:
        def read(where: Json, limit: int, retry_timeouts: bool) -> list[Json]:
            shape = Shape(lists=(replace(nested, limit=limit, where=where),))
            answer = self._query(root, shape, id_in([row["id"]]), 1, retry_timeouts)
            if [each["id"] for each in answer] != [row["id"]]:
                raise vanished(root)
            return list(answer[0][nested.name])

        pages = self._pages(nested.name, nested.fields, read, nested.where or {}, MAX_LIST_LENGTH)
        return list(chain.from_iterable(pages))

    def _pages(
        self, name: str, fields: str, read: Callable[[Json, int, bool], list[Json]], where: Json, limit: int
    ) -> Iterator[list[Json]]:
        """Queries for the same fields, with the same kind of filter, share what they learn about timeouts."""
        size = self._sizes[name, fields, *sorted(where.keys() - {"id"})]
        return Listing(name, read, partial(self._may_be_cut, name), limit, size, self._session.clock).pages(where)

    def _may_be_cut(self, name: str, items: list[Json], limit: int) -> bool:
        length = len(items)
        if length < self._longest_seen.get(name, 0):
            return length >= limit
        self._longest_seen[name] = length
        if length >= min(limit, KNOWN_TO_FIT):
            return True
        if length not in _LIKELY_LOW_LIMITS or length < max(self._longest_seen.copy().values()):
            return False
        return length >= self._longest_that_fits

    @cached_property
    def _longest_that_fits(self) -> int:
        """Asked once, since a batch of tables often has a round number of assets."""
        try:
            return len(self._query("assets", Shape(), {}, KNOWN_TO_FIT, retry_timeouts=False))
        except TimedOut:
            return 0

    def _query(self, root: Root, shape: Shape, where: Json, limit: int, retry_timeouts: bool) -> list[Json]:
        filters = {root: where} | {nested.name: nested.where for nested in shape.lists}
        declared = ", ".join(f"${name}: {_FILTER_TYPES[name]}" for name in filters)
        text = f"query ({declared}) {{rows: {root}(where: ${root}, order: {{id: asc}}, limit: {limit}) {shape.text()}}}"
        return self._session.query(text, {name: value for name, value in filters.items() if value}, retry_timeouts)


def id_in(ids: Iterable[str]) -> Json:
    return {"id": {"in": sorted(ids)}}


def vanished(root: Root) -> Unavailable:
    return Unavailable(COLLIBRA, f"Some {root} were deleted or hidden while they were being read.")


def _nodes(fields: str) -> int:
    """An object counts for one, and so does each object in it. A fragment is not an object."""
    return 1 + fields.count("{") - fields.count("... on")
