"""Finds the terms that assets hold, by each route.

An asset's own query lists the last relation of each route. Where that comes from an asset in between, such as a Data
Attribute, one more query reads the terms of all those on the page. A relation type is asked for by its public ID where
its UUID is not known, so one that this Collibra lacks just matches nothing.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from catalog_sync.adapters.collibra import rows
from catalog_sync.adapters.collibra.graph import VALUES_PER_FILTER, Graph, Nested, Shape, id_in, vanished
from catalog_sync.adapters.collibra.session import Json
from catalog_sync.parallel import in_chunks
from catalog_sync.rules.model.collibra import AssignedTerm, Intermediary
from catalog_sync.rules.model.paths import is_uuid
from catalog_sync.rules.model.term_routes import Hop, Route, TermRoutes

_RELATIONS_PER_ASSET = 4


class RouteReader:
    """For one read. With `term_ids`, it sees only those terms."""

    def __init__(self, graph: Graph, routes: TermRoutes, term_ids: Collection[str] | None = None) -> None:
        self._graph = graph
        self._routes = routes.routes
        self._term_ids = term_ids
        self._term_type_ids = routes.term_type_ids
        self._is_term: Json = {"type": id_in(routes.term_type_ids)}
        if term_ids is not None and len(term_ids) <= VALUES_PER_FILTER:
            self._is_term |= id_in(term_ids)
        self._between: dict[str, Json] = {}
        """The rows of the assets in between, by ID."""

    def holds_any(self) -> Json:
        """The filter for assets that hold a term."""
        return {"_or": [_has(route.hops[-1], self._start_of_last_hop(route)) for route in self._routes]}

    def lists(self) -> tuple[Nested, ...]:
        """What an asset's row must have for `terms_of`."""
        return _lists([(route.hops[-1], self._start_of_last_hop(route)) for route in self._routes])

    def terms_of(self, found: Sequence[Json]) -> dict[str, tuple[AssignedTerm, ...]]:
        """By each row's ID its terms, each once for every way by which it is held."""
        self._read_between(found)
        return {row["id"]: tuple(dict.fromkeys(self._terms(row))) for row in found}

    def _start_of_last_hop(self, route: Route) -> Json:
        if route.is_indirect:
            return _has(route.hops[0], self._is_term)
        return self._is_term

    def _read_between(self, found: Sequence[Json]) -> None:
        indirect = [route for route in self._routes if route.is_indirect]
        ids: set[str] = set()
        for route in indirect:
            for row in found:
                ids.update(start["id"] for start in _starts(row, route.hops[-1]))
        shape = Shape(lists=_lists([(route.hops[0], self._is_term) for route in indirect]))
        for batch in in_chunks(sorted(ids - self._between.keys()), VALUES_PER_FILTER):
            self._between |= {row["id"]: row for row in self._graph.rows("assets", id_in(batch), shape)}
        if ids - self._between.keys():
            raise vanished("assets")

    def _terms(self, row: Json) -> Iterator[AssignedTerm]:
        for route in self._routes:
            for start in _starts(row, route.hops[-1]):
                via = None
                terms = [start]
                if route.is_indirect:
                    via = Intermediary(start["id"], start["fullName"], rows.named(start["domain"]))
                    terms = _starts(self._between[via.id], route.hops[0])
                for term in filter(self._is_wanted, terms):
                    yield AssignedTerm(term["id"], rows.term_name(term), rows.named(term["domain"]), route.name, via)

    def _is_wanted(self, asset: Json) -> bool:
        """The server's filter is not enough, because two routes may end in one relation type."""
        if asset["type"]["id"] not in self._term_type_ids:
            return False
        return self._term_ids is None or asset["id"] in self._term_ids


def comes_through(ids: Collection[str], routes: TermRoutes) -> Json:
    """The filter for assets that would get any terms of these assets in between. Some route must be indirect."""
    last_hops = dict.fromkeys(route.hops[-1] for route in routes.routes if route.is_indirect)
    return {"_or": [_has(hop, id_in(ids)) for hop in last_hops]}


def _sides(hop: Hop) -> tuple[str, str]:
    """The list in which the asset at a hop's end has the relation, and the relation's field for the hop's start."""
    if hop.is_reverse:
        return "outgoingRelations", "target"
    return "incomingRelations", "source"


def _relation(hop: Hop, start: Json) -> Json:
    _, start_field = _sides(hop)
    key = "id" if is_uuid(hop.relation) else "publicId"
    return {"type": {key: {"eq": hop.relation}}, start_field: start}


def _has(hop: Hop, start: Json) -> Json:
    list_name, _ = _sides(hop)
    return {list_name: {"any": _relation(hop, start)}}


def _lists(hops: Iterable[tuple[Hop, Json]]) -> tuple[Nested, ...]:
    """One list for each direction, whatever the number of routes, since each list counts towards a query's size."""
    choices: dict[tuple[str, str], list[Json]] = {}
    for hop, start in hops:
        choices.setdefault(_sides(hop), []).append(_relation(hop, start))
    lists = []
    for (list_name, start_field), relations in choices.items():
        fields = f"type {{id publicId}} {start_field} {{id displayName {rows.NAME}}}"
        lists.append(Nested(list_name, fields, _RELATIONS_PER_ASSET, {"_or": relations}))
    return tuple(lists)


def _starts(row: Json, hop: Hop) -> list[Json]:
    list_name, start_field = _sides(hop)
    return [each[start_field] for each in row[list_name] if hop.relation in each["type"].values()]
