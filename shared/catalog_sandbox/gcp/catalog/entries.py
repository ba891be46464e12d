"""CatalogService's GetEntry, and how an entry is shown."""

from collections.abc import Collection, Iterable

from google.cloud import dataplex_v1
from google.cloud.dataplex_v1 import EntryView

from catalog_sandbox.gcp import names, shards
from catalog_sandbox.gcp.bigquery import schemas
from catalog_sandbox.gcp.catalog import aspect_types
from catalog_sandbox.gcp.model import TABLE_TYPES, Resource
from catalog_sandbox.gcp.names import Dotted
from catalog_sandbox.gcp.projects import SYSTEM_NUMBER, SYSTEM_PROJECT
from catalog_sandbox.gcp.rpc import Message, Methods, not_found, set_time
from catalog_sandbox.gcp.world import World

Slot = tuple[str, Dotted]
"""Where an aspect sits: its column (empty for the entry itself) and its type."""

_MAX_SHOWN = 100
_SCHEMA = Dotted(SYSTEM_PROJECT, "global", "schema")
_ENTRY_TYPES = {
    "dataset": "bigquery-dataset",
    "table": "bigquery-table",
    "external": "bigquery-table",
    "snapshot": "bigquery-table",
    "view": "bigquery-view",
    "materialized_view": "bigquery-view",
    "entry": "generic",
    shards.KIND: "bigquery-table",
}
_Entry = dataplex_v1.Entry.pb()


def required_types(resource: Resource) -> list[Dotted]:
    own = Dotted(SYSTEM_PROJECT, "global", _ENTRY_TYPES[resource.kind])
    return [own, _SCHEMA] if resource.kind in TABLE_TYPES or resource.columns else [own]


def about(world: World, entry_name: str) -> tuple[Collection[str], str]:
    path = world.path_of(entry_name)
    return [path] if path else [], names.location_in(entry_name)


class Entries:
    def __init__(self, world: World) -> None:
        self._world = world

    def add_to(self, methods: Methods) -> None:
        request_type = dataplex_v1.GetEntryRequest.pb()
        methods.add("GetEntry", request_type, "catalog.read", self._get, lambda get: about(self._world, get.name))

    def _get(self, request: Message) -> Message:
        project = names.parse(names.ENTRY, request.name, "entry name")[0]
        self._world.projects.require(project, "dataplex.entries.get", request.name)
        types = {self._type_named(name) for name in request.aspect_types}
        resource = self._world.entry(request.name)
        if resource is None:
            raise not_found(request.name)
        match request.view:
            case EntryView.BASIC:
                return self.shown(resource, [])
            case EntryView.ALL:
                return self.shown(resource, _slots(resource, []))
            case EntryView.CUSTOM:
                slots = _slots(resource, request.paths)
                return self.shown(resource, [slot for slot in slots if not types or slot[1] in types])
        entry = self.shown(resource, [("", key) for key in required_types(resource)])
        keys = sorted(map(self._key, _slots(resource, [])))
        if self._world.quirks.full_view_stops_at_100:
            keys = keys[:_MAX_SHOWN]
        for key in keys:
            entry.aspects.get_or_create(key)
        return entry

    def _type_named(self, name: str) -> Dotted:
        project, location, type_id = names.parse(aspect_types.NAME, name, "aspect type name")
        return Dotted(self._world.projects.id_of(project), location, type_id)

    def shown(self, resource: Resource, slots: Iterable[Slot]) -> Message:
        """The entry with these aspects, or with the first hundred of them and no sign that there are more."""
        entry = self._bare(resource)
        switches = self._world.catalog_switches
        for key, (column, aspect_type) in sorted((self._key(slot), slot) for slot in slots)[:_MAX_SHOWN]:
            if self._world.quirks.data_aspects_are_left_out and str(aspect_type) in switches.data_aspect_types:
                continue
            shown = entry.aspects[key]
            shown.aspect_type = self._world.resource_name(aspect_type, "aspectTypes")
            shown.path = names.column_path(column)
            if str(aspect_type) in switches.data_aspect_types:
                # Reading it takes `dataplex.entries.getData`, which the caller never has.
                if switches.hidden_data_is_empty:
                    shown.data.SetInParent()
                continue
            shown.data.SetInParent()
            if aspect := resource.aspects.get(column, {}).get(aspect_type):
                shown.data.MergeFromString(aspect.data)
                set_time(shown.create_time, aspect.created)
                set_time(shown.update_time, aspect.updated)
            elif aspect_type == _SCHEMA:
                shown.data.update({"fields": schemas.for_catalog(resource, self._world.now())})
            elif resource.kind in TABLE_TYPES:
                shown.data.update({"type": TABLE_TYPES[resource.kind]})
        return entry

    def _key(self, slot: Slot) -> str:
        column, (project, location, type_id) = slot
        key = f"{self._world.projects.numbers[project]}.{location}.{type_id}"
        return f"{key}@{names.COLUMN_PATH}{column}" if column else key

    def _bare(self, resource: Resource) -> Message:
        entry_type = f"projects/{SYSTEM_NUMBER}/locations/global/entryTypes/{_ENTRY_TYPES[resource.kind]}"
        entry = _Entry(name=self._world.entry_name(resource), entry_type=entry_type)
        source = entry.entry_source
        source.location = resource.region
        source.description = resource.properties.get("description", "")
        set_time(entry.create_time, max(resource.created_ms / 1000, resource.ingested_at))
        set_time(entry.update_time, max(resource.entry_updated, resource.ingested_at))
        if resource.kind == "entry":
            return entry
        entry.fully_qualified_name = names.lineage_name(resource.path)
        if resource.kind == shards.KIND:
            entry.fully_qualified_name = names.sharded_lineage_name(resource.path)
        source.system = "BIGQUERY"
        source.resource = names.bigquery_resource(resource.path)
        source.display_name = resource.path.rpartition(">")[2]
        set_time(source.create_time, resource.created_ms / 1000)
        set_time(source.update_time, resource.modified_ms / 1000)
        if resource.kind != "dataset":
            entry.parent_entry = entry.name.rpartition("/tables/")[0]
        return entry


def _slots(resource: Resource, paths: Collection[str]) -> set[Slot]:
    """The aspects on these paths, or on all if none is named."""
    columns: Collection[str] = {"", *resource.aspects}
    if paths:
        columns = {name for path in paths if names.column_path(name := path.removeprefix(names.COLUMN_PATH)) == path}
    slots: set[Slot] = set()
    for column in columns:
        slots.update((column, key) for key in resource.aspects.get(column, ()))
    return slots | {("", key) for key in required_types(resource) if "" in columns}
