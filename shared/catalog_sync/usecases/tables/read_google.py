"""Reads as much of a table in Google as its plan needs, and no more."""

from dataclasses import replace
from enum import IntEnum, auto

from catalog_sync.ports.errors import BIGQUERY, Absent, ServiceError
from catalog_sync.rules.model import authorship, paths
from catalog_sync.rules.model.authorship import Authorship
from catalog_sync.rules.model.google import AspectType
from catalog_sync.rules.planning import needed_reads, plan_links
from catalog_sync.rules.planning.snapshot import Case, Sight
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import editors


class Doubt(IntEnum):
    """What is read although our record tells of it. Each includes those above."""

    NOTHING = auto()
    """A term that is only passed on to a table costs one call: its link."""
    TABLE = auto()
    KNOWN_LINKS = auto()
    """Its term links, if it has or wants any."""
    ANY_LINKS = auto()


class Look:
    """One side that cannot be read does not keep the others from being synced. An absent table raises Absent."""

    def __init__(self, services: Services, case: Case, doubt: Doubt = Doubt.TABLE) -> None:
        self.case = case
        self.errors: list[ServiceError] = []
        self.rebuilt = False
        self.entry_absent = False
        self.aspect_types: dict[str, AspectType] = {}
        """Those that the entry is to be read for."""
        self.began = services.clock.now()
        self._services = services
        self._doubt = Doubt.ANY_LINKS if needed_reads.has_uncertain_links(case) else doubt
        self._has_link_work = False

    def at_google(self) -> Case:
        self.at_bigquery()
        return self.at_catalog()

    def at_bigquery(self) -> None:
        case = self.case
        # The scope may have been narrowed since a repair listed the table.
        if not (case.aim.retract or case.book.may_write(case.table)):
            return
        self._has_link_work = needed_reads.has_link_work(case, suspect=self._doubt is Doubt.ANY_LINKS)
        if needed_reads.has_value_work(case):
            self._locate(needs_table=True)
        elif self._has_link_work:
            self._locate(self._doubt >= Doubt.TABLE or case.record.absent or needed_reads.links_an_unseen_column(case))
        elif self._is_dormant:
            self._locate(needs_table=True)

    @property
    def _is_dormant(self) -> bool:
        """Then we look only to learn whether Google still has it."""
        return self.case.record.is_dormant and not self.case.aim.terms_only

    def at_catalog(self) -> Case:
        """The entry comes last, so that no wait for quota lies between reading an aspect and writing it back."""
        if self._has_link_work:
            self._at_links()
        if self.aspect_types:
            self.at_entry(self.aspect_types)
        sight = self.case.sight
        needs_entry = sight.links_known or (self._is_dormant and bool(sight.entry_name))
        if needs_entry and paths.is_entry(self.case.table) and not sight.entry:
            self.at_entry({})
        # Only now, or a look that was broken off would hide the rebuild from the next one.
        if table := self.case.sight.table:
            self.case.record.notice_creation(table.created)
        self._at_authorship()
        return self.case

    def at_entry(self, aspect_types: dict[str, AspectType]) -> Case:
        try:
            entry = self._services.catalog.read(self.case.sight.entry_name, aspect_types)
        except ServiceError as error:
            entry = None
            self._failed(error)
        self._see(replace(self.case.sight, entry=entry, aspect_types=aspect_types))
        return self.case

    def at_templates(self, loaded_since: float) -> Case:
        """For a second opinion, since an aspect type may have changed after we read it."""
        book = config_cache.with_fresh_aspect_types(self._services, self.case.book, loaded_since)
        fresh = {each.key: each for each in book.names.aspect_types.values()}
        aspect_types = {key: fresh.get(key, old) for key, old in self.case.sight.aspect_types.items()}
        self.case = replace(self.case, book=book, sight=replace(self.case.sight, aspect_types=aspect_types))
        return self.case

    def _locate(self, needs_table: bool) -> None:
        path, record = self.case.table, self.case.record
        if paths.is_entry(path):
            sight = Sight(paths.entry_parts(path)[1], path)
        elif fault := paths.naming_fault(path):
            raise Absent(BIGQUERY, fault)
        elif needs_table:
            table = self._services.bigquery.read(path)
            self.rebuilt, record.kind = record.created not in (None, table.created), table.kind
            sight = Sight(table.location, paths.entry_name(table.path, table.location), table)
        else:
            location = self._services.bigquery.location(paths.dataset_of(path))
            sight = Sight(location, paths.entry_name(path, location))
        record.location = sight.location
        self._see(sight)
        self.aspect_types = self._needed_aspect_types()

    def _needed_aspect_types(self) -> dict[str, AspectType]:
        case = self.case
        keys = needed_reads.aspect_type_keys(case)
        found = (config_cache.aspect_type_by_key(self._services, case.book, key) for key in keys)
        return {each.key: each for each in found if each and each.location in ("global", case.sight.location)}

    def _at_links(self) -> None:
        case = self.case
        try:
            if self._doubt >= Doubt.KNOWN_LINKS or self.rebuilt:
                live = self._services.term_links.on_entry(case.sight.entry_name)
                case.record.links = plan_links.as_known(live, case.record)
            self._see(replace(case.sight, links_known=True))
        except ServiceError as error:
            self._failed(error)

    def _at_authorship(self) -> None:
        """After Google's values, so that it covers every edit in them whose audit entry has arrived."""
        case, record, now = self.case, self.case.record, self._services.clock.now()
        authorship.forget_old_recreations(record, now)
        if not needed_reads.is_edited_on_both_sides(case):
            return
        if case.sight.table:
            authorship.notice_new_columns(record, case.sight.table, now)
        recent = editors.editors_since(self._services, case.table, record.editors_checked)
        self._see(replace(case.sight, authorship=Authorship(recent, frozenset(record.recreated))))

    def _see(self, sight: Sight) -> None:
        self.case = replace(self.case, sight=sight)

    def _failed(self, error: ServiceError) -> None:
        if not isinstance(error, Absent):
            self.errors.append(error)
        elif paths.is_entry(self.case.table):
            raise error
        else:
            self.entry_absent = True
