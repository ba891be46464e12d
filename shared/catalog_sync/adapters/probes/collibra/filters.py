"""What we assume of how Collibra's GraphQL filters and orders assets."""

from collections.abc import Iterator
from contextlib import contextmanager

from catalog_sync.adapters.collibra.graph import Graph, id_in
from catalog_sync.adapters.collibra.term_routes import RouteReader
from catalog_sync.adapters.probes.collibra.graph_rows import graph_rows
from catalog_sync.adapters.probes.probe import FailedError, ProbeList, expect, need, refusal_fails
from catalog_sync.adapters.probes.site import Site
from catalog_sync.ports.errors import COLLIBRA, TimedOut
from catalog_sync.rules.model.term_routes import Hop, Route, TermRoutes

probe = ProbeList(COLLIBRA)

_TERMS_FAIL = "Reads of terms fail, and nothing is removed"
_UNKNOWN_RELATION = "CatalogSyncDoctorHasNoSuchRelation"


@probe("GraphQL takes a relation filter two levels deep, with `_or`, `type.publicId` and `source.type`", _TERMS_FAIL)
def relation_filter_nests_two_deep(site: Site) -> None:
    asset_id, hop, source_type = _some_relation(site)
    with _error_fails():
        found = _follows(site, asset_id, source_type, (hop,), (hop, hop))
    expect(found, "The filter missed an asset that has such a relation.")


@probe("A relation type's public ID that the instance lacks matches nothing, and is no error", _TERMS_FAIL)
def unknown_public_id_matches_nothing(site: Site) -> None:
    asset_id, hop, source_type = _some_relation(site)
    need(_follows(site, asset_id, source_type, (hop,)), "a filter by public ID that works")
    with _error_fails():
        found = _follows(site, asset_id, source_type, (Hop(_UNKNOWN_RELATION),))
    expect(not found, "It matched a relation of another type.")


@probe("GraphQL orders UUIDs as their text sorts", "A listing that is halved after a timeout may repeat or skip rows")
def ids_are_ordered_as_text(site: Site) -> None:
    # By name, so that the IDs come from the whole range.
    sample = [asset["id"] for asset in site.rest_rows("/assets", sortField="NAME", limit=200)]
    ids = [row["id"] for row in graph_rows(site.collibra, "", id_in(need(sample, "some assets")))]
    expect(ids == sorted(ids), "They came in another order.")
    # Compared as signed numbers, those from 8 on would come first.
    need(ids and ids[0] < "8" <= ids[-1], "an asset whose ID begins with 0 to 7, and one with 8 to f")


def _some_relation(site: Site) -> tuple[str, Hop, str]:
    """The ID of its target, its type by public ID, and the ID of its source's type."""
    fields = "incomingRelations(limit: 5) {type {publicId} source {type {id}}}"
    found = []
    for asset in graph_rows(site.collibra, fields, {"incomingRelations": {"empty": False}}, limit=10):
        for relation in asset["incomingRelations"]:
            if public_id := relation["type"]["publicId"]:
                found.append((asset["id"], Hop(public_id), relation["source"]["type"]["id"]))
    return need(found, "a relation between two assets")[0]


def _follows(site: Site, asset_id: str, source_type: str, *routes: tuple[Hop, ...]) -> bool:
    """Asks with the filter that finds the holders of terms."""
    term_routes = TermRoutes(tuple(Route("", hops) for hops in routes), frozenset([source_type]))
    where = RouteReader(Graph(site.collibra), term_routes).holds_any()
    return bool(graph_rows(site.collibra, "", id_in([asset_id]) | where, limit=1))


@contextmanager
def _error_fails() -> Iterator[None]:
    """The session takes any failure of a valid query for a timeout, but a query about one asset is not slow."""
    try:
        with refusal_fails():
            yield
    except TimedOut as error:
        if "time" in error.detail.lower():
            raise
        raise FailedError("The query was answered with an error.") from error
