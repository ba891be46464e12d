"""Google reports lineage under the name that a table had when a job ran, so a renamed table seems to have none."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.rules.model.refs import TableRef
from catalog_sync.rules.terms.graph import Graph, KnownEdge


def with_groups(renames: Iterable[Rename]) -> list[Rename]:
    """Lineage has a shard's edges under its group's name, so a shard that leaves its group takes those along."""
    found = []
    for rename in renames:
        found.append(rename)
        old_group = TableRef.parse(rename.old).group
        new = TableRef.parse(rename.new)
        successor = new.group or new
        if old_group and old_group != successor:
            found.append(Rename(old_group.path, successor.path))
    return list(dict.fromkeys(found))


def copy_edges(graph: Graph, renames: Iterable[Rename]) -> None:
    """To the new names, at either end, and the dropped ones as dropped."""
    names: dict[str, list[str]] = {}
    for rename in renames:
        names.setdefault(rename.old, [rename.old]).append(rename.new)
    edges: list[KnownEdge] = []
    for old in names:
        edges += graph.edges_from(old) + graph.edges_into(old)
    for edge in edges:
        upstreams = names.get(edge.upstream, [edge.upstream])
        downstreams = names.get(edge.downstream, [edge.downstream])
        for upstream, downstream in product(upstreams, downstreams):
            if (upstream, downstream) != edge.ends:
                graph.merge(replace(edge, upstream=upstream, downstream=downstream))
