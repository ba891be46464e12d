"""Lists the lineage edges that we remember."""

from catalog_sync.rules.terms.graph import KnownEdge
from catalog_sync.rules.terms.nodes import node_of
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import lookups


def edges_at(services: Services, path: str) -> list[KnownEdge]:
    """Those with an end at or beneath the path; all, without one."""
    path = node_of(path)
    found = list(lookups.edges_from(path).each(services.store))
    if path:
        found += lookups.edges_into(path).each(services.store)
    live = {edge.ends: edge for edge in found if edge.is_live}
    return [live[ends] for ends in sorted(live)]
