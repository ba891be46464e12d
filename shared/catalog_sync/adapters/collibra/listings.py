"""Pages through a GraphQL list by ID, and asks for less at a time when a query times out.

A timeout does not say whether the page or the filter was too large, so both are halved. A filter is halved by cutting
its longest list in two, and the two listings are merged by ID. That is sound because none of our filters negates.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from catalog_sync.adapters.collibra.session import Json
from catalog_sync.ports.errors import COLLIBRA, TimedOut, Unavailable
from catalog_sync.ports.pacing import Clock

PATIENCE_SECONDS = 50
"""After timeouts for so long, the work goes back to the queue, where it holds no lease. It resumes at the same size."""
ANSWERS_BEFORE_DOUBLING = 10

_ID = itemgetter("id")


@dataclass
class QuerySize:
    """How much one kind of query may ask for, as its timeouts have shown. None is no limit."""

    rows: int | None = None
    values: int | None = None
    answers: int = 0

    def forget(self) -> None:
        self.rows = None
        self.values = None

    def halve(self, rows: int, values: int) -> None:
        self.rows = max(rows // 2, 1)
        if values > 1:
            self.values = (values + 1) // 2
        self.answers = 0

    def note_answer(self, rows: int, values: int) -> None:
        """Only an answer that came close to the limits is a reason to try more."""
        if rows >= (self.rows or rows + 1) or 2 * values > (self.values or 2 * values):
            self.answers += 1
        if self.answers >= ANSWERS_BEFORE_DOUBLING:
            self.answers = 0
            self.rows = self.rows and 2 * self.rows
            self.values = self.values and 2 * self.values


@dataclass
class Listing:
    name: str
    read: Callable[[Json, int, bool], list[Json]]
    """Takes the filter, the limit, and whether to repeat the query if it times out."""
    may_be_cut: Callable[[list[Json], int], bool]
    limit: int
    size: QuerySize
    clock: Clock
    _failing_since: float | None = None

    def pages(self, where: Json) -> Iterator[list[Json]]:
        while True:
            limit = min(self.limit, self.size.rows or self.limit)
            values = _longest(where)
            if len(values) > (self.size.values or len(values)):
                yield from self._merged(_halves(where, values), limit)
                return
            page = self._try(where, limit, len(values))
            if page is None:
                continue
            by_id = where.get("id", {})
            if page and page[-1]["id"] == by_id.get("gt"):
                raise Unavailable(COLLIBRA, "A GraphQL query gave the same page twice.")
            yield page
            if not self.may_be_cut(page, limit) or len(page) == len(by_id.get("in", ())):
                return
            where = where | {"id": by_id | {"gt": page[-1]["id"]}}

    def _try(self, where: Json, limit: int, values: int) -> list[Json] | None:
        """Returns None if a smaller query is to be tried."""
        most_rows = limit
        if ids := where.get("id", {}).get("in"):
            most_rows = min(limit, len(ids))
        is_smallest = most_rows == 1 and values <= 1
        if self._failing_since is None:
            self._failing_since = self.clock.now()
        try:
            page = self.read(where, limit, is_smallest)
        except TimedOut as error:
            if is_smallest:
                # Size was not the cause, so it should not slow down what follows.
                self.size.forget()
                cause = f"Even a query for one row of {self.name} failed, so asking for less cannot help."
                raise TimedOut(COLLIBRA, f"{cause} {error.detail}") from None
            self.size.halve(most_rows, values)
            if self.clock.now() - self._failing_since > PATIENCE_SECONDS:
                cause = f"Queries for {self.name} keep timing out, and the next try will ask for less."
                raise TimedOut(COLLIBRA, f"{cause} {error.detail}") from None
            return None
        self._failing_since = None
        self.size.note_answer(len(page), values)
        return page

    def _merged(self, filters: list[Json], limit: int) -> Iterator[list[Json]]:
        listings = [chain.from_iterable(self.pages(where)) for where in filters]
        # A row may match both halves.
        rows = (next(same) for _, same in groupby(heapq.merge(*listings, key=_ID), key=_ID))
        while page := list(islice(rows, limit)):
            yield page


def _longest(part: Any) -> list[Any]:
    """The longest list of alternatives, under `in` or `_or`, at any depth of a filter."""
    candidates: list[list[Any]] = [[]]
    if isinstance(part, list):
        candidates += map(_longest, part)
    elif isinstance(part, dict):
        candidates += [part.get("_or", []), part.get("in", [])]
        candidates += [_longest(value) for key, value in part.items() if key != "in"]
    return max(candidates, key=len)


def _halves(where: Json, values: list[Any]) -> list[Json]:
    middle = len(values) // 2
    first = _replaced(where, values, values[:middle])
    second = _replaced(where, values, values[middle:])
    return [first, second]


def _replaced(part: Any, old: list[Any], new: list[Any]) -> Any:
    if part is old:
        return new
    if isinstance(part, list):
        return [_replaced(each, old, new) for each in part]
    if isinstance(part, dict):
        return {key: _replaced(value, old, new) for key, value in part.items()}
    return part
