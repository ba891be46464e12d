"""Asks Google whether the origins that tables depend on still exist."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from catalog_sync.parallel import in_chunks, in_parallel
from catalog_sync.ports.errors import Absent, Refused, Throttled, Unavailable
from catalog_sync.rules.assets.table_assets import column_key
from catalog_sync.rules.model.refs import ColumnRef
from catalog_sync.rules.runs.run import BATCH_TABLES
from catalog_sync.rules.terms import gone_origins
from catalog_sync.rules.terms.origins import Origin, Presence
from catalog_sync.rules.terms.term_selection import Selection
from catalog_sync.usecases.scheduling.continue_later import Interrupted
from catalog_sync.usecases.shard_groups import ShardGroups
from catalog_sync.usecases.state.documents import TABLE_STATES
from catalog_sync.usecases.terms.propagation.propagation_state import PropagationState
from catalog_sync.usecases.terms.terms_pass import TermsPass

_MAX_DEPENDENTS_READ = 50
"""Beyond so many, they are counted as their last sync found them."""


class OriginChecker:
    """A run reads each origin anew, and a hint those that it names. One that cannot be read stays what it was."""

    def __init__(self, stage: TermsPass, state: PropagationState, selection: Selection) -> None:
        self._stage = stage
        self._state = state
        self._selection = selection
        self._time_slice = stage.time_slice.with_time_to_work()
        self._hinted = {table: request.at for request in stage.requests for table in request.tables}
        self._depended_on: dict[str, set[str]] = {}
        self._counts: dict[tuple[str, frozenset[str]], int] = {}
        self._exists: dict[str, bool] = {}
        self._is_down = False

    def check(self, tables: Iterable[str]) -> None:
        origins = [each for each in self._state.origins.values(sorted(tables)).values() if each.term_ids]
        lineage = self._state.lineage
        receivers = list(filter(self._stage.receives, lineage.below(origin.table for origin in origins)))
        for term_id in set().union(*(origin.term_ids for origin in origins)):
            is_stop = self._selection.stops_for(term_id)
            self._depended_on[term_id] = gone_origins.feeding_any(lineage.graph, receivers, is_stop)
        try:
            for chunk in in_chunks(origins, BATCH_TABLES):
                columns = self._read_origins([origin for origin in chunk if self._is_due(origin)])
                for origin in chunk:
                    self._state.put_origin(self._checked(origin, columns))
        except (Interrupted, Throttled):
            self._state.save()
            raise

    def _places_by_term(self, origin: Origin) -> dict[str, dict[str, float]]:
        """Of the terms that some table gets from it."""
        term_ids = [term_id for term_id in origin.term_ids if origin.table in self._depended_on[term_id]]
        return {term_id: origin.places_of(term_id) for term_id in sorted(term_ids)}

    def _due_since(self, origin: Origin) -> float:
        return self._stage.asked if self._time_slice.run else self._hinted.get(origin.table, 0)

    def _is_due(self, origin: Origin) -> bool:
        for place in set().union(*self._places_by_term(origin).values()):
            if place not in origin.presence or origin.presence[place].looked < self._due_since(origin):
                return True
        return False

    def _read_origins(self, origins: list[Origin]) -> dict[str, set[str] | None]:
        if not origins:
            return {}
        self._time_slice.require_time("looking for the origins")
        columns = in_parallel(self._read_origin, origins)
        self._time_slice.note_progress()
        return {origin.table: its_columns for origin, its_columns in zip(origins, columns, strict=True)}

    def _read_origin(self, origin: Origin) -> set[str] | None:
        columns = self._read_columns(origin.table)
        if columns == set() and origin.shards:
            # The catalog may be late, or may not group these tables.
            return self._read_columns(max(origin.shards))
        return columns

    def _checked(self, origin: Origin, columns: Mapping[str, set[str] | None]) -> Origin:
        places_by_term = self._places_by_term(origin)
        presence = {}
        for place in sorted(set().union(*places_by_term.values())):
            presence[place] = origin.presence.get(place, Presence())
            if origin.table in columns:
                now = max(self._due_since(origin), self._stage.services.clock.now())
                presence[place] = _presence_of(place, presence[place], columns[origin.table], now)
        gone = []
        for term_id, places in places_by_term.items():
            for place in gone_origins.without_successor(places, presence):
                if count := self._count_dependents(origin.table, term_id):
                    gone.append(gone_origins.gone_problem(place, self._state.selected.terms[term_id], count))
        return replace(origin, presence=presence, gone=tuple(gone))

    def _count_dependents(self, origin: str, term_id: str) -> int:
        """Origins that feed the same tables share one count."""
        graph = self._state.lineage.graph
        key = term_id, frozenset(graph.fed_by(origin))
        if key not in self._counts:
            reached = gone_origins.reached_from(graph, origin, self._selection.stops_for(term_id))
            self._counts[key] = self._count_existing(list(filter(self._stage.receives, reached)))
        return self._counts[key]

    def _count_existing(self, tables: list[str]) -> int:
        """One that is unknown counts."""
        unknown = [table for table in tables if table not in self._exists]
        if len(tables) <= _MAX_DEPENDENTS_READ:
            for table in unknown:
                self._exists[table] = self._read_columns(table) != set()
                self._time_slice.keep_leases()
        else:
            for chunk in in_chunks(unknown, BATCH_TABLES):
                states = TABLE_STATES.values(self._stage.services.store, chunk)
                self._exists |= {table: table not in states or not states[table].absent for table in chunk}
                self._time_slice.keep_leases()
        return sum(self._exists[table] for table in tables)

    def _read_columns(self, table: str) -> set[str] | None:
        """In lower case, with "" for the table itself. None where that is unknown."""
        if self._is_down:
            return None
        try:
            return self._stage.services.cache(ShardGroups).columns(table)
        except Absent:
            return set()
        except Throttled:
            raise
        except (Refused, Unavailable) as error:
            self._is_down = isinstance(error, Unavailable)
            return None


def _presence_of(place: str, before: Presence, columns: set[str] | None, now: float) -> Presence:
    if columns is None:
        return replace(before, looked=now)
    if column_key(ColumnRef.parse(place).column, columns) in columns:
        return Presence(is_gone=False, looked=now, last_present=now)
    return replace(before, is_gone=True, looked=now)
