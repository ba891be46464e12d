"""Reads Collibra's types and roles, and makes our one write, through its REST API."""

import calendar
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import count

from catalog_sync.adapters.collibra.session import Json, Session
from catalog_sync.ports.errors import COLLIBRA, Refused, Unavailable
from catalog_sync.rules.model.collibra import (
    AssetType,
    AttributeKind,
    AttributeType,
    AttributeValue,
    Named,
    RelationType,
    Vocabulary,
)
from catalog_sync.rules.model.paths import is_uuid

PAGE = 1000

_KINDS = {
    "StringAttributeType": AttributeKind.RICH_TEXT,
    "ScriptAttributeType": AttributeKind.PLAIN_TEXT,
    "SingleValueListAttributeType": AttributeKind.SINGLE_VALUE,
    "MultiValueListAttributeType": AttributeKind.MULTI_VALUE,
    "NumericAttributeType": AttributeKind.NUMERIC,
    "BooleanAttributeType": AttributeKind.BOOLEAN,
    "DateAttributeType": AttributeKind.DATE,
}


def offset_pages(session: Session, path: str, parameters: Json) -> Iterator[list[Json]]:
    """Until a page is short; `total` cannot be trusted. A row added meanwhile may make another come twice."""
    previous = None
    for offset in count(0, PAGE):
        page = session.page(path, parameters | {"offset": offset, "limit": PAGE, "countLimit": 0})["results"]
        if page == previous:
            raise Unavailable(COLLIBRA, f"{path} gave the same page twice.")
        yield page
        if len(page) < PAGE:
            return
        previous = page


def vocabulary(session: Session) -> Vocabulary:
    asset_types = []
    for row in _listed(session, "/assetTypes", excludeMeta="false"):
        parent = row.get("parent") or {}
        asset_types.append(AssetType(row["id"], row["name"], parent.get("id")))
    attribute_types = []
    for row in _listed(session, "/attributeTypes", sortField="NAME"):
        if kind := _kind(row):
            attribute_types.append(AttributeType(row["id"], row["name"], kind))
    roles = [Named(row["id"], row["name"]) for row in _listed(session, "/roles", sortField="NAME")]
    return Vocabulary(tuple(asset_types), tuple(attribute_types), tuple(roles))


def relation_types(session: Session) -> list[RelationType]:
    return [RelationType(row["id"], row.get("publicId") or "") for row in _listed(session, "/relationTypes")]


def set_attribute(session: Session, asset_id: str, attribute: AttributeType, values: Sequence[AttributeValue]) -> None:
    if not is_uuid(asset_id):
        raise Refused(COLLIBRA, f"{asset_id!r} is not an asset's ID.")
    sent = [_as_sent(value) for value in values]
    # Each item becomes one attribute, and a multi-value attribute holds the whole list.
    if sent and attribute.kind is AttributeKind.MULTI_VALUE:
        sent = [sent]
    session.put(f"/assets/{asset_id}/attributes", {"typeId": attribute.id, "values": sent})


def _as_sent(value: AttributeValue) -> object:
    if isinstance(value, date):
        return calendar.timegm(value.timetuple()) * 1000
    return value


def _listed(session: Session, path: str, **parameters: str) -> list[Json]:
    by_id = {}
    for page in offset_pages(session, path, parameters):
        for row in page:
            by_id[row["id"]] = row
    return list(by_id.values())


def _kind(row: Json) -> AttributeKind | None:
    """None for a kind whose values GraphQL cannot give, so that no mapping can name it."""
    if row.get("stringType") == "PLAIN_TEXT":
        return AttributeKind.PLAIN_TEXT
    return _KINDS.get(row.get("attributeTypeDiscriminator") or row["resourceType"])
