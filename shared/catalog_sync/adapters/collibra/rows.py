"""The parts of a GraphQL row: how to ask for each, and what it means."""

import csv
import io
from collections.abc import Collection
from datetime import date, datetime
from itertools import chain

from catalog_sync.adapters.collibra.graph import Nested, id_in
from catalog_sync.adapters.collibra.session import Json
from catalog_sync.rules.model.collibra import AssetName, AttributeValue, Named, Owner

NAME = "fullName type {id} domain {id name}"
TAGS = Nested("tags", "name", limit=16)
_VALUES = (
    "... on StringAttribute {stringValue} ... on MultiValueAttribute {stringValues} ... on DateAttribute {dateValue} "
    "... on NumericAttribute {numericValue} ... on BooleanAttribute {booleanValue}"
)


def attributes_of(type_ids: Collection[str]) -> Nested:
    limit = min(len(type_ids) + 4, 40)
    return Nested("attributes", f"createdOn type {{id}} {_VALUES}", limit, {"type": id_in(type_ids)})


def responsibilities_of(role_ids: Collection[str], limit: int) -> Nested:
    fields = "createdOn role {id} user {fullName firstName lastName email} userGroup {name}"
    return Nested("responsibilities", fields, limit, {"role": id_in(role_ids)})


def sources(where: Json) -> Nested:
    return Nested("incomingRelations", "source {id}", limit=10, where=where)


def named(row: Json) -> Named:
    return Named(row["id"], row["name"])


def name_fields(row: Json) -> tuple[str, str, str, Named]:
    return row["id"], row["fullName"], row["type"]["id"], named(row["domain"])


def asset_name(row: Json) -> AssetName:
    return AssetName(*name_fields(row))


def term_name(row: Json) -> str:
    return str(row["displayName"] or row["fullName"])


def source_ids(row: Json) -> tuple[str, ...]:
    return tuple(sorted({relation["source"]["id"] for relation in row.get("incomingRelations", ())}))


def attributes(row: Json) -> dict[str, tuple[AttributeValue, ...]]:
    by_type: dict[str, list[AttributeValue]] = {}
    for attribute in _oldest_first(row.get("attributes", [])):
        if values := _values(attribute):
            by_type.setdefault(attribute["type"]["id"], []).extend(values)
    return {type_id: tuple(values) for type_id, values in by_type.items()}


def owners(row: Json) -> tuple[Owner, ...]:
    responsibilities = _oldest_first(row.get("responsibilities", []))
    return tuple(Owner(each["role"]["id"], _owner(each)) for each in responsibilities)


def _owner(responsibility: Json) -> str:
    user = responsibility["user"]
    if user is None:
        return str(responsibility["userGroup"]["name"])
    name = user["fullName"]
    if not name:
        name = " ".join(part for part in (user["firstName"], user["lastName"]) if part)
    return name.strip() or user["email"] or "Unnamed user"


def _values(attribute: Json) -> list[AttributeValue]:
    match attribute:
        case {"stringValue": str(value)} | {"booleanValue": bool(value)}:
            return [value]
        case {"numericValue": int(number) | float(number)}:
            return [float(number)]
        case {"dateValue": str(day)}:
            return [date.fromisoformat(day[:10])]
        case {"stringValues": list(several)}:
            return several
        case {"stringValues": str(text)}:
            # The module refuses a field over 128 KB, and its only setting for that is the process's.
            csv.field_size_limit(max(csv.field_size_limit(), len(text)))
            lines = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
            return list(chain.from_iterable(lines))
    return []


def _oldest_first(rows: list[Json]) -> list[Json]:
    if len(rows) <= 1:
        return rows
    return sorted(rows, key=_created)


def _created(row: Json) -> float:
    if not row["createdOn"]:
        return 0
    return datetime.fromisoformat(row["createdOn"]).timestamp()
