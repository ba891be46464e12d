"""Reads Knowledge Catalog's aspect types, and reads and writes the aspects on its entries."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from catalog_sync.adapters.google.clients import Caller, GoogleClients, location_of, raw
from catalog_sync.parallel import in_parallel
from catalog_sync.ports.errors import CATALOG, Absent, Forbidden, Refused, Stale, Unavailable
from catalog_sync.ports.google import Projects
from catalog_sync.ports.pacing import Clock, Pacer
from catalog_sync.rules.model.google import SYSTEM_TYPES, AspectPlace, AspectType, Entry, Field, Project

COLUMN_PATH = "Schema."
MAX_ASPECTS = 100
"""An answer is cut here, and nothing says that it was."""
PARALLEL_READS = 4

_SCHEMA = f"{SYSTEM_TYPES.number}.global.schema"
_NO_ENTRY = re.compile(r"not allowed on the Dataplex managed entry group|may not exist")
# IAM adds "(or it may not exist)" to every denial, so one that names the permission is taken at its word.
_NAMED_PERMISSION = re.compile(r"Permission '?\w+\.\w+\.\w+'? denied")


class GoogleCatalog:
    def __init__(self, clients: GoogleClients, clock: Clock, pacer: Pacer, projects: Projects) -> None:
        self._clients = clients
        self._call = Caller(CATALOG, clients, clock, pacer)
        self._projects = projects

    def aspect_type(self, project: str, location: str, type_id: str) -> AspectType:
        owner = self._projects.get(project)
        request = {"name": f"projects/{owner.number}/locations/{location}/aspectTypes/{type_id}"}
        found = self._call.retried(self._clients.catalog.get_aspect_type, request, "aspect_type.read", location)
        return _aspect_type(owner, raw(found))

    def aspect_types(self, project: str) -> list[AspectType]:
        owner = self._projects.get(project)
        request = {"parent": f"projects/{owner.number}/locations/-", "page_size": 1000}
        pages = self._call.pages(self._clients.catalog.list_aspect_types, request, "aspect_type.read", "global")
        aspect_types = []
        for page in pages:
            aspect_types += [_aspect_type(owner, found) for found in page.aspect_types]
        return aspect_types

    def read(self, entry: str, aspect_types: Collection[str]) -> Entry:
        from google.protobuf.json_format import MessageToDict

        types = {*aspect_types, _SCHEMA}
        found = self._get(entry, types)
        if len(found) >= MAX_ASPECTS:
            found = self._complete(entry, types, found)
        aspects = {}
        for key, aspect in found.items():
            place = _place(key)
            if place and place.aspect_type in aspect_types:
                aspects[place] = MessageToDict(aspect.data)
        columns: frozenset[str] = frozenset()
        if _SCHEMA in found:
            columns = frozenset(_columns(found[_SCHEMA].data))
        return Entry(entry, columns, aspects)

    def write(self, entry: str, aspects: Mapping[AspectPlace, dict[str, Any] | None]) -> None:
        if not aspects:
            return
        client = self._clients.catalog
        from google.api_core.exceptions import FailedPrecondition
        from google.cloud.dataplex_v1 import UpdateEntryRequest

        request = UpdateEntryRequest.pb()(entry={"name": entry}, update_mask={"paths": ["aspects"]})
        for place, data in aspects.items():
            key = place.aspect_type
            if place.column:
                key += f"@{COLUMN_PATH}{place.column}"
            request.aspect_keys.append(key)
            if data is None:
                request.delete_missing_aspects = True
            else:
                struct = request.entry.aspects[key].data
                struct.SetInParent()  # Data is required, even where it is empty.
                struct.update(data)
        try:
            with entry_may_be_absent():
                self._call.once(client.update_entry, UpdateEntryRequest.wrap(request))
        except Refused as refused:
            # gRPC's word for 412. Elsewhere it is final, as it is for a full glossary.
            if isinstance(refused.__cause__, FailedPrecondition):
                raise Stale(CATALOG, refused.detail) from refused
            raise

    def _get(self, entry: str, types: Collection[str] = (), on_paths: Collection[str] = ()) -> dict[str, Any]:
        """Returns the aspects of these types by key. With no types it lists all, but only required ones have data."""
        names = ["projects/{}/locations/{}/aspectTypes/{}".format(*each.rsplit(".", 2)) for each in sorted(types)]
        view = "CUSTOM" if types else "FULL"
        request = {"name": entry, "view": view, "aspect_types": names, "paths": on_paths}
        with entry_may_be_absent():
            found = self._call.retried(self._clients.catalog.get_entry, request, "catalog.read", location_of(entry))
        return dict(raw(found).aspects)

    def _complete(self, entry: str, types: set[str], first: dict[str, Any]) -> dict[str, Any]:
        """Lists the keys, and fetches those that the first answer left out."""
        everything = self._get(entry)
        if sum(not aspect.data for aspect in everything.values()) <= MAX_ASPECTS:
            # The list may have been cut like the first answer, and an aspect taken for absent would be overwritten.
            return self._read_each_column(entry, types, first)
        listed = {key: aspect for key, aspect in everything.items() if _type_of(key) in types}
        found = {key: aspect for key, aspect in listed.items() if aspect.data}
        found.update(first)
        missing = listed.keys() - found.keys()
        missing_types = {_type_of(key) for key in missing}
        missing_paths = {_path_of(key) for key in missing}
        sizes = Counter(_path_of(key) for key in listed if _type_of(key) in missing_types)
        chunks = list(_chunks({path: sizes[path] for path in sorted(missing_paths)}))
        for part in in_parallel(lambda chunk: self._get(entry, missing_types, chunk), chunks, PARALLEL_READS):
            found.update(part)
        if found.keys() != listed.keys():
            odd = min(found.keys() ^ listed.keys())
            raise Unavailable(CATALOG, f"the entry's aspects changed or were cut short while we read them, at {odd}")
        return found

    def _read_each_column(self, entry: str, types: set[str], first: dict[str, Any]) -> dict[str, Any]:
        found = first | self._get(entry, types, [""])
        columns = _columns(found[_SCHEMA].data) if _SCHEMA in found else ()
        chunks = list(_chunks({COLUMN_PATH + column: len(types - {_SCHEMA}) for column in columns}))
        for part in in_parallel(lambda chunk: self._get(entry, types, chunk), chunks, PARALLEL_READS):
            found.update(part)
        return found


@contextmanager
def entry_may_be_absent() -> Iterator[None]:
    """Raises Absent for either 403 that the catalog answers for an entry which it has not ingested."""
    try:
        yield
    except Forbidden as error:
        if _NO_ENTRY.search(error.detail) and not _NAMED_PERMISSION.search(error.detail):
            raise Absent(CATALOG, error.detail) from error
        raise


def _type_of(key: str) -> str:
    return key.partition("@")[0]


def _path_of(key: str) -> str:
    return key.partition("@")[2]


def _place(key: str) -> AspectPlace | None:
    """Returns where an aspect is attached, or None for a path that is not a column's."""
    aspect_type, _, path = key.partition("@")
    if path and not path.startswith(COLUMN_PATH):
        return None
    return AspectPlace(aspect_type, path.removeprefix(COLUMN_PATH))


def _chunks(aspects_on_path: Mapping[str, int]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for path, aspects in aspects_on_path.items():
        if chunk and size + aspects > MAX_ASPECTS:
            yield chunk
            chunk = []
            size = 0
        chunk.append(path)
        size += aspects
    if chunk:
        yield chunk


def _columns(record: Any, prefix: str = "") -> Iterator[str]:
    if "fields" in record.fields:
        for value in record.fields["fields"].list_value.values:
            column = prefix + value.struct_value.fields["name"].string_value
            yield column
            yield from _columns(value.struct_value, f"{column}.")


def _aspect_type(owner: Project, found: Any) -> AspectType:
    template = found.metadata_template
    records = {each.type_id: each for each in _definitions(template) if each.type_id}
    return AspectType(
        project_id=owner.id,
        project_number=owner.number,
        location=location_of(found.name),
        id=found.name.rpartition("/")[2],
        display_name=found.display_name,
        fields=dict(_fields(template, records, "", {template.type_id})),
        holds_data=bool(found.data_classification),
    )


def _definitions(template: Any) -> Iterable[Any]:
    yield template
    for inner in template.record_fields:
        yield from _definitions(inner)
    for name in ("array_items", "map_items"):
        if template.HasField(name):
            yield from _definitions(getattr(template, name))


def _fields(record: Any, records: Mapping[str, Any], prefix: str, within: set[str]) -> Iterator[tuple[str, Field]]:
    for template in record.record_fields:
        path = prefix + template.name
        yield path, _field(template)
        # A record that holds itself is listed, but not opened again.
        if not template.type_ref or template.type_ref not in within:
            definition = records.get(template.type_ref, template)
            yield from _fields(definition, records, f"{path}.", within | {definition.type_id})


def _field(template: Any) -> Field:
    field_type = template.type_
    if template.type_ref:
        field_type = "record"
    elif field_type == "string" and template.annotations.string_type == "richText":
        field_type = "richText"
    item = None
    if template.HasField("array_items"):
        item = _field(template.array_items)
    enum_values = tuple(value.name for value in template.enum_values)
    return Field(field_type, template.constraints.required, enum_values, item)
