"""Asks BigQuery whether the origins that tables depend on still exist."""

from collections.abc import Mapping

from catalog_sync.ports.errors import Absent, Refused, Throttled, Unavailable
from catalog_sync.rules.assets.table_assets import column_key
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.terms import gone_origins
from catalog_sync.rules.terms.origins import Origins, Presence, stops_for
from catalog_sync.rules.terms.propagation import Attribution, Edges
from catalog_sync.rules.terms.term_selection import Selection
from catalog_sync.usecases.scheduling.continue_later import Interrupted
from catalog_sync.usecases.state.documents import ORIGINS
from catalog_sync.usecases.terms.terms_pass import TermsPass


def check_origins(
    stage: TermsPass, selection: Selection, origins: Origins, edges: Edges, attributions: Mapping[str, Attribution]
) -> list[Problem]:
    google = _Presences(stage, origins)
    found = []
    try:
        for term_id, places in origins.places_by_term().items():
            is_stop = stops_for(selection.section, selection, term_id)
            by_origin = gone_origins.dependents(edges, places, is_stop, attributions.keys(), google.lacks)
            for place, tables in by_origin.items():
                if existing := sum(not google.lacks(table) for table in tables.difference(places)):
                    found.append(gone_origins.gone_problem(place, origins.terms[term_id], existing))
    except (Interrupted, Throttled):
        stage.commit(ORIGINS.put(origins))
        raise
    origins.presence = {place: each for place, each in origins.presence.items() if place in google.asked}
    return found


class _Presences:
    """A run reads each place anew, and a hint those of its own tables. One that cannot be read stays what it was."""

    def __init__(self, stage: TermsPass, origins: Origins) -> None:
        self.asked: set[str] = set()
        self._stage = stage
        self._time_slice = stage.time_slice.with_time_to_work()
        self._known = origins.presence
        self._hinted = {table: request.at for request in stage.requests for table in request.tables}
        self._columns: dict[str, set[str] | None] = {}
        self._is_down = False

    def lacks(self, place: str) -> bool:
        self.asked.add(place)
        table, column = paths.split_column(place)
        since = self._stage.asked if self._time_slice.run else self._hinted.get(table, 0)
        known = self._known.get(place)
        if known and known.looked >= since:
            return known.is_gone
        is_gone = bool(known and known.is_gone)
        if table not in self._columns:
            self._columns[table] = self._read(table)
        if (columns := self._columns[table]) is not None:
            is_gone = column_key(column, columns) not in columns
        self._known[place] = Presence(is_gone, max(since, self._stage.services.clock.now()))
        return is_gone

    def _read(self, table: str) -> set[str] | None:
        """Its columns in lower case, with "" for the table itself. None where that is unknown."""
        if self._is_down:
            return None
        self._time_slice.require_time("looking for the origins")
        columns: set[str] | None = None
        try:
            columns = {name.lower() for name in self._stage.services.bigquery.read(table).descriptions}
        except Absent:
            columns = set()
        except Throttled:
            raise
        except (Refused, Unavailable) as error:
            self._is_down = isinstance(error, Unavailable)
        self._time_slice.note_progress()
        return columns
