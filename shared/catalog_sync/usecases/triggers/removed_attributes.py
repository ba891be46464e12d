"""Finds the tables of removed attributes. The history may name only the attribute, which Collibra has forgotten.

So each table's state lists the IDs of the attributes that its last sync read.
"""

from collections.abc import Collection, Iterable

from catalog_sync.parallel import in_chunks
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model.collibra import DEFINITION_ATTRIBUTE, DESCRIPTION_ATTRIBUTE, Named
from catalog_sync.usecases.runs.repair import start_repair
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.checkpoint import Removals
from catalog_sync.usecases.state.documents import TABLE_ATTRIBUTES, UNTAGGED_ATTRIBUTES
from catalog_sync.usecases.state.terms import terms_requests
from catalog_sync.usecases.tables.memory.widths import Widths

MAX_SECOND_LOOKS = 10_000
_IDS_PER_SEARCH = 30


class RemovedAttributes:
    def __init__(self, services: Services, config: ResolvedConfig) -> None:
        self._services = services
        self._config = config
        self._tables: set[str] = set()
        self._untraced: set[str] = set()
        self._maybe_definitions: set[str] = set()

    def trace(self, removed: Iterable[Named]) -> set[str]:
        """Returns the IDs of those whose tables it found."""
        attributes = list(removed)
        mapped = self._maybe_of_types(attributes, self._config.needs.attribute_ids)
        traced = self._find_tables(mapped)
        self._untraced |= mapped - traced
        if self._config.glossary:
            definitions = self._maybe_of_types(attributes, [DEFINITION_ATTRIBUTE, DESCRIPTION_ATTRIBUTE])
            self._maybe_definitions |= definitions - traced
        return traced

    def follow_up(self, before: Removals) -> Removals:
        """Queues the work for what was traced since the last call, and returns what a later poll has to do."""
        services = self._services
        now = services.clock.now()
        second_looks = {key: due for key, due in before.second_looks.items() if due > now}
        self._find_tables(before.second_looks.keys() - second_looks.keys())
        for key in sorted(self._untraced)[: MAX_SECOND_LOOKS - len(second_looks)]:
            second_looks[key] = now + services.settings.lease_seconds

        jobs.queue(services, jobs.sync_jobs(filter(self._config.may_write, self._tables), "hint"))
        if self._maybe_definitions:
            # Whose they were is not known, but any change brings the whole glossary up to date.
            terms_requests.submit(
                services, terms_requests.new_request(services, changed_terms=[min(self._maybe_definitions)])
            )
        old_tables = before.old_tables
        if self._untraced and old_tables == "possible":
            old_tables = "to_repair"
        if old_tables == "to_repair" and start_repair(services):
            old_tables = "none"

        self._tables = set()
        self._untraced = set()
        self._maybe_definitions = set()
        return Removals(second_looks, old_tables)

    def _maybe_of_types(self, attributes: list[Named], type_ids: Collection[str]) -> set[str]:
        """An attribute seems to go by its type's name. One with any other name may be of any type."""
        if not type_ids or not attributes:
            return set()
        types = self._config.names.vocabulary.attribute_types
        other_names = {each.name for each in types} - {each.name for each in types if each.id in type_ids}
        return {each.id for each in attributes if each.name not in other_names}

    def _find_tables(self, ids: set[str]) -> set[str]:
        if not ids:
            return set()
        traced: set[str] = set()
        for tags in [[UNTAGGED_ATTRIBUTES], *in_chunks(sorted(ids), _IDS_PER_SEARCH)]:
            with self._services.cache(Widths).reading:
                for state in TABLE_ATTRIBUTES.find(self._services.store, tags):
                    if held := ids.intersection(state.attribute_ids):
                        self._tables.add(state.table)
                        traced |= held
        return traced
