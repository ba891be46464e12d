"""Deals with the tables that a remembered edge leads to, but that no source reports any more.

A real table may have new edges below it, so the walk goes on from it. A vanished one cannot, and is collapsed.
"""

from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto

from catalog_sync.parallel import in_chunks, in_parallel
from catalog_sync.ports.errors import Absent, Forbidden, ServiceError
from catalog_sync.rules.model.table_state import TableState
from catalog_sync.rules.runs.run import BATCH_TABLES
from catalog_sync.rules.terms.collapse import collapse
from catalog_sync.rules.terms.nodes import is_table, is_temporary
from catalog_sync.rules.terms.term_selection import Selection
from catalog_sync.usecases.state.documents import TABLE_STATES
from catalog_sync.usecases.terms.propagation.propagation_state import PropagationState
from catalog_sync.usecases.terms.terms_pass import TermsPass

DELETED_FOR_GOOD_SECONDS = 30 * 86400
FORGOTTEN_AFTER_SECONDS = 29 * 86400
NODES_PER_SEARCH = 20


class Fate(Enum):
    LASTING = auto()
    TEMPORARY = auto()
    DELETED = auto()
    """We once synced it, so it may be built again."""
    UNKNOWN = auto()


class ForgottenTables:
    def __init__(self, stage: TermsPass, state: PropagationState, selection: Selection) -> None:
        self._stage = stage
        self._state = state
        self._selection = selection
        self._graph = state.lineage.graph
        self._fates: dict[str, Fate] = {}

    def to_search_along_with(self, origins: Collection[str]) -> list[str]:
        """Fills the first search with nodes that it will probably not lead to, which often saves a second."""
        room = NODES_PER_SEARCH - len(origins)
        if room <= 0:
            return []
        long_ago = self._stage.services.clock.now() - FORGOTTEN_AFTER_SECONDS
        stale = []
        for node in self._state.lineage.below(origins).difference(origins):
            if all(edge.collapsed or edge.last_seen < long_ago for edge in self._graph.edges_into(node)):
                stale.append(node)
        return self.worth_a_search(stale)[:room]

    def worth_a_search(self, nodes: Collection[str]) -> list[str]:
        """A hint leaves a crowd of doubtful ones to the next run, which finds out what they are."""
        self._judge([node for node in nodes if node not in self._fates])
        lasting = [node for node in nodes if self._fates[node] is Fate.LASTING]
        doubtful = [node for node in nodes if self._fates[node] in (Fate.DELETED, Fate.UNKNOWN)]
        if self._stage.time_slice.run or len(doubtful) <= NODES_PER_SEARCH:
            return sorted(lasting + doubtful)
        return sorted(lasting)

    def collapse_vanished(self, reported: Collection[str]) -> None:
        """For use after a read in full, of which `reported` are the nodes that a source led to."""
        forgotten = sorted(node for node in self._fates if node not in reported)
        self._state.lineage.load_into(node for node in forgotten if self._fates[node] is not Fate.LASTING)
        if self._stage.time_slice.run:
            self._ask_bigquery([node for node in forgotten if self._fates[node] is Fate.UNKNOWN])
        for node in forgotten:
            if self._has_vanished(node) and not self._stops_a_route(node) and collapse(self._graph, node):
                self._state.collapsed.add(node)
        self._fates.clear()

    def _judge(self, nodes: Collection[str]) -> None:
        origins = self._state.origins.values(nodes)
        others = []
        for node in nodes:
            if node in origins or not is_table(node):
                self._fates[node] = Fate.LASTING
            elif is_temporary(node):
                self._fates[node] = Fate.TEMPORARY
            else:
                others.append(node)
        for chunk in in_chunks(others, BATCH_TABLES):
            states = TABLE_STATES.values(self._stage.services.store, chunk)
            for table in chunk:
                self._fates[table] = self._fate_of(states.get(table) or TableState(table))
            self._stage.time_slice.keep_leases()

    def _fate_of(self, table_state: TableState) -> Fate:
        if table_state.sources:
            return Fate.LASTING
        if table_state.absent:
            return Fate.TEMPORARY if table_state.never_found else Fate.DELETED
        if any(edge.is_lasting for edge in self._graph.edges_into(table_state.table)):
            return Fate.LASTING
        return Fate.UNKNOWN

    def _ask_bigquery(self, tables: list[str]) -> None:
        """Once for each. What there is no time for waits for the next run."""

        def fate_of(table: str) -> Fate:
            try:
                self._stage.services.bigquery.read(table)
            except Absent:
                return Fate.TEMPORARY
            except Forbidden:
                # We will never know, so its edges are kept.
                return Fate.LASTING
            return Fate.LASTING

        for chunk in in_chunks(tables, BATCH_TABLES):
            if self._stage.time_slice.is_over:
                return
            try:
                self._fates.update(zip(chunk, in_parallel(fate_of, chunk), strict=True))
            except ServiceError:
                return
            for table in chunk:
                if self._fates[table] is Fate.LASTING:
                    for edge in self._graph.edges_into(table):
                        self._graph.put(replace(edge, is_lasting=True))
            self._stage.time_slice.keep_leases()

    def _has_vanished(self, node: str) -> bool:
        """A deleted table's edges note since when it has been missed, and forget that if it comes back."""
        now = self._stage.services.clock.now()
        edges = self._graph.edges_into(node)
        since = None
        if self._fates[node] is Fate.DELETED:
            since = max((edge.absent_since or now for edge in edges), default=now)
        for edge in edges:
            self._graph.put(replace(edge, absent_since=since))
        if since is not None:
            return now - since >= DELETED_FOR_GOOD_SECONDS
        return self._fates[node] is Fate.TEMPORARY

    def _stops_a_route(self, node: str) -> bool:
        return bool(self._graph.fed_by(node)) and self._selection.is_stop_for_any_term(node)
