"""Data Lineage: the edges that Google remembers, SearchLinks and SearchLineageStreaming."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import grpc
from google.cloud import datacatalog_lineage_v1 as lineage_v1
from grpc import StatusCode

from catalog_sandbox.gcp import names
from catalog_sandbox.gcp.rpc import Message, Methods, Refused, Serve, denied, invalid, page, set_time
from catalog_sandbox.gcp.world import World

Pair = tuple[str, str]
"""Upstream and downstream as an estate spells them: paths, or fully qualified names for all else."""

_RETENTION_S = 30 * 24 * 3600
_MAX_ENTITIES = 20
_LINKS_PER_MESSAGE = 250
_Direction = lineage_v1.SearchLineageStreamingRequest.SearchDirection


@dataclass(eq=False)
class _Edge:
    serial: int
    source: str
    target: str
    project: str
    location: str
    start_time: float
    end_time: float


class Lineage:
    def __init__(self, world: World) -> None:
        self.unreachable: set[str] = set()
        """Locations that do not answer."""
        self.streaming_refusal: StatusCode | None = None
        """Set it to refuse SearchLineageStreaming, which is in Preview, with that code."""
        self._world = world
        self._edges: dict[Pair, _Edge] = {}
        self._from: defaultdict[str, list[_Edge]] = defaultdict(list)
        self._into: defaultdict[str, list[_Edge]] = defaultdict(list)

    def export(self) -> list[list[str]]:
        return [list(pair) for pair in self._retained()]

    def replace(self, pairs: Iterable[Pair]) -> None:
        """Edges that were listed before keep their times."""
        kept = self._retained()
        self._edges = {pair: kept.get(pair) or self._new_edge(pair) for pair in pairs}
        self._from.clear()
        self._into.clear()
        for edge in sorted(self._edges.values(), key=lambda edge: edge.serial):
            self._from[edge.source].append(edge)
            self._into[edge.target].append(edge)

    def touch(self, pair: Pair) -> None:
        if pair in self._edges:
            self._edges[pair].end_time = self._world.now()
        else:
            self.replace([*self._retained(), pair])

    def expire(self, pair: Pair) -> None:
        if pair not in self._edges:
            raise ValueError(f"lineage: there is no edge from {pair[0]!r} to {pair[1]!r}")
        self.replace([each for each in self._retained() if each != pair])

    def _new_edge(self, pair: Pair) -> _Edge:
        source, target = (self._world.lineage_name(end) if ">" in end else end for end in pair)
        tables = [path for path in map(names.lineage_path, (target, source)) if path]
        for table in tables:
            self._world.projects.add(table.partition(">")[0])
        # The job ran where the downstream table is, or else where the upstream one is.
        datasets = (self._world.resources.get(table.rpartition(">")[0]) for table in tables)
        home = next(filter(None, datasets), None)
        project, location = (home.project, home.region) if home else ("elsewhere", "us")
        now = self._world.now()
        return _Edge(next(self._world.serials), source, target, project, location, now, now)

    def _retained(self) -> dict[Pair, _Edge]:
        return {pair: edge for pair, edge in self._edges.items() if self._is_retained(edge)}

    def _is_retained(self, edge: _Edge) -> bool:
        return edge.end_time > self._world.now() - _RETENTION_S

    def _is_visible(self, edge: _Edge, locations: Collection[str]) -> bool:
        # Lacking the right looks like having no lineage.
        allowed = self._world.projects.allows(edge.project, "datalineage.events.get")
        return allowed and edge.location in locations and self._is_retained(edge)

    def handler(self, serve: Serve) -> grpc.GenericRpcHandler:
        methods = Methods(serve, "google.cloud.datacatalog.lineage.v1.Lineage")
        methods.add(
            "SearchLinks",
            lineage_v1.SearchLinksRequest.pb(),
            "lineage.read",
            self._search_links,
            lambda request: _about(request, _criteria(request)),
        )
        methods.add(
            "SearchLineageStreaming",
            lineage_v1.SearchLineageStreamingRequest.pb(),
            "lineage.read",
            self._search_streaming,
            lambda request: _about(request, request.root_criteria.entities.entities),
            streams=True,
        )
        return methods.handler()

    def _search_links(self, request: Message) -> Message:
        _, location = self._parent(request)
        entities = _criteria(request)
        _check_entities(entities)
        if len({entity.fully_qualified_name for entity in entities}) > 1:
            raise invalid("All entities must have the same fully_qualified_name.")
        if location in self.unreachable:
            raise Refused(StatusCode.UNAVAILABLE, f"Location {location} is currently unavailable.")
        index = self._from if request.WhichOneof("criteria").startswith("source") else self._into
        edges = [] if all(entity.field for entity in entities) else index.get(entities[0].fully_qualified_name, [])
        found, token = page(edges, request, 10, 100, lambda edge: self._is_visible(edge, [location]))
        response = lineage_v1.SearchLinksResponse.pb()(next_page_token=token)
        for edge in found:
            name = f"{self._world.projects.location_name(edge.project, location)}/links/p:{edge.serial:032x}"
            link = _with_ends(response.links.add(name=name), edge)
            set_time(link.start_time, edge.start_time)
            set_time(link.end_time, edge.end_time)
        return response

    def _search_streaming(self, request: Message) -> list[Message]:
        if self.streaming_refusal is not None:
            raise Refused(self.streaming_refusal, "SearchLineageStreaming is not available to this project.")
        project, _ = self._parent(request)
        _check_search(request)
        response_type = lineage_v1.SearchLineageStreamingResponse.pb()
        walk = self._walk_depth_first if self._world.quirks.streaming_search_goes_depth_first else self._walk
        found = list(islice(walk(request), request.limits.max_results or 1000))
        responses = []
        for start in range(0, len(found), _LINKS_PER_MESSAGE):
            responses.append(response_type())
            for depth, edge in found[start : start + _LINKS_PER_MESSAGE]:
                _with_ends(responses[-1].links.add(depth=depth, location=edge.location), edge)
        if lost := sorted(self.unreachable.intersection(request.locations)):
            responses.append(
                response_type(unreachable=[self._world.projects.location_name(project, at) for at in lost])
            )
        return responses

    def _walk(self, request: Message) -> Iterator[tuple[int, _Edge]]:
        """Breadth first, each edge once."""
        downstream = request.direction == _Direction.DOWNSTREAM
        locations = set(request.locations) - self.unreachable
        roots = request.root_criteria.entities.entities
        frontier = list(dict.fromkeys(root.fully_qualified_name for root in roots if not root.field))
        seen = set(frontier)
        for depth in range(1, (request.limits.max_depth or 5) + 1):
            edges = [edge for name in frontier for edge in self._streamed(name, downstream)]
            frontier = []
            for edge in edges:
                if self._is_visible(edge, locations):
                    yield depth, edge
                    if (reached := edge.target if downstream else edge.source) not in seen:
                        seen.add(reached)
                        frontier.append(reached)

    def _walk_depth_first(self, request: Message) -> Iterator[tuple[int, _Edge]]:
        """The same edges, with all that lies beyond one before the next."""
        downstream = request.direction == _Direction.DOWNSTREAM
        found = list(self._walk(request))
        leaving: defaultdict[str, list[tuple[int, _Edge]]] = defaultdict(list)
        for depth, edge in found:
            if depth > 1:
                leaving[edge.source if downstream else edge.target].append((depth, edge))
        waiting = [(depth, edge) for depth, edge in reversed(found) if depth == 1]
        while waiting:
            depth, edge = waiting.pop()
            yield depth, edge
            waiting += reversed(leaving.pop(edge.target if downstream else edge.source, []))

    def _streamed(self, name: str, downstream: bool) -> list[_Edge]:
        edges = (self._from if downstream else self._into).get(name, [])
        return edges[1:] if self._world.quirks.streaming_search_misses_links else edges

    def _parent(self, request: Message) -> tuple[str, str]:
        """The project only pays for the search, so it need not be in the estate."""
        project, location = names.parse(names.LOCATION, request.parent, "parent")
        project = self._world.projects.id_of(project)
        if location == "-":
            raise invalid("The parent must name one location.")
        if not self._world.projects.allows(project, "datalineage.locations.searchLinks"):
            raise denied("datalineage.locations.searchLinks", request.parent)
        return project, location


def _criteria(request: Message) -> list[Message]:
    field = request.WhichOneof("criteria")
    if field is None:
        return []
    return list(getattr(request, field).entities) if field.endswith("s") else [getattr(request, field)]


def _about(request: Message, entities: Iterable[Message]) -> tuple[Collection[str], str]:
    paths = (names.lineage_path(entity.fully_qualified_name) for entity in entities)
    return list(filter(None, paths)), names.location_in(request.parent)


def _check_entities(entities: Collection[Message]) -> None:
    if not 0 < len(entities) <= _MAX_ENTITIES:
        raise invalid(f"A search starts from 1 to {_MAX_ENTITIES} entities.")
    if not all(0 < len(entity.fully_qualified_name) <= 4000 for entity in entities):
        raise invalid("fully_qualified_name is required, and has at most 4000 characters.")


def _check_search(request: Message) -> None:
    _check_entities(request.root_criteria.entities.entities)
    if not request.locations or any(location != location.lower() or "/" in location for location in request.locations):
        raise invalid("locations is required, and lists location IDs such as us or europe-west1.")
    if request.direction not in (_Direction.DOWNSTREAM, _Direction.UPSTREAM):
        raise invalid("direction is required.")
    if not (0 <= request.limits.max_depth <= 100 and 0 <= request.limits.max_results <= 10_000):
        raise invalid("max_depth is at most 100, and max_results at most 10000.")
    if request.filters.HasField("time_range") or request.filters.dependency_types:
        raise Refused(StatusCode.UNIMPLEMENTED, "The stand-in filters by neither time nor dependency type.")


def _with_ends(link: Message, edge: _Edge) -> Message:
    link.source.fully_qualified_name = edge.source
    link.target.fully_qualified_name = edge.target
    return link
