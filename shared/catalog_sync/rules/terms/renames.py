"""Google reports lineage under the name that a table had when a job ran, so a renamed table seems to have none."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.rules.terms.graph import Graph, KnownEdge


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
