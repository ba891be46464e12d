"""Lists the lineage edges that we remember."""

from catalog_sync.rules.terms.graph import KnownEdge
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import beneath
from catalog_sync.usecases.state.propagation_documents import EDGES


def edges_at(services: Services, path: str) -> list[KnownEdge]:
    """Those with an end at or beneath the path; all, without one."""
    if path:
        found = [
            *EDGES.each(services.store, "first", beneath(path)),
            *EDGES.each(services.store, "second", beneath(path)),
        ]
    else:
        found = list(EDGES.each(services.store))
    live = {edge.ends: edge for edge in found if edge.is_live}
    return [live[ends] for ends in sorted(live)]
