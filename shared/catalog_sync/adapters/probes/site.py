"""Finds the material that the probes share: a sample of the user's own tables, assets and aspect types."""

from contextlib import suppress
from functools import cached_property

from catalog_sync.adapters.collibra.graph import id_in
from catalog_sync.adapters.collibra.session import Json, Session
from catalog_sync.adapters.google.clients import GoogleClients
from catalog_sync.adapters.probes.collibra.graph_rows import graph_rows
from catalog_sync.adapters.probes.probe import need
from catalog_sync.adapters.probes.services import ProbedServices
from catalog_sync.parallel import in_parallel
from catalog_sync.ports.errors import Absent, Invalid, Refused, ServiceError
from catalog_sync.ports.pacing import Clock
from catalog_sync.ports.probes import Situation
from catalog_sync.ports.store import Store
from catalog_sync.rules.config.schema import split_resource
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import TABLE_TYPE
from catalog_sync.rules.model.google import SYSTEM_TYPES, AspectType, Table
from catalog_sync.rules.model.refs import Kind, TableRef

SAMPLED_TABLES = 16


class Site(ProbedServices):
    def __init__(
        self, clients: GoogleClients, session: Session | None, store: Store, clock: Clock, situation: Situation
    ) -> None:
        super().__init__(clients, session, store, clock)
        self.situation = situation

    def check_scratch(self) -> None:
        if path := self.situation.scratch_table:
            ref = TableRef.parse(path)
            if ref.fault or ref.kind is not Kind.TABLE:
                raise Invalid(f"The scratch table must be project>dataset>table, which {path!r} is not.")
            try:
                self.scratch_table()
            except Absent:
                raise Invalid(f"BigQuery has no table {path!r}. Create it, or name another scratch table.") from None
        if name := self.situation.scratch_asset:
            if not self.settings.collibra_url:
                raise Invalid("A scratch asset needs Collibra's address. Set CATALOG_SYNC_COLLIBRA_URL.")
            if len(self._scratch_assets) != 1:
                raise Invalid(f"No one asset in Collibra has the ID or full name {name!r}. Give the ID of one.")

    def scratch_table(self) -> Table:
        """As it is now."""
        return self.bigquery.read(need(self.situation.scratch_table, "--scratch-table"))

    def scratch_asset(self) -> Json:
        need(self.situation.scratch_asset, "--scratch-asset")
        return self._scratch_assets[0]

    @cached_property
    def _scratch_assets(self) -> list[Json]:
        name = self.situation.scratch_asset
        if paths.is_uuid(name.lower()):
            return graph_rows(self.collibra, "type {id}", id_in([name.lower()]))
        found = graph_rows(self.collibra, "fullName type {id}", {"fullName": {"eq": name}})
        return [row for row in found if row["fullName"] == name]

    @cached_property
    def table_assets(self) -> list[Json]:
        """Some of Collibra's tables. Those with over 100 relations, which are mostly columns, come first."""
        fields = "fullName past100: incomingRelations(offset: 100, limit: 1) {id}"
        where = {"type": id_in([TABLE_TYPE])}
        starts = []
        for system in self.situation.systems:
            for beginning in sorted(self.situation.scope.beginnings()):
                starts.append({"fullName": {"startsWith": system + paths.SEPARATOR + beginning}})
        found = []
        if starts:
            found = graph_rows(self.collibra, fields, where | {"_or": starts})
        found = found or graph_rows(self.collibra, fields, where)
        return sorted(found, key=lambda row: not row["past100"])

    @cached_property
    def full_names(self) -> dict[str, str]:
        """Of those assets, by the path of the table in scope that each may stand for."""
        projects = self.settings.data_projects
        found = {}
        for row in self.table_assets:
            name = row["fullName"]
            # With no configuration, whatever comes before the last three levels is taken for the system.
            systems = self.situation.systems or [name.rsplit(paths.SEPARATOR, 3)[0]]
            ref = TableRef.parse(paths.from_full_name(name, systems) or "")
            is_ours = ref.path in self.situation.scope and (not projects or ref.project in projects)
            if ref.kind is Kind.TABLE and not ref.fault and is_ours:
                found[ref.path] = name
        return found

    @cached_property
    def tables(self) -> list[Table]:
        """At least one."""
        wanted = [self.situation.scratch_table] if self.situation.scratch_table else []
        wanted += list(self.situation.known_since)[: SAMPLED_TABLES // 2]
        errors: list[ServiceError] = []
        if self.settings.collibra_url:
            try:
                wanted += self.full_names
            except ServiceError as error:
                errors.append(error)

        def read(path: str) -> Table | None:
            try:
                with suppress(Absent):
                    return self.bigquery.read(path)
            except Refused as refused:
                errors.append(refused)
            return None

        found = list(filter(None, in_parallel(read, list(dict.fromkeys(wanted))[:SAMPLED_TABLES])))
        if errors and not found:
            raise errors[0]
        return need(found, "a table that both Collibra and BigQuery have, or --scratch-table")

    @cached_property
    def aspect_type_projects(self) -> list[str]:
        projects = [split_resource(name)[0] for name in self.situation.aspect_types]
        projects += self.settings.aspect_type_projects or self.settings.data_projects
        projects = projects or [table.ref.project for table in self.tables]
        # Google's built-in types are in a project that nobody else may list.
        return [
            project for project in dict.fromkeys(projects) if project not in (SYSTEM_TYPES.id, SYSTEM_TYPES.number)
        ][:5]

    @cached_property
    def aspect_types(self) -> list[AspectType]:
        """The mapped ones come first."""
        found = []
        for project in self.aspect_type_projects:
            with suppress(Refused):
                found += self.catalog.aspect_types(project)
        return sorted(found, key=lambda each: each.name not in self.situation.aspect_types)


def entry_of(table: Table) -> str:
    return table.ref.entry_name(table.location)
