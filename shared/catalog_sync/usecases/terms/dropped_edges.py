"""Lets a user drop an edge that we remember."""

from catalog_sync.ports.errors import Unknown
from catalog_sync.rules.model.table_state import AuditContext
from catalog_sync.rules.terms.nodes import node_of
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import audit
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import TERMS_REQUESTS
from catalog_sync.usecases.state.storage.repository import until_uncontended
from catalog_sync.usecases.state.terms import terms_requests
from catalog_sync.usecases.state.terms.propagation_documents import EDGES, edge_key


def drop_edge(services: Services, upstream: str, downstream: str, caller: str) -> None:
    upstream = node_of(upstream)
    downstream = node_of(downstream)
    why = AuditContext("edge_dropped", read_control(services).config_version, caller=caller)
    key = edge_key(upstream, downstream)

    def attempt() -> None:
        stored = EDGES.get(services.store, [key]).get(key)
        if stored and not stored.value.is_live:
            # The first request to drop it may have failed after its commit.
            terms_requests.queue_pass(services)
        if stored is None or not stored.value.is_live:
            raise Unknown(f"We remember no edge from {upstream!r} to {downstream!r}.")
        dropped = EDGES.put(stored.value.dropped_at(services.clock.now()), stored.version)
        request = TERMS_REQUESTS.put(terms_requests.new_request(services, rerouted=[downstream]))
        audit.commit_event(services, why, "lineage", upstream, None, [dropped, request], downstream)

    until_uncontended(attempt)
    terms_requests.queue_pass(services)
