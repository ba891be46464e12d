"""Shows and drops the edges that we remember."""

from catalog_sync.ports.errors import Unknown
from catalog_sync.rules.model.table_state import AuditContext
from catalog_sync.rules.terms.propagation import Edges
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import audit, terms_requests
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import EDGES
from catalog_sync.usecases.state.repository import until_uncontended


def drop_edge(services: Services, upstream: str, downstream: str, caller: str) -> None:
    why = AuditContext("edge_dropped", read_control(services).config_version, caller=caller)

    def attempt() -> None:
        edges, version = EDGES.versioned(services.store, Edges())
        if downstream not in edges.seen.get(upstream, {}):
            raise Unknown(f"We remember no edge from {upstream!r} to {downstream!r}.")
        edges.drop(upstream, downstream, services.clock.now())
        audit.commit_event(services, why, "lineage", upstream, None, [EDGES.put(edges, version)], downstream)

    until_uncontended(attempt)
    terms_requests.request_pass(services)
