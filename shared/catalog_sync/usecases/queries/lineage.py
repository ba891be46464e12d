"""Lists the lineage edges that we remember."""

from dataclasses import dataclass

from catalog_sync.rules.model import paths
from catalog_sync.rules.terms.propagation import Edges
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import EDGES


@dataclass(frozen=True, order=True)
class KnownEdge:
    upstream: str
    downstream: str
    last_seen: float


def edges_at(services: Services, path: str) -> list[KnownEdge]:
    """Those with an end at or beneath the path; all, without one."""
    edges = EDGES.one(services.store) or Edges()
    return sorted(
        KnownEdge(upstream, downstream, seen)
        for upstream, onward in edges.seen.items()
        for downstream, seen in onward.items()
        if not path or paths.covers(path, upstream) or paths.covers(path, downstream)
    )
