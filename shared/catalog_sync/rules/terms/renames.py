"""Google reports lineage under the name that a table had when a job ran, so a renamed table seems to have none."""

from collections.abc import Iterable, Mapping
from itertools import product

from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.rules.terms.propagation import Edges


def copy_edges(edges: Edges, renames: Iterable[Rename]) -> bool:
    """To the new names, at either end, and the dropped ones as dropped. Says whether anything changed."""
    names: dict[str, list[str]] = {}
    for rename in renames:
        names.setdefault(rename.old, [rename.old]).append(rename.new)
    seen = _copies(edges.seen, names)
    dropped = _copies(edges.dropped, names)
    changed = False
    for upstream, downstream, at in seen:
        changed |= edges.note_seen(upstream, downstream, at)
    for upstream, downstream, at in dropped:
        changed |= edges.note_dropped(upstream, downstream, at)
    return changed


def _copies(times: Mapping[str, Mapping[str, float]], names: Mapping[str, list[str]]) -> list[tuple[str, str, float]]:
    copies = []
    for upstream, onward in times.items():
        for downstream, at in onward.items():
            if upstream in names or downstream in names:
                for start, end in product(names.get(upstream, [upstream]), names.get(downstream, [downstream])):
                    copies.append((start, end, at))
    return copies
