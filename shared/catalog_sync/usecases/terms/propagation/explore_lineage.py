"""Reads the lineage below origins, and remembers each edge."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from catalog_sync.parallel import in_chunks, in_parallel
from catalog_sync.ports.errors import BIGQUERY, LINEAGE, Contended, Refused, ServiceError, Throttled
from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.google import Edge
from catalog_sync.rules.terms.origins import Origins
from catalog_sync.rules.terms.propagation import Edges, can_receive, lineage_name_of, node_of
from catalog_sync.rules.terms.renames import copy_edges
from catalog_sync.usecases.scheduling.continue_later import Interrupted
from catalog_sync.usecases.state import terms_requests
from catalog_sync.usecases.state.documents import EDGES, ORIGINS, TABLE_SUMMARIES
from catalog_sync.usecases.terms.terms_pass import TermsPass

_ROOTS_PER_SEARCH = 200


class Explorer:
    """Stores its progress, so that a walk which outlasts a shift goes on where it stopped."""

    def __init__(self, stage: TermsPass, origins: Origins) -> None:
        self._stage = stage
        self._origins = origins
        self._lineage = stage.services.lineage
        self._began = stage.services.clock.now()
        self.edges, self._version = EDGES.versioned(stage.services.store, Edges())
        self._searched: set[str] = set()
        self._located: set[str] = set()
        self._has_news = False
        self._has_failed = False

    def follow(self, renames: Iterable[Rename]) -> None:
        """Stored at once, before the origins forget their old names."""
        self._has_news |= copy_edges(self.edges, renames)
        self._save_edges()

    def explore(self, tables: Iterable[str], since: float) -> bool:
        """Of these origins, those not read since that time. Says whether it read any."""
        self._origins.doubt_lineage(tables, since)
        if not self._origins.unexplored or self._has_failed:
            return False
        try:
            self._explore()
        except (Interrupted, Throttled):
            self._save()
            raise
        except ServiceError as error:
            if error.service not in (LINEAGE, BIGQUERY):
                raise
            self._has_failed = True
            self._stage.forbid_retraction(f"Lineage could not be read in full. {error}")
            self._stage.try_again(error, terms_requests.new_request(self._stage.services))
        self._save()
        return True

    def _explore(self) -> None:
        self._locate_synced_tables()
        time_slice = self._stage.time_slice.with_time_to_work()
        while roots := sorted(self._origins.unexplored):
            for chunk in in_chunks(roots, _ROOTS_PER_SEARCH):
                if not self._stage.mode.is_rehearsal:
                    time_slice.require_time("reading lineage")
                reached = self._walk(chunk)
                receivers = (node for node in reached if can_receive(node) and node in self._stage.config.scope)
                if self._locate(set(map(paths.dataset_of, receivers))):
                    break
                self._origins.explored |= dict.fromkeys(chunk, max(self._began, self._stage.asked))
                if not self._stage.mode.is_rehearsal:
                    self._stage.time_slice.note_progress()

    def _walk(self, roots: Collection[str]) -> set[str]:
        own = self._locations_of(set(map(paths.dataset_of, roots)))
        self._lineage = self._lineage.also_in({*own.values(), *self._origins.locations.values()})
        self._search(set(roots) - self._searched)
        # Google's answer stops at an edge that it has forgotten, so we carry on from beyond it.
        while beyond := (reached := self.edges.reach(roots)) - self._searched:
            self._search(sorted(beyond)[:_ROOTS_PER_SEARCH])
        return reached

    def _locate_synced_tables(self) -> None:
        """Reading every record is too much for a hint, which goes by what earlier passes have noted."""
        if self._stage.time_slice.run or not self._origins.locations:
            recorded = {}
            for summary in TABLE_SUMMARIES.each(self._stage.services.store):
                if summary.location and not paths.is_entry(summary.table):
                    recorded[paths.dataset_of(summary.table)] = summary.location
                self._stage.time_slice.keep_leases()
            self._learn_locations(recorded)
        self._locate(self._origins.unlocated.union(self._stage.listed_datasets))
        self._origins.unlocated.clear()

    def _locate(self, datasets: set[str]) -> bool:
        """Says whether one of them is where we have not searched yet."""
        is_new = False
        for chunk in in_chunks(sorted(datasets - self._origins.locations.keys() - self._located), _ROOTS_PER_SEARCH):
            found = self._locations_of(chunk)
            is_new |= self._learn_locations(found)
            self._located.update(chunk)
            if found and not self._stage.mode.is_rehearsal:
                self._stage.time_slice.note_progress()
            self._stage.time_slice.keep_leases()
        return is_new

    def _learn_locations(self, found: dict[str, str]) -> bool:
        always = [each.lower() for each in self._stage.services.settings.lineage_locations]
        is_new = self._origins.learn_locations(found, always)
        if is_new:
            self._searched.clear()
        return is_new

    def _locations_of(self, datasets: Collection[str]) -> dict[str, str]:
        """Lineage is stored where its job ran, and a job runs where its tables are."""

        def location(dataset: str) -> str:
            try:
                return self._stage.services.bigquery.location(dataset)
            except Refused:
                # An origin counts even where its dataset is gone, or is not ours to see.
                return ""

        ordered = sorted(datasets)
        found = zip(ordered, in_parallel(location, ordered), strict=True)
        return {dataset: where for dataset, where in found if where}

    def _search(self, nodes: Collection[str]) -> None:
        self._searched.update(nodes)
        for edge in self._lineage.downstream(
            [lineage_name_of(node) for node in nodes], self._stage.time_slice.keep_leases
        ):
            self._has_news |= self.edges.learn(self._dated(edge))
            self._searched.add(node_of(edge.downstream))

    def _dated(self, edge: Edge) -> Edge:
        """Google's own time costs a call, so we ask only where it decides whether a dropped edge comes back."""
        if edge.seen:
            return edge
        if self.edges.is_dropped(edge):
            return replace(edge, seen=self._lineage.last_seen(edge.upstream, edge.downstream) or 0)
        return replace(edge, seen=self._began)

    def _save(self) -> None:
        self._save_edges()
        self._stage.commit(ORIGINS.put(self._origins))

    def _save_edges(self) -> None:
        if self._has_news and not self._stage.mode.is_rehearsal:
            try:
                [self._version] = self._stage.services.store.commit([EDGES.put(self.edges, self._version)])
            except Contended:
                raise Interrupted("A steward has dropped an edge meanwhile") from None
            self._has_news = False
