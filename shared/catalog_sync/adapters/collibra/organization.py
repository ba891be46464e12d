"""Reads Collibra's domains and the communities above them, with the owners that assets inherit from them."""

from collections.abc import Collection, Iterator

from catalog_sync.adapters.collibra import rows
from catalog_sync.adapters.collibra.graph import Graph, Nested, Root, Shape, id_in, vanished
from catalog_sync.adapters.collibra.session import Json
from catalog_sync.rules.model.collibra import Named, Owner

LEVELS_PER_QUERY = 6


def communities_above(graph: Graph, domain_ids: Collection[str]) -> dict[str, tuple[Named, ...]]:
    communities = {}
    for domain_id, chain in _chains(graph, domain_ids, ()).items():
        communities[domain_id] = tuple(rows.named(row) for row in chain[1:])
    return communities


def inherited_owners(
    graph: Graph, domain_ids: Collection[str], role_ids: Collection[str]
) -> dict[str, tuple[Owner, ...]]:
    chains = _chains(graph, domain_ids, (rows.responsibilities_of(role_ids, limit=25),))
    return {key: _nearest_owners(chain) for key, chain in chains.items()}


def with_communities_below(graph: Graph, container_ids: Collection[str]) -> set[str]:
    found = set(container_ids)
    level = set(container_ids)
    while level:
        children = graph.rows("communities", {"parent": id_in(level)}, Shape())
        level = {row["id"] for row in children} - found
        found |= level
    return found


def _nearest_owners(chain: list[Json]) -> tuple[Owner, ...]:
    nearest: list[Owner] = []
    for container in chain:
        filled = {owner.role_id for owner in nearest}
        nearest += [owner for owner in rows.owners(container) if owner.role_id not in filled]
    return tuple(nearest)


def _chains(graph: Graph, domain_ids: Collection[str], lists: tuple[Nested, ...]) -> dict[str, list[Json]]:
    """For each domain: itself, then the communities above it, nearest first."""
    shape = Shape("name parent {id}", lists)
    for _ in range(LEVELS_PER_QUERY - 1):
        shape = Shape("name", lists, parent=shape)
    known: dict[str, Json] = {}
    root: Root = "domains"
    wanted = set(domain_ids)
    while wanted:
        found = {row["id"]: row for row in graph.rows(root, id_in(wanted), shape)}
        if found.keys() != wanted:
            raise vanished(root)
        above = {}
        for row in found.values():
            for parent in _parents(row):
                above[parent["id"]] = parent
        graph.complete("communities", list(above.values()), lists)
        known |= above | found
        root = "communities"
        parent_ids = {row["parent"]["id"] for row in known.values() if row["parent"]}
        wanted = parent_ids - known.keys()
    return {key: list(_climb(known, key)) for key in domain_ids}


def _parents(row: Json) -> Iterator[Json]:
    """Those that came with the row. Of the one above the last we have only the ID."""
    parent = row["parent"]
    while parent and "name" in parent:
        yield parent
        parent = parent["parent"]


def _climb(known: dict[str, Json], key: str) -> Iterator[Json]:
    row = known[key]
    yield row
    if row["parent"]:
        yield from _climb(known, row["parent"]["id"])
