"""Which terms reach which nodes. It follows from the present origins and edges alone, so order cannot matter.

Each node's `Attribution` records what arrives there. After a change, only the nodes below it are worked out again:
what enters that part of the graph is read from the attributions of the nodes just above it.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.terms.graph import Graph

IsStop = Callable[[str], bool]
Arriving = dict[str, tuple[str, ...]]
"""By a term's ID, the first origins by name that reach a node."""

ORIGINS_KEPT = 2
"""Two tell whether a node is reached by any origin but itself, as in a cycle. More would only add writes."""


@dataclass(frozen=True)
class PropagatedTerm:
    term: HeldTerm
    origins: tuple[str, ...]
    """A few of those that supply it."""


@dataclass(frozen=True)
class Attribution:
    node: str
    arriving: Arriving = field(default_factory=dict)
    pipeline: str = ""
    propagated: tuple[PropagatedTerm, ...] = ()
    """What the table is given. That is what arrives, unless the table is out of scope or nothing may be retracted."""

    @property
    def terms(self) -> tuple[HeldTerm, ...]:
        return tuple(each.term for each in self.propagated)

    @property
    def term_names(self) -> dict[str, str]:
        """By ID. The table needs a sync only when these change."""
        return {term.id: term.name for term in self.terms}

    @property
    def is_empty(self) -> bool:
        return not self.arriving and not self.propagated

    def giving(self, terms: Mapping[str, HeldTerm], pipeline: str) -> "Attribution":
        """With each term that arrives from another table."""
        propagated = []
        for term_id, origins in sorted(self.arriving.items()):
            others = tuple(origin for origin in origins if origin != self.node)
            if others:
                term = terms[term_id]
                propagated.append(PropagatedTerm(HeldTerm(term.id, term.name, term.domain), others))
        return replace(self, pipeline=pipeline, propagated=tuple(propagated))

    def keeping(self, old: "Attribution") -> "Attribution":
        """With the terms that it has lost since, too."""
        by_id = {each.term.id: each for each in (*old.propagated, *self.propagated)}
        propagated = tuple(by_id[term_id] for term_id in sorted(by_id))
        return replace(self, pipeline=self.pipeline or old.pipeline, propagated=propagated)


def arrivals(
    graph: Graph,
    nodes: Collection[str],
    held: Mapping[str, Collection[str]],
    passed_on: Mapping[str, Arriving],
    stops: Callable[[str], IsStop],
) -> dict[str, Arriving]:
    """What arrives at each of the nodes, which must include all that lies below them.

    `held` has the terms of the origins among the nodes and their feeders, and `passed_on` what arrives at the feeders.
    """
    starts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for origin, term_ids in held.items():
        for term_id in term_ids:
            starts[term_id][origin].append(origin)
    for feeder, arriving in passed_on.items():
        for term_id, origins in arriving.items():
            for origin in origins:
                starts[term_id][origin].append(feeder)

    found: dict[str, Arriving] = {node: {} for node in nodes}
    for term_id in sorted(starts):
        for node, reaching in _spread(graph, nodes, starts[term_id], stops(term_id)).items():
            found[node][term_id] = tuple(reaching)
    return found


def _spread(
    graph: Graph, nodes: Collection[str], starts: Mapping[str, list[str]], is_stop: IsStop
) -> dict[str, list[str]]:
    """One term. Nothing enters a stop, but its own terms leave it.

    All below a node that has its share of origins have theirs too, so each edge is followed at most twice.
    """
    reaching: dict[str, list[str]] = {}
    for origin in sorted(starts):
        frontier = list(starts[origin])
        while frontier:
            for node in graph.fed_by(frontier.pop()):
                known = reaching.get(node, [])
                if node in nodes and len(known) < ORIGINS_KEPT and origin not in known and not is_stop(node):
                    reaching[node] = [*known, origin]
                    frontier.append(node)
    return reaching


def routes(graph: Graph, origins: Collection[str], is_stop: IsStop, table: str) -> dict[str, list[str]]:
    """A shortest route from each origin that supplies the table, nearest first."""
    found = {table: [table]}
    frontier = deque([table])
    while frontier:
        node = frontier.popleft()
        if is_stop(node):
            continue
        for feeder in sorted(graph.feeders_of(node)):
            if feeder not in found:
                found[feeder] = [feeder, *found[node]]
                frontier.append(feeder)
    del found[table]
    return {node: route for node, route in found.items() if node in origins}
