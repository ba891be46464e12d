"""Which tables a term reaches. Computed from the present state alone, so the order of events cannot matter.

A node is a table's path, or the lineage name of anything else, which terms only pass through.
"""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.model.google import Edge

# Imported where it is used, so that a function which propagates nothing starts without it.
if TYPE_CHECKING:
    import networkx as nx

NEAREST = 3
IsStop = Callable[[str], bool]


@dataclass(frozen=True)
class Supply:
    """A propagated term on one table."""

    term: HeldTerm
    origins: int
    nearest: tuple[str, ...]


@dataclass(frozen=True)
class Attribution:
    table: str
    pipeline: str
    supplies: tuple[Supply, ...]

    @property
    def terms(self) -> tuple[HeldTerm, ...]:
        return tuple(supply.term for supply in self.supplies)

    def keeping(self, old: "Attribution") -> "Attribution":
        """With the terms that it has lost since, too."""
        by_term = {supply.term.id: supply for supply in (*old.supplies, *self.supplies)}
        return replace(self, supplies=tuple(by_term[term_id] for term_id in sorted(by_term)))


@dataclass
class Edges:
    """Every edge that we ever saw, because Google forgets them after 30 days."""

    seen: dict[str, dict[str, float]] = field(default_factory=dict)
    """When, by upstream and downstream node."""
    dropped: dict[str, dict[str, float]] = field(default_factory=dict)

    def learn(self, edge: Edge) -> bool:
        """Says whether that was news."""
        return self.note_seen(node_of(edge.upstream), node_of(edge.downstream), edge.seen)

    def note_seen(self, upstream: str, downstream: str, at: float) -> bool:
        if at <= self._latest(upstream, downstream):
            return False
        self.seen.setdefault(upstream, {})[downstream] = at
        self.dropped.get(upstream, {}).pop(downstream, None)
        return True

    def note_dropped(self, upstream: str, downstream: str, at: float) -> bool:
        if at <= self._latest(upstream, downstream):
            return False
        self.dropped.setdefault(upstream, {})[downstream] = at
        self.seen.get(upstream, {}).pop(downstream, None)
        return True

    def _latest(self, upstream: str, downstream: str) -> float:
        return max(times.get(upstream, {}).get(downstream, -1) for times in (self.seen, self.dropped))

    def drop(self, upstream: str, downstream: str, now: float) -> None:
        self.dropped.setdefault(upstream, {})[downstream] = max(now, self.seen[upstream].pop(downstream))

    def is_dropped(self, edge: Edge) -> bool:
        return node_of(edge.downstream) in self.dropped.get(node_of(edge.upstream), {})

    def first_sharded(self, roots: Iterable[str]) -> str:
        """Lineage has one node for all of a date-sharded table's shards, and the catalog has no table of that name."""
        return min((node for node in self.reach(roots) if node.startswith("bigquery:sharded:")), default="")

    def reach(self, roots: Iterable[str]) -> set[str]:
        return reachable(self.seen, roots)


def reachable(onward: Mapping[str, Iterable[str]], roots: Iterable[str]) -> set[str]:
    reached = set(roots)
    frontier = list(reached)
    while frontier:
        fresh = set(onward.get(frontier.pop(), ())) - reached
        reached |= fresh
        frontier += fresh
    return reached


def node_of(lineage_name: str) -> str:
    return paths.from_lineage_name(lineage_name) or lineage_name


def lineage_name_of(node: str) -> str:
    return node if paths.naming_fault(node) else paths.to_lineage_name(node)


def is_table(node: str) -> bool:
    return not paths.naming_fault(node) and not paths.is_dataset(node)


def can_receive(node: str) -> bool:
    """Datasets whose name starts with `_` are BigQuery's own, for temporary tables."""
    return is_table(node) and not paths.levels(node)[1].startswith("_")


def flow(edges: Edges, origins: Collection[str], is_stop: IsStop) -> "nx.DiGraph[str]":
    """The edges along which one term travels. Nothing enters a stop, but its own terms leave it."""
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_nodes_from(sorted(origins))
    frontier = deque(graph)
    while frontier:
        node = frontier.popleft()
        onward = sorted(each for each in edges.seen.get(node, ()) if each != node and not is_stop(each))
        frontier += (each for each in onward if each not in graph)
        graph.add_edges_from((node, each) for each in onward)
    return graph


def supplies(edges: Edges, term: HeldTerm, origins: Collection[str], is_stop: IsStop) -> Iterator[tuple[str, Supply]]:
    graph = flow(edges, origins, is_stop)
    counts, nearest = _origin_counts(graph, origins), _nearest_origins(graph, origins)
    return ((node, Supply(term, count, nearest[node])) for node, count in counts.items() if count)


def _origin_counts(graph: "nx.DiGraph[str]", origins: Collection[str]) -> dict[str, int]:
    """Each origin is one bit, and each cycle one node, so 5,000 origins take one pass. No node counts itself."""
    import networkx as nx

    bits = {origin: 1 << n for n, origin in enumerate(origins)}
    condensed = nx.condensation(graph)
    arriving: dict[int, int] = {}
    counts = {}
    for part in nx.topological_sort(condensed):
        members, mask = condensed.nodes[part]["members"], arriving.pop(part, 0)
        for node in members:
            mask |= bits.get(node, 0)
        counts.update({node: mask.bit_count() - (node in bits) for node in members})
        for onward in condensed.successors(part):
            arriving[onward] = arriving.get(onward, 0) | mask
    return counts


def _nearest_origins(graph: "nx.DiGraph[str]", origins: Collection[str]) -> Mapping[str, tuple[str, ...]]:
    found: dict[str, list[str]] = {node: [node] if node in origins else [] for node in graph}
    frontier = deque((origin, origin) for origin in sorted(origins))
    while frontier:
        node, origin = frontier.popleft()
        for onward in graph.successors(node):
            # One spare, because a node's list may hold the node itself.
            if len(found[onward]) <= NEAREST and origin not in found[onward]:
                found[onward].append(origin)
                frontier.append((onward, origin))
    return {node: tuple(each for each in several if each != node)[:NEAREST] for node, several in found.items()}


def routes(edges: Edges, origins: Collection[str], is_stop: IsStop, table: str) -> dict[str, list[str]]:
    """A shortest route from each origin that supplies the table, nearest first."""
    import networkx as nx

    graph = flow(edges, origins, is_stop)
    found = nx.single_source_shortest_path(graph.reverse(copy=False), table) if table in graph else {}
    return {origin: route[::-1] for origin, route in found.items() if origin in origins and origin != table}
