"""Which tables hold a propagating term themselves."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.config.schema import PropagationSection
from catalog_sync.rules.config.scope import Patterns, Scope
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import HeldTerm, Named, Term
from catalog_sync.rules.model.digest import digest
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.terms.propagation import (
    Attribution,
    Edges,
    IsStop,
    Supply,
    can_receive,
    is_table,
    reachable,
    supplies,
)
from catalog_sync.rules.terms.term_selection import Selection


@dataclass(frozen=True, slots=True)
class Holding:
    table: str
    term_id: str
    asset_id: str
    full_name: str
    domain: Named
    column: str = ""

    @property
    def is_by_name(self) -> bool:
        """Rather than by an external ID."""
        return f">{self.table}>" in f"{self.full_name}>"


@dataclass(frozen=True)
class Presence:
    """Of a table or a column, in Google."""

    is_gone: bool
    looked: float


@dataclass(frozen=True)
class HandMade:
    """The terms that people have linked to a table in the catalog."""

    term_ids: frozenset[str]
    looked: float


@dataclass
class Origins:
    terms: dict[str, Term] = field(default_factory=dict)
    """The selected terms, and those through which they inherit."""
    selected: set[str] = field(default_factory=set)
    holdings: list[Holding] = field(default_factory=list)
    hand_made: dict[str, HandMade] = field(default_factory=dict)
    explored: dict[str, float] = field(default_factory=dict)
    """When each origin's lineage was last read in full. One that is left out is due to be read."""
    settled: str = ""
    """The fingerprint that the stored attributions were computed from."""
    sharded: str = ""
    """A date-sharded table that a term reaches."""
    presence: dict[str, Presence] = field(default_factory=dict)
    gone: list[Problem] = field(default_factory=list)
    """About the origins that Google lacks."""
    locations: dict[str, str] = field(default_factory=dict)
    """Of the datasets that we sync. Lineage is read there."""
    unlocated: set[str] = field(default_factory=set)
    """Datasets that hints have named since lineage was last read."""

    def by_term(self, among: Collection[str] | None = None) -> dict[str, set[str]]:
        """The origins of each selected term that has any."""
        tables: dict[str, set[str]] = defaultdict(set)
        for holding in self.holdings:
            tables[holding.term_id].add(holding.table)
        for table, linked in self.hand_made.items():
            for term_id in linked.term_ids:
                tables[term_id].add(table)
        wanted = self.selected if among is None else self.selected.intersection(among)
        return {term_id: tables[term_id] for term_id in sorted(tables.keys() & wanted)}

    def tables(self, among: Collection[str] | None = None) -> set[str]:
        return set().union(*self.by_term(among).values())

    def places_by_term(self) -> dict[str, list[str]]:
        """The paths of the tables and columns that hold each selected term."""
        places: dict[str, set[str]] = defaultdict(set)
        for holding in self.holdings:
            places[holding.term_id].add(paths.join(holding.table, holding.column))
        for table, linked in self.hand_made.items():
            for term_id in linked.term_ids:
                places[term_id].add(table)
        return {term_id: sorted(places[term_id]) for term_id in sorted(places.keys() & self.selected)}

    def relied_on_by(self, term_id: str) -> set[str]:
        """The IDs of the assets that a term spreads from, and of the terms through which it is selected."""
        parents = {term.id: term.parent_ids for term in self.terms.values()}
        return reachable(parents, [term_id]) | {each.asset_id for each in self.holdings if each.term_id == term_id}

    def learn_locations(self, found: Mapping[str, str], always: Iterable[str]) -> bool:
        """Says whether one is new. Then no origin's lineage has been read in full."""
        is_new = not {*always, *self.locations.values()}.issuperset(found.values())
        self.locations |= found
        if is_new:
            self.explored.clear()
        return is_new

    def terms_in_use(self) -> dict[str, Term]:
        """Those that have an origin or an heir. No other needs remembering once Collibra stops returning it."""
        used = set(self.by_term()).union(*(term.parent_ids for term in self.terms.values()))
        return {term_id: term for term_id, term in self.terms.items() if term_id in used}

    def fingerprint(self, config_version: int) -> str:
        """Of all that attributions follow from, but for the edges."""
        parts = ((self.terms[term_id], sorted(tables)) for term_id, tables in self.by_term().items())
        return digest(config_version, *parts)

    def adopt_inventory(self, found: Mapping[str, HandMade], started: float) -> None:
        """A look at one table that is newer than the survey stands."""
        newer = {table: each for table, each in self.hand_made.items() if each.looked > started}
        self.hand_made = {table: each for table, each in found.items() if each.term_ids} | newer

    @property
    def unexplored(self) -> set[str]:
        return self.tables() - self.explored.keys()

    def doubt_lineage(self, tables: Iterable[str], since: float) -> None:
        for table in tables:
            if self.explored.get(table, since) < since:
                del self.explored[table]

    def doubt_newcomers(self, before: Mapping[str, set[str]]) -> None:
        """A term starts from a table along today's edges, even if another term has started there before."""
        newcomers = set().union(*(tables - before.get(term, set()) for term, tables in self.by_term().items()))
        self.explored = {table: self.explored[table] for table in (self.tables() - newcomers) & self.explored.keys()}


def stops_for(section: PropagationSection, selection: Selection, term_id: str) -> IsStop:
    """A stop is for the very terms and groups that it lists, and not for their heirs."""
    stops = Patterns([each.path for each in section.stop if not each.terms or term_id in selection.named(each.terms)])
    return lambda node: bool(stops.texts) and is_table(node) and stops.cover(node)


def attribute(scope: Scope, selection: Selection, origins: Origins, edges: Edges) -> dict[str, Attribution]:
    by_node: dict[str, list[Supply]] = defaultdict(list)
    for term_id, tables in origins.by_term().items():
        term, is_stop = origins.terms[term_id], stops_for(selection.section, selection, term_id)
        for node, supply in supplies(edges, HeldTerm(term.id, term.name, term.domain), tables, is_stop):
            by_node[node].append(supply)
    receiving = (node for node in by_node if can_receive(node) and node in scope)
    return {node: Attribution(node, selection.section.name, tuple(by_node[node])) for node in receiving}


def terms_without(
    gone: Collection[str], config: ResolvedConfig, section: PropagationSection, origins: Origins, edges: Edges
) -> dict[str, set[str]]:
    """The IDs of the terms that each table would get if these assets and terms were gone."""
    terms = {term_id: term for term_id, term in origins.terms.items() if term_id not in gone}
    selection = Selection(section, config.names.pinned, terms)
    holdings = [each for each in origins.holdings if each.asset_id not in gone]
    left = replace(origins, terms=terms, selected=selection.selected(), holdings=holdings)
    attributions = attribute(config.scope, selection, left, edges)
    return {table: {term.id for term in each.terms} for table, each in attributions.items()}
