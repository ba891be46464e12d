"""The operating model, and the one write, through Collibra's REST API."""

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
    asset_types = _listed(session, "/assetTypes", excludeMeta="false")
    attribute_types = _listed(session, "/attributeTypes", sortField="NAME")
    roles = _listed(session, "/roles", sortField="NAME")
    return Vocabulary(
        tuple(AssetType(row["id"], row["name"], (row.get("parent") or {}).get("id")) for row in asset_types),
        tuple(AttributeType(row["id"], row["name"], kind) for row in attribute_types if (kind := _kind(row))),
        tuple(Named(row["id"], row["name"]) for row in roles),
    )


def relation_types(session: Session) -> list[RelationType]:
    return [RelationType(row["id"], row.get("publicId") or "") for row in _listed(session, "/relationTypes")]


def set_attribute(session: Session, asset_id: str, attribute: AttributeType, values: Sequence[AttributeValue]) -> None:
    if not is_uuid(asset_id):
        raise Refused(COLLIBRA, f"{asset_id!r} is not an asset's ID.")
    sent = [calendar.timegm(value.timetuple()) * 1000 if isinstance(value, date) else value for value in values]
    # Each item becomes one attribute, and a multi-value attribute holds the whole list.
    is_one_list = sent and attribute.kind is AttributeKind.MULTI_VALUE
    session.put(f"/assets/{asset_id}/attributes", {"typeId": attribute.id, "values": [sent] if is_one_list else sent})


def _listed(session: Session, path: str, **parameters: str) -> list[Json]:
    return list({row["id"]: row for page in offset_pages(session, path, parameters) for row in page}.values())


def _kind(row: Json) -> AttributeKind | None:
    """None for a kind whose values GraphQL cannot give, so that no mapping can name it."""
    if row.get("stringType") == "PLAIN_TEXT":
        return AttributeKind.PLAIN_TEXT
    return _KINDS.get(row.get("attributeTypeDiscriminator") or row["resourceType"])
