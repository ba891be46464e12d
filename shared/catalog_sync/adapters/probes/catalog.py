"""What we assume of the catalog's entries and aspects. An aspect is written only where there is none of its type."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from catalog_sync.adapters.google.catalog import COLUMN_PATH, MAX_ASPECTS, entry_may_be_absent
from catalog_sync.adapters.google.clients import raw
from catalog_sync.adapters.probes.probe import FailedError, ProbeList, expect, need, refusal_fails
from catalog_sync.adapters.probes.services import MARK
from catalog_sync.adapters.probes.site import Site, entry_of
from catalog_sync.ports.errors import CATALOG, Absent, Refused
from catalog_sync.rules.config.schema import split_resource
from catalog_sync.rules.model.google import SYSTEM_TYPES, AspectPlace, AspectType, Table

probe = ProbeList(CATALOG)

INGESTION_SECONDS = 3600


@probe(
    "The FULL view lists every aspect key, however many",
    "Past 100 aspects, one is taken for absent and other people's fields in it are overwritten",
    silent=True,
    safeguard="A list that may have been cut is read again, column by column",
)
def full_view_lists_every_aspect(site: Site) -> None:
    was_cut = "The list left out aspects that the entry has."
    for table in sorted(site.tables, key=lambda each: -len(each.descriptions))[:4]:
        with suppress(Absent):
            listed = _listed_keys(site, table)
            if len(listed) >= MAX_ASPECTS:
                expect(not _keys_on_other_columns(site, table, listed), was_cut)
            # A cut list may still hold the entry's own required aspects, so only the columns' count.
            if sum("@" in key for key in listed) > MAX_ASPECTS:
                return
    need(site.situation.scratch_table, "a table with over 100 aspects, or a --scratch-table with over 100 columns")
    table = site.scratch_table()
    free = list(free_places(site, table).items())
    need(len(free) > MAX_ASPECTS, "a scratch table with over 100 columns, and an aspect type with an optional text")
    aspects = dict(free[: MAX_ASPECTS + 1])
    with _aspects_removed(site, table, list(aspects)):
        site.catalog.write(entry_of(table), aspects)
        expect(site.eventually(lambda: set(map(_key, aspects)) <= _listed_keys(site, table)), was_cut)


@probe("The schema aspect spells columns as BigQuery does", "Those columns get no aspects or terms")
def schema_aspect_spells_columns_alike(site: Site) -> None:
    agreed = False
    for table in [each for each in site.tables if any(map(_is_telling, each.descriptions))][:4]:
        with suppress(Absent):
            columns = table.descriptions.keys() - {""}
            ingested = site.catalog.read(entry_of(table), ()).columns
            lacking = columns - ingested
            in_another_case = {each.lower() for each in lacking} & {each.lower() for each in ingested}
            expect(not in_another_case, "A column is spelled in another case.")
            age = site.clock.now() - int(table.resource["lastModifiedTime"]) / 1000
            expect(not lacking or age < INGESTION_SECONDS, "A column is missing, an hour after the last change.")
            agreed = agreed or not lacking
    need(agreed, "an ingested table with a nested column, or with a capital in a column's name")


@probe("A nested column's path is `Schema.a.b`", "The table's write is refused")
def nested_column_takes_an_aspect(site: Site) -> None:
    table = site.scratch_table()
    free = free_places(site, table)
    nested = [place for place in free if "." in place.column]
    place = need(nested, "a scratch table with a nested column, and an aspect type with an optional text")[0]
    expect_aspect_is_taken(site, table, place, free[place])


@probe(
    "A data aspect's key is listed, with no data or empty data",
    "For five minutes after a type is re-created as data, other people's fields in it could be erased",
    silent=True,
)
def data_aspect_is_listed_without_content(site: Site) -> None:
    """It writes none, since a hidden aspect might be replaced."""
    data_types = need({each.key for each in site.aspect_types if each.holds_data}, "an aspect type that holds data")
    for table in site.tables:
        with suppress(Absent):
            listed = {key for key in _listed_keys(site, table) if key.partition("@")[0] in data_types}
            types = {key.partition("@")[0] for key in listed}
            if not types:
                continue
            aspects = site.catalog.read(entry_of(table), types).aspects
            expect(listed <= set(map(_key, aspects)), "Asked for by its type, such an aspect was left out.")
            if not all(aspects.values()):
                return
    need(None, "a table with a data aspect whose content is hidden from these credentials")


@probe("The overview's aspect type can be read, and has the field `content`", "The overview cannot be mapped")
def overview_type_is_readable(site: Site) -> None:
    need(next(_ingested(site), None), "a table that the catalog has ingested")
    with refusal_fails():
        expect("content" in _overview(site).fields, "It has no such field.")


@probe("A column takes an overview", "The table's write is refused")
def column_takes_an_overview(site: Site) -> None:
    table = site.scratch_table()
    key = _overview(site).key
    entry = site.catalog.read(entry_of(table), [key])
    places = [AspectPlace(key, column) for column in sorted(entry.columns) if "." not in column]
    free = [place for place in places if place not in entry.aspects]
    place = need(free, "a scratch table with a column that has no overview")[0]
    expect_aspect_is_taken(site, table, place, {"content": MARK})


@probe("The location `-` lists all aspect types", "Aspect fields cannot be listed")
def dash_lists_all_aspect_types(site: Site) -> None:
    listed = site.aspect_types
    if not listed:
        for project in site.aspect_type_projects:
            with refusal_fails():
                site.catalog.aspect_types(project)
    for name in site.situation.aspect_types:
        if split_resource(name)[0] in site.aspect_type_projects:
            with suppress(Absent):
                expect(site.catalog.aspect_type(*split_resource(name)) in listed, "A mapped type was not listed.")
    need(listed, "an aspect type")


@probe(
    "A missing entry is told from a denial by its code or wording",
    "A new table is reported as a lacking permission",
)
def missing_entry_is_no_denial(site: Site) -> None:
    # An entry that we may read shows that no permission is lacking beside it.
    entry = entry_of(need(next(_ingested(site), None), "a table that the catalog has ingested"))
    site.links.on_entry(entry)
    missing = f"{entry.rpartition('/')[0]}/{MARK}"
    try:
        with suppress(Absent):
            site.catalog.read(missing, ())
            raise FailedError("A missing entry was answered.")
        with suppress(Absent):
            site.links.on_entry(missing)
    except Refused as refused:
        raise FailedError("The answer for a missing entry reads as a denial.") from refused


def expect_aspect_is_taken(site: Site, table: Table, place: AspectPlace, content: dict[str, Any]) -> None:
    with _aspects_removed(site, table, [place]):
        with refusal_fails():
            site.catalog.write(entry_of(table), {place: content})
        expect(site.eventually(lambda: _held(site, table, [place])), "The aspect was not found at that path.")


def _overview(site: Site) -> AspectType:
    return site.catalog.aspect_type(SYSTEM_TYPES.id, "global", "overview")


def _ingested(site: Site) -> Iterator[Table]:
    for table in site.tables:
        try:
            _listed_keys(site, table)
        except Absent:
            continue
        yield table


def _is_telling(column: str) -> bool:
    return "." in column or column != column.lower()


def _key(place: AspectPlace) -> str:
    return f"{place.aspect_type}@{COLUMN_PATH}{place.column}" if place.column else place.aspect_type


def _listed_keys(site: Site, table: Table) -> set[str]:
    return _keys(site, {"name": entry_of(table), "view": "FULL"})


def _keys_on_other_columns(site: Site, table: Table, listed: set[str]) -> set[str]:
    """Asks by path for aspects of the listed types, on the columns that seem to have none."""
    listed_paths = {key.partition("@")[2] for key in listed}
    types = sorted({key.partition("@")[0] for key in listed})
    names = ["projects/{}/locations/{}/aspectTypes/{}".format(*each.rsplit(".", 2)) for each in types]
    all_paths = {COLUMN_PATH + column for column in table.descriptions if column}
    others = sorted(all_paths - listed_paths)[-MAX_ASPECTS:]
    if not others:
        return set()
    return _keys(site, {"name": entry_of(table), "view": "CUSTOM", "aspect_types": names, "paths": others}) - listed


def _keys(site: Site, request: dict[str, Any]) -> set[str]:
    with entry_may_be_absent():
        found = site.caller(CATALOG).retried(site.clients.catalog.get_entry, request, "catalog.read")
    return set(raw(found).aspects)


def _held(site: Site, table: Table, places: Sequence[AspectPlace]) -> list[AspectPlace]:
    aspects = site.catalog.read(entry_of(table), {place.aspect_type for place in places}).aspects
    return [place for place in places if place in aspects]


def free_places(site: Site, table: Table) -> dict[AspectPlace, dict[str, Any]]:
    """Where the table could take one more aspect, each with a content that fits."""
    contents = {}
    for aspect_type in site.aspect_types:
        fields = {name: field for name, field in aspect_type.fields.items() if "." not in name}
        texts = [name for name, field in fields.items() if field.type == "string"]
        is_usable = aspect_type.applies_in(table.location) and not aspect_type.why_unusable
        if texts and is_usable and not any(each.required for each in fields.values()):
            contents[aspect_type.key] = {texts[0]: MARK}
    keys = list(contents)[:10]
    entry = site.catalog.read(entry_of(table), keys)
    free = {}
    for key in keys:
        for column in sorted(entry.columns):
            if AspectPlace(key, column) not in entry.aspects:
                free[AspectPlace(key, column)] = contents[key]
    return free


@contextmanager
def _aspects_removed(site: Site, table: Table, places: Sequence[AspectPlace]) -> Iterator[None]:
    def remove() -> None:
        try:
            site.catalog.write(entry_of(table), dict.fromkeys(places))
        except Refused:
            # If the write was refused alike, there is nothing to remove.
            if _held(site, table, places):
                raise

    with site.undone_by(remove):
        yield
