"""Format 1 kept all origins in one document, all edges in another, and an index of the attributions in a third."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from catalog_sync.parallel import in_chunks
from catalog_sync.ports.store import Store, Write
from catalog_sync.rules.model.collibra import HeldTerm, Term
from catalog_sync.rules.terms.graph import KnownEdge
from catalog_sync.rules.terms.origins import Holding, Origin
from catalog_sync.rules.terms.propagation import Attribution, PropagatedTerm
from catalog_sync.rules.terms.term_selection import SelectedTerms
from catalog_sync.usecases.state.propagation_documents import (
    ATTRIBUTIONS,
    BACKLOG,
    EDGES,
    ORIGINS,
    SELECTED_TERMS,
    Backlog,
    edge_key,
)
from catalog_sync.usecases.state.repository import Repository

_ONLY_SOURCE = "google"
_ATTRIBUTIONS_PER_READ = 400


@dataclass
class _HandMade:
    term_ids: frozenset[str]
    looked: float


@dataclass
class _Origins:
    terms: dict[str, Term] = field(default_factory=dict)
    selected: frozenset[str] = frozenset()
    holdings: list[Holding] = field(default_factory=list)
    hand_made: dict[str, _HandMade] = field(default_factory=dict)
    explored: dict[str, float] = field(default_factory=dict)


@dataclass
class _Edges:
    seen: dict[str, dict[str, float]] = field(default_factory=dict)
    dropped: dict[str, dict[str, float]] = field(default_factory=dict)


@dataclass
class _Index:
    gists: dict[str, object] = field(default_factory=dict)
    unfinished: set[str] = field(default_factory=set)
    left_to: dict[str, set[str]] = field(default_factory=dict)


@dataclass
class _Supply:
    term: HeldTerm
    nearest: tuple[str, ...]


@dataclass
class _Attribution:
    """It also opens one that another process has converted meanwhile. The bookmark then refuses the commit."""

    pipeline: str
    supplies: tuple[_Supply, ...] = ()


_ORIGINS = Repository("state", _Origins, kind="origins")
_EDGES = Repository("state", _Edges, kind="edges")
_INDEX = Repository("state", _Index, kind="spread")
_ATTRIBUTIONS = Repository("attributions", _Attribution)


def has_old_documents(store: Store) -> bool:
    return any(each.one(store) is not None for each in (_INDEX, _ORIGINS, _EDGES))


def removals() -> list[Write]:
    return [each.delete_key("") for each in (_INDEX, _ORIGINS, _EDGES)]


def conversions(store: Store, after: str) -> Iterator[tuple[str, Write]]:
    """The new documents, each under a name, in the order of those names and from one of them on."""
    if not has_old_documents(store):
        return
    origins = _ORIGINS.one(store) or _Origins()
    index = _INDEX.one(store) or _Index()

    tables = [table for table in sorted(index.gists.keys() | index.unfinished) if f"attribution {table}" > after]
    for chunk in in_chunks(tables, _ATTRIBUTIONS_PER_READ):
        for table, old in sorted(_ATTRIBUTIONS.values(store, chunk).items()):
            propagated = tuple(PropagatedTerm(each.term, each.nearest) for each in old.supplies)
            yield f"attribution {table}", ATTRIBUTIONS.put(Attribution(table, {}, old.pipeline, propagated))

    writes: dict[str, Write] = {}
    for edge in _edges(_EDGES.one(store) or _Edges()):
        writes[f"edge {edge_key(*edge.ends)}"] = EDGES.put(edge)
    for origin in _origins(origins):
        writes[f"origin {origin.table}"] = ORIGINS.put(origin)
    # What arrives at each node was not stored, so the first pass works all of it out.
    writes["summary 1"] = BACKLOG.put(Backlog(everything=True, unsynced=index.unfinished, left_to=index.left_to))
    writes["summary 2"] = SELECTED_TERMS.put(SelectedTerms(0, origins.terms, origins.selected))
    for name in sorted(writes):
        if name > after:
            yield name, writes[name]


def _edges(old: _Edges) -> Iterator[KnownEdge]:
    for upstream, onward in old.seen.items():
        for downstream, at in onward.items():
            yield KnownEdge(upstream, downstream, {_ONLY_SOURCE: at})
    for upstream, onward in old.dropped.items():
        for downstream, at in onward.items():
            yield KnownEdge(upstream, downstream, dropped=at)


def _origins(old: _Origins) -> Iterator[Origin]:
    holdings = defaultdict(list)
    for holding in old.holdings:
        holdings[holding.table].append(holding)
    for table in holdings.keys() | old.hand_made.keys():
        hand_made = old.hand_made.get(table, _HandMade(frozenset(), 0))
        origin = Origin(table, tuple(holdings[table]), hand_made=hand_made.term_ids, links_read=hand_made.looked)
        yield replace(origin.spreading(old.selected), explored=old.explored.get(table))
