"""The routes for remembered lineage."""

from datetime import datetime

from catalog_sync.usecases.queries.lineage import edges_at
from catalog_sync.usecases.state.storage.paging import page_of_list
from catalog_sync.usecases.terms import dropped_edges
from catalog_sync_app.api.routing import In, route
from catalog_sync_app.api.shapes import Out, Paged, PathPaging
from catalog_sync_app.context import caller, services


class EdgeQuery(In):
    upstream: str
    downstream: str


class EdgeOut(Out):
    upstream: str
    downstream: str
    last_seen: datetime
    sources: list[str]
    """Those that have reported it."""
    collapsed: bool
    """Whether it stands for a path through tables that no longer exist."""


class EdgeList(Paged):
    edges: list[EdgeOut]


@route("GET", "/lineage")
def get_lineage(query: PathPaging) -> EdgeList:
    """The edges that we remember, with when each was last seen."""
    page = page_of_list(edges_at(services(), query.path), query.page_size, query.page_token)
    return EdgeList(
        edges=[EdgeOut.of(each, last_seen=each.last_seen, sources=sorted(each.seen)) for each in page.items],
        next_page_token=page.next_token,
    )


@route("DELETE", "/lineage", 204, errors=(404,))
def drop_edge(query: EdgeQuery) -> None:
    """Forgets an edge until Google reports it with a later time."""
    dropped_edges.drop_edge(services(), query.upstream, query.downstream, caller())
