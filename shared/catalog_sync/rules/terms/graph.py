"""The lineage edges that we remember, because Google forgets each one after 30 days.

A `Graph` holds whichever of them have been loaded, and notes what is changed in it so that only that is stored.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

Ends = tuple[str, str]
"""The upstream and the downstream node."""

SEEN_PRECISION_SECONDS = 3600
"""An edge that is seen again sooner is not stored again."""


@dataclass(frozen=True, slots=True)
class KnownEdge:
    upstream: str
    downstream: str
    seen: dict[str, float] = field(default_factory=dict)
    """When each source last reported it."""
    dropped: float | None = None
    """When a user dropped it. It then carries nothing until a source reports a later job."""
    collapsed: bool = False
    """It stands for a path through temporary tables that no longer exist."""
    present_at: float | None = None
    """When its downstream table was last found to exist, after the sources had forgotten the edge."""
    absent_since: float | None = None
    """When its downstream table was first found to be deleted, after the sources had forgotten the edge."""

    @property
    def ends(self) -> Ends:
        return self.upstream, self.downstream

    @property
    def last_seen(self) -> float:
        return max(self.seen.values(), default=0)

    @property
    def is_live(self) -> bool:
        return self.dropped is None

    def dropped_at(self, now: float) -> "KnownEdge":
        return replace(self, dropped=max(now, self.last_seen))


def latest_times(one: dict[str, float], other: dict[str, float]) -> dict[str, float]:
    latest = dict(one)
    for source, at in other.items():
        latest[source] = max(at, latest.get(source, at))
    return latest


def merged(known: KnownEdge, news: KnownEdge) -> KnownEdge:
    """Whichever happened last decides between seen and dropped."""
    edge = KnownEdge(*known.ends, latest_times(known.seen, news.seen), collapsed=known.collapsed and news.collapsed)
    drops = [each.dropped for each in (known, news) if each.dropped is not None]
    if drops and max(drops) >= edge.last_seen:
        return replace(edge, dropped=max(drops))
    return edge


class Graph:
    def __init__(self, edges: Iterable[KnownEdge] = ()) -> None:
        self.changed: set[Ends] = set()
        self.rerouted: set[str] = set()
        """The nodes into which an edge has begun or ceased to carry terms."""
        self._from: dict[str, dict[str, KnownEdge]] = defaultdict(dict)
        self._into: dict[str, dict[str, KnownEdge]] = defaultdict(dict)
        for edge in edges:
            self.load(edge)

    def get(self, upstream: str, downstream: str) -> KnownEdge | None:
        return self._from[upstream].get(downstream)

    def edges_from(self, node: str) -> list[KnownEdge]:
        return list(self._from[node].values())

    def edges_into(self, node: str) -> list[KnownEdge]:
        return list(self._into[node].values())

    def fed_by(self, node: str) -> list[str]:
        return [edge.downstream for edge in self._from[node].values() if edge.is_live]

    def feeders_of(self, node: str) -> list[str]:
        return [edge.upstream for edge in self._into[node].values() if edge.is_live]

    def load(self, edge: KnownEdge) -> None:
        """Adds a stored edge, which is no change."""
        self._from[edge.upstream][edge.downstream] = edge
        self._into[edge.downstream][edge.upstream] = edge

    def put(self, edge: KnownEdge) -> None:
        known = self.get(*edge.ends)
        if edge == known:
            return
        was_live = known is not None and known.is_live
        if edge.is_live != was_live:
            self.rerouted.add(edge.downstream)
        self.changed.add(edge.ends)
        self.load(edge)

    def remove(self, edge: KnownEdge) -> None:
        del self._from[edge.upstream][edge.downstream]
        del self._into[edge.downstream][edge.upstream]
        self.rerouted.add(edge.downstream)
        self.changed.add(edge.ends)

    def merge(self, edge: KnownEdge) -> None:
        known = self.get(*edge.ends)
        self.put(merged(known, edge) if known else edge)

    def note_seen(self, upstream: str, downstream: str, source: str, at: float) -> None:
        known = self.get(upstream, downstream)
        if known and known.is_live and not known.collapsed and source in known.seen:
            is_news = at >= known.seen[source] + SEEN_PRECISION_SECONDS
        else:
            is_news = True
        if is_news:
            self.merge(KnownEdge(upstream, downstream, {source: at}))


def walk(next_to: Callable[[str], Iterable[str]], roots: Iterable[str]) -> Iterator[str]:
    """The roots and all that they lead to, each once."""
    reached = set(roots)
    frontier = list(reached)
    while frontier:
        node = frontier.pop()
        yield node
        fresh = set(next_to(node)) - reached
        reached |= fresh
        frontier += fresh


def walk_by_levels(next_level: Callable[[set[str]], Iterable[str]], roots: Iterable[str]) -> set[str]:
    """The same, for where each step is a query that can serve many nodes at once."""
    reached: set[str] = set()
    level = set(roots)
    while level:
        reached |= level
        level = set(next_level(level)) - reached
    return reached
