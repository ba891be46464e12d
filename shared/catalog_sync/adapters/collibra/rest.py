"""Reads Collibra's types and roles, and makes our one write, through its REST API."""

import calendar
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import chain, count
from typing import Any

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

_MILLISECONDS_PER_DAY = 86_400_000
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
    found = []
    for row in _listed(session, "/relationTypes"):
        source = row.get("sourceType") or {}
        target = row.get("targetType") or {}
        found.append(RelationType(row["id"], row.get("publicId") or "", source.get("id", ""), target.get("id", "")))
    return found


def set_attribute(session: Session, asset_id: str, attribute: AttributeType, values: Sequence[AttributeValue]) -> None:
    if not is_uuid(asset_id):
        raise Refused(COLLIBRA, f"{asset_id!r} is not an asset's ID.")
    sent = [_as_sent(value) for value in values]
    # Each item becomes one attribute, and a multi-value attribute holds the whole list.
    if sent and attribute.kind is AttributeKind.MULTI_VALUE:
        sent = [sent]
    stored = session.put(f"/assets/{asset_id}/attributes", {"typeId": attribute.id, "values": sent})
    if stored is not None and not _is_as_sent(attribute.kind, sent, [each.get("value") for each in stored]):
        # Taken for a success, the wrong value would be synced over the one that somebody typed in Google.
        raise Refused(COLLIBRA, f"It accepted the new {attribute.name}, but stored something else.")


def _is_as_sent(kind: AttributeKind, sent: list[Any], stored: list[Any]) -> bool:
    """Only what is surely wrong counts, since Collibra may tidy a text or round a number."""
    if not sent:
        return not stored
    if kind is AttributeKind.DATE and all(isinstance(each, int) for each in stored):
        return {each // _MILLISECONDS_PER_DAY for each in stored} == {each // _MILLISECONDS_PER_DAY for each in sent}
    if kind is AttributeKind.MULTI_VALUE and all(isinstance(each, list) for each in stored):
        return set(chain.from_iterable(stored)) == set(sent[0])
    return bool(stored)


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
