"""Turns the Knowledge Graph's fields, `where` and `order` into functions of the model."""

import csv
import io
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from graphql import GraphQLError

from catalog_sandbox.collibra.estate import Json
from catalog_sandbox.collibra.graph_schema import TYPES, VALUE_FIELDS, bare
from catalog_sandbox.collibra.model import Asset, Responsibility
from catalog_sandbox.collibra.world import World

Read = Callable[[Any], Any]
Test = Callable[[Any], bool]
Sort = Callable[[Iterable[Any]], list[Any]]

_SPECIAL = re.compile(r"[%_\\]")
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "in": lambda value, choices: value in choices,
    "notIn": lambda value, choices: value not in choices,
    "startsWith": str.startswith,
    "endsWith": str.endswith,
    "contains": operator.contains,
    "notStartsWith": lambda value, part: not value.startswith(part),
    "notEndsWith": lambda value, part: not value.endswith(part),
    "notContains": lambda value, part: part not in value,
}


class Fields:
    def __init__(self, world: World) -> None:
        self._world = world

    def reader(self, kind: str, field: str) -> Read:
        held = bare(TYPES[kind][field])
        if (kind, field) == ("Domain", "assets"):
            index = self._world.index
            return lambda domain: [asset for asset in index.listing((("domain", domain.id),)) if asset.visible]
        if held == "Relation":
            return self._world.incoming_relations if field == "incomingRelations" else self._world.outgoing_relations
        if held in VALUE_FIELDS:
            return lambda asset: [row for row in asset.attributes if row.graph_class == held]
        if (kind, field) == ("Asset", "responsibilities") and self._world.quirks.responsibilities_include_inherited:
            return _with_inherited_responsibilities
        if field == "stringValues" and self._world.quirks.string_values_unquoted:
            return lambda row: ",".join(row.value)
        if field == "stringValues":
            return lambda row: _csv(row.value)
        return operator.attrgetter("value" if field.endswith("Value") else _snake_case(field))

    def test(self, kind: str, where: Json) -> Test:
        tests = [self._field_test(kind, field, wanted) for field, wanted in _given(where)]
        return _all_of(tests)

    def sort(self, kind: str, order: list[Json | None] | None) -> Sort:
        """Ties, and everything when no order is asked for, go by ID, which says nothing about age."""
        keys = list(self._sort_keys(kind, order or []))[::-1]
        if order == [{"id": "asc"}]:
            keys = []

        def sort(nodes: Iterable[Any]) -> list[Any]:
            found = sorted(nodes, key=_by_id)
            for key, descending in keys:
                found.sort(key=key, reverse=descending)
            return found

        return sort

    def _sort_keys(
        self, kind: str, order: list[Json | None], reach: Read = lambda node: node
    ) -> Iterator[tuple[Read, bool]]:
        for step in order:
            if step is None or len(step) != 1:
                # An input object's fields have no order, so which would count first is anyone's guess.
                raise GraphQLError("Each item of order must name exactly one field.")
            for field, direction in _given(step):
                read = _through(reach, self.reader(kind, field))
                if isinstance(direction, list):
                    yield from self._sort_keys(bare(TYPES[kind][field]), direction, read)
                else:
                    yield _sort_key(read, direction), direction.startswith("desc")

    def _field_test(self, kind: str, field: str, wanted: Any) -> Test:
        if field in ("_and", "_or"):
            if not wanted or None in wanted:
                raise GraphQLError(f"{field} needs at least one filter, and no null.")
            tests = [self.test(kind, each) for each in wanted]
            return _all_of(tests) if field == "_and" else _any_of(tests)
        if field == "_null":
            return lambda node: (node is None) == wanted
        declared = TYPES[kind][field]
        read = self.reader(kind, field)
        if declared.startswith("["):
            return self._collection_test(bare(declared), read, wanted)
        if bare(declared) in TYPES:
            inner = self.test(bare(declared), wanted)
            return lambda node: node is not None and inner(read(node))
        comparisons = {"eq": wanted} if isinstance(wanted, bool) else wanted
        start = str(comparisons.get("startsWith", ""))
        if self._world.quirks.special_characters_match_nothing and _SPECIAL.search(start):
            return lambda _: False
        return _all_of([_comparison(read, name, operand) for name, operand in _given(comparisons)])

    def _collection_test(self, kind: str, read: Read, wanted: Json) -> Test:
        tests = [self._quantifier(kind, name, each) for name, each in _given(wanted) if name != "typePublicId"]
        if not tests and "typePublicId" in wanted:
            # A type alone asks for at least one row of that type.
            tests = [bool]
        holds = _all_of(tests)
        public_id = wanted.get("typePublicId")
        if public_id:
            return lambda node: (
                node is not None and holds([row for row in read(node) if row.type.public_id == public_id])
            )
        return lambda node: node is not None and holds(read(node))

    def _quantifier(self, kind: str, name: str, wanted: Any) -> Test:
        if name == "empty":
            return lambda rows: (not rows) == wanted
        test = self.test(kind, wanted)
        if name == "all":
            return lambda rows: all(map(test, rows))
        return lambda rows: any(map(test, rows)) == (name == "any")


_by_id = operator.attrgetter("id")


@cache
def _snake_case(field: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", field)


def _with_inherited_responsibilities(asset: Asset) -> list[Responsibility]:
    rows = list(asset.responsibilities)
    for holder in (asset.domain, *asset.domain.communities()):
        rows += holder.responsibilities
    return rows


def _csv(values: Iterable[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(values)
    return line.getvalue().removesuffix("\r\n")


def _given(fields: Json) -> Iterable[tuple[str, Any]]:
    for name, value in fields.items():
        if value is None:
            # Collibra does not say whether that matches everything or nothing.
            raise GraphQLError(f"{name} must not be null; leave it out instead.")
    return fields.items()


def _comparison(read: Read, name: str, operand: Any) -> Test:
    if name == "null":
        return lambda node: node is not None and (read(node) is None) == operand
    compare = _COMPARISONS[name]
    wanted = frozenset(operand) if isinstance(operand, list) else operand
    return lambda node: node is not None and (value := read(node)) is not None and compare(value, wanted)


def _all_of(tests: list[Test]) -> Test:
    def test(node: Any) -> bool:
        for each in tests:  # noqa: SIM110 (a generator costs twice as much, for every asset)
            if not each(node):
                return False
        return True

    return tests[0] if len(tests) == 1 else test


def _any_of(tests: list[Test]) -> Test:
    return lambda node: any(each(node) for each in tests)


def _through(first: Read, second: Read) -> Read:
    return lambda node: None if (reached := first(node)) is None else second(reached)


def _sort_key(read: Read, direction: str) -> Read:
    nulls_are_greatest = direction not in ("asc_nulls_first", "desc_nulls_last")
    return lambda node: (((value := read(node)) is None) == nulls_are_greatest, value)
