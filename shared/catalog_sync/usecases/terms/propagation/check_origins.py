"""Asks BigQuery whether the origins that tables depend on still exist."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from catalog_sync.parallel import in_chunks
from catalog_sync.ports.errors import Absent, Refused, Throttled, Unavailable
from catalog_sync.rules.assets.table_assets import column_key
from catalog_sync.rules.model.refs import ColumnRef
from catalog_sync.rules.runs.run import BATCH_TABLES
from catalog_sync.rules.terms import gone_origins
from catalog_sync.rules.terms.nodes import can_receive
from catalog_sync.rules.terms.origins import Origin, Presence
from catalog_sync.rules.terms.term_selection import Selection
from catalog_sync.usecases.scheduling.continue_later import Interrupted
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
        self._exists: dict[str, bool] = {}
        self._is_down = False

    def check(self, tables: Iterable[str]) -> None:
        origins = [each for each in self._state.origins.values(sorted(tables)).values() if each.term_ids]
        self._state.lineage.below(origin.table for origin in origins)
        try:
            for origin in origins:
                self._state.put_origin(self._checked(origin))
        except (Interrupted, Throttled):
            self._state.save()
            raise

    def _checked(self, origin: Origin) -> Origin:
        places_by_term = {}
        for term_id in sorted(origin.term_ids):
            if next(self._receivers(origin, term_id), None):
                places_by_term[term_id] = origin.places_of(term_id)
        presence = self._presence(origin, set().union(*places_by_term.values()))
        gone = []
        for term_id, places in places_by_term.items():
            for place in gone_origins.without_successor(places, presence):
                if count := self._count_existing(list(self._receivers(origin, term_id))):
                    gone.append(gone_origins.gone_problem(place, self._state.selected.terms[term_id], count))
        return replace(origin, presence=presence, gone=tuple(gone))

    def _receivers(self, origin: Origin, term_id: str) -> Iterator[str]:
        is_stop = self._selection.stops_for(term_id)
        for node in gone_origins.reached_from(self._state.lineage.graph, origin.table, is_stop):
            if can_receive(node) and node in self._stage.config.scope:
                yield node

    def _presence(self, origin: Origin, places: set[str]) -> dict[str, Presence]:
        since = self._stage.asked if self._time_slice.run else self._hinted.get(origin.table, 0)
        known = {place: origin.presence.get(place, Presence()) for place in sorted(places)}
        if all(each.looked and each.looked >= since for each in known.values()):
            return known
        self._time_slice.require_time("looking for the origins")
        columns = self._read_columns(origin.table)
        self._time_slice.note_progress()
        now = max(since, self._stage.services.clock.now())
        found = {}
        for place, before in known.items():
            if columns is None:
                found[place] = replace(before, looked=now)
            elif column_key(ColumnRef.parse(place).column, columns) in columns:
                found[place] = Presence(is_gone=False, looked=now, last_present=now)
            else:
                found[place] = replace(before, is_gone=True, looked=now)
        return found

    def _count_existing(self, tables: list[str]) -> int:
        """One that is unknown counts."""
        unknown = [table for table in tables if table not in self._exists]
        if len(tables) <= _MAX_DEPENDENTS_READ:
            for table in unknown:
                self._exists[table] = self._read_columns(table) != set()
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
        self._time_slice.keep_leases()
        try:
            return {name.lower() for name in self._stage.services.bigquery.read(table).descriptions}
        except Absent:
            return set()
        except Throttled:
            raise
        except (Refused, Unavailable) as error:
            self._is_down = isinstance(error, Unavailable)
            return None
