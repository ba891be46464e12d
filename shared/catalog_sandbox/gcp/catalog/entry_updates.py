"""CatalogService's UpdateEntry. A request is checked whole before any of it takes effect."""

import json
from typing import NamedTuple

from google.cloud import dataplex_v1
from grpc import StatusCode

from catalog_sandbox.gcp import audit, names, templates
from catalog_sandbox.gcp.catalog import aspect_types, entries
from catalog_sandbox.gcp.catalog.entries import Entries, Slot
from catalog_sandbox.gcp.model import Resource
from catalog_sandbox.gcp.names import Dotted
from catalog_sandbox.gcp.projects import SYSTEM_PROJECT
from catalog_sandbox.gcp.rpc import Message, Methods, Refused, denied, invalid, not_found
from catalog_sandbox.gcp.world import World

_MAX_ASPECT_BYTES = 120_000
_MAX_ENTRY_BYTES = 5_000_000
_MAX_ASPECTS = 10_000
_MODIFIABLE = {"aspects", "entry_source", "fully_qualified_name"}
_ANY = "*"


class _Key(NamedTuple):
    column: str
    type: Dotted | None
    """None stands for every type."""
    by_number: bool


class EntryUpdates:
    def __init__(self, world: World) -> None:
        self._world = world
        self._entries = Entries(world)

    def add_to(self, methods: Methods) -> None:
        methods.add(
            "UpdateEntry",
            dataplex_v1.UpdateEntryRequest.pb(),
            "catalog.write",
            self._update,
            lambda request: entries.about(self._world, request.entry.name),
        )

    def _update(self, request: Message) -> Message:
        resource = self._find(request.entry.name)
        if resource.kind in self._world.kind_refusals.aspects:
            raise invalid(f"Aspects cannot be attached to the entry {request.entry.name}.")
        changes = self._changes(resource, request) if _touches_aspects(resource, request) else {}
        _check_size(resource, changes)
        for (column, aspect_type), data in changes.items():
            self._world.set_aspect(resource, column, aspect_type, data)
        self._world.own_writes.append(audit.of_catalog(self._world, resource, audit.OWN_PRINCIPAL))
        # Nothing promises that the answer is the whole entry, so it holds only what was sent.
        return self._entries.shown(resource, [slot for slot, data in changes.items() if data is not None])

    def _find(self, name: str) -> Resource:
        project, _, group, _ = names.parse(names.ENTRY, name, "entry name")
        self._world.projects.require(project, "dataplex.entries.update", name)
        if resource := self._world.entry(name):
            return resource
        if group.startswith("@"):
            message = f"The action is not allowed on the Dataplex managed entry group {group}."
            raise Refused(StatusCode.PERMISSION_DENIED, message)
        raise not_found(name)

    def _changes(self, resource: Resource, request: Message) -> dict[Slot, bytes | None]:
        keys = {text: self._key(resource, text) for text in {*request.aspect_keys, *request.entry.aspects}}
        named = {(keys[text].column, keys[text].type) for text in request.aspect_keys}
        changes: dict[Slot, bytes | None] = {}
        for text in request.entry.aspects:
            column, aspect_type, _ = keys[text]
            if aspect_type is None or column == _ANY:
                raise invalid(f"Invalid aspect key '{text}': wildcards belong in aspect_keys.")
            if named and named.isdisjoint([(column, aspect_type), (_ANY, aspect_type), (column, None)]):
                raise invalid(f"Aspect '{text}' matches none of aspect_keys.")
            if (column, aspect_type) in changes:
                raise invalid(f"Aspect '{text}' is given twice.")
            changes[column, aspect_type] = self._checked(resource, aspect_type, request.entry.aspects[text], text)
        if request.delete_missing_aspects:
            for text in request.aspect_keys:
                for slot in _deleted_by(keys[text], resource):
                    changes.setdefault(slot, None)
        for aspect_type in {aspect_type for _, aspect_type in changes}:
            self._require_use(resource, aspect_type)
        return changes

    def _require_use(self, resource: Resource, aspect_type: Dotted) -> None:
        """A built-in type has a permission of its own, in the entry's project."""
        if aspect_type.project == SYSTEM_PROJECT:
            permission = f"dataplex.entryGroups.use{aspect_type.id.title().replace('-', '')}Aspect"
            self._world.projects.require(resource.project, permission, self._world.group_name(resource))
        else:
            self._world.projects.require(aspect_type.project, "dataplex.aspectTypes.use", str(aspect_type))

    def _key(self, resource: Resource, text: str) -> _Key:
        reference, at, path = text.partition("@")
        column = path.removeprefix(names.COLUMN_PATH)
        in_schema = column != path and resource.has_ingested(column, self._world.now())
        if path not in ("", _ANY) and not in_schema:
            raise invalid(f"Invalid aspect key '{text}': path '{path}' is not in the entry's schema.")
        if reference == _ANY and at and path != _ANY:
            return _Key(column, None, by_number=True)
        project, location, type_id = names.parse(names.DOTTED, reference, "aspect key")
        aspect_type = Dotted(self._world.projects.id_of(project), location, type_id)
        if aspect_type.project == SYSTEM_PROJECT and aspect_type in entries.required_types(resource):
            raise invalid(f"Aspect '{text}' is required by the entry's type, and cannot be modified.")
        return _Key(column, aspect_type, project.isdecimal())

    def _checked(self, resource: Resource, key: Dotted, aspect: Message, place: str) -> bytes:
        aspect_type = aspect_types.find(self._world, key)
        if aspect_type is None:
            raise denied("dataplex.aspectTypes.use", self._world.resource_name(key, "aspectTypes"))
        if key.location not in ("global", resource.region):
            raise invalid(f"Aspect type {key} must be global or in the entry's location, {resource.region}.")
        if not aspect.HasField("data"):
            raise invalid(f"Aspect '{place}' has no data.")
        templates.check_record(aspect_type.template, aspect.data, place)
        data: bytes = aspect.data.SerializeToString(deterministic=True)
        # No byte takes more than six in JSON, so most aspects need no measuring.
        if len(data) * 6 > _MAX_ASPECT_BYTES and _json_size(aspect.data) > _MAX_ASPECT_BYTES:
            raise invalid(f"Aspect '{place}' exceeds the size limit of {_MAX_ASPECT_BYTES} bytes.")
        return data


def _touches_aspects(resource: Resource, request: Message) -> bool:
    present = {field.name for field, _ in request.entry.ListFields()} & _MODIFIABLE
    fields = set()
    for path in request.update_mask.paths:
        if path.startswith("entry_source."):
            fields.add("entry_source")
        else:
            fields.add(path)
    fields = fields or present
    if unknown := fields - _MODIFIABLE:
        raise invalid(f"Invalid update_mask: {', '.join(sorted(unknown))} cannot be updated.")
    if fields - {"aspects"} and resource.kind == "entry":
        raise Refused(StatusCode.UNIMPLEMENTED, "The stand-in updates only an entry's aspects.")
    if fields - {"aspects"}:
        raise invalid("Only optional aspects can be modified on an entry that Dataplex manages.")
    return bool(fields)


def _deleted_by(key: _Key, resource: Resource) -> list[Slot]:
    # A key that names its project by ID serves for writing, but has been seen to delete nothing.
    if not key.by_number:
        return []
    columns = resource.aspects if key.column == _ANY else [key.column]
    slots = []
    for column in columns:
        for held in resource.aspects.get(column, ()):
            if key.type in (None, held):
                slots.append((column, held))
    return slots


def _json_size(data: Message) -> int:
    return len(json.dumps(templates.plain_record(data, None), ensure_ascii=False, separators=(",", ":")).encode())


def _check_size(resource: Resource, changes: dict[Slot, bytes | None]) -> None:
    held = {}
    for column, aspects in resource.aspects.items():
        for key, aspect in aspects.items():
            held[column, key] = aspect.data
    sizes = [len(data) for data in (held | changes).values() if data is not None]
    if len(sizes) + len(entries.required_types(resource)) > _MAX_ASPECTS:
        raise invalid(f"An entry can have at most {_MAX_ASPECTS} aspects.")
    if sum(sizes) > _MAX_ENTRY_BYTES:
        raise invalid(f"The entry exceeds the size limit of {_MAX_ENTRY_BYTES} bytes.")
