"""Each resource as the REST API words it."""

import json
from datetime import UTC, datetime
from typing import Any

from catalog_sandbox.collibra.history import Activity
from catalog_sandbox.collibra.model import (
    KINDS,
    Asset,
    AssetType,
    Attribute,
    AttributeType,
    Named,
    Node,
    RelationType,
    Role,
)
from catalog_sandbox.collibra.operating_model import id_for
from catalog_sandbox.collibra.quirks import Quirks

Json = dict[str, Any]
_AUTHOR = id_for("User", "Admin")


def asset(each: Asset, quirks: Quirks) -> Json:
    row = _resource(each, "Asset") | {
        "name": each.name,
        "displayName": each.display_name,
        "excludedFromAutoHyperlinking": False,
        "domain": _reference(each.domain, "Domain"),
        "type": _reference(each.type, "AssetType"),
        # Only the count tells an asset that nobody rated from one that was rated zero.
        "avgRating": each.rating or 0.0,
        "ratingsCount": int(each.rating is not None or quirks.unrated_assets_count_one_rating),
    }
    if each.status:
        row["status"] = _reference(each.status, "Status")
    if each.score is not None or quirks.unscored_assets_show_zero:
        row["articulationScore"] = each.score or 0.0
    return row


def asset_type(each: AssetType) -> Json:
    row = _resource(each, "AssetType") | {"name": each.name, "publicId": each.public_id}
    row |= {"displayNameEnabled": True, "ratingEnabled": True}
    return row | ({"parent": _reference(each.parent, "AssetType")} if each.parent else {})


def attribute_type(each: AttributeType) -> Json:
    kind = KINDS[each.estate_kind].rest_class + "Type"
    by_kind = {"stringType": each.string_type, "isInteger": each.is_integer}
    row = _resource(each, kind) | {"name": each.name, "publicId": each.public_id, "attributeTypeDiscriminator": kind}
    return row | {key: value for key, value in by_kind.items() if value is not None}


def attribute(each: Attribute, holder: Asset) -> Json:
    kind = KINDS[each.type.estate_kind].rest_class
    value: Any = list(each.value) if isinstance(each.value, tuple) else each.value
    if kind == "DateAttribute":
        value = int(datetime.fromisoformat(value).replace(tzinfo=UTC).timestamp()) * 1000
    return _resource(each, kind) | {
        "attributeDiscriminator": kind,
        "asset": _reference(holder, "Asset"),
        "type": _reference(each.type, kind + "Type"),
        "value": value,
    }


def relation_type(each: RelationType) -> Json:
    return _resource(each, "RelationType") | {
        "publicId": each.public_id,
        "sourceType": _reference(each.source, "AssetType") | {"publicId": each.source.public_id},
        "targetType": _reference(each.target, "AssetType") | {"publicId": each.target.public_id},
        "role": each.role,
        "coRole": each.corole,
    }


def role(each: Role) -> Json:
    return _resource(each, "Role") | {"name": each.name, "global": False, "disabled": False}


def activity(each: Activity) -> Json:
    return {
        "id": each.id,
        "timestamp": each.timestamp,
        "user": {"id": each.user.id, "resourceType": "User", "userName": each.user.name},
        "cause": "MANUAL",
        "callId": each.call_id,
        "callCount": each.call_count,
        "activityType": each.type,
        "description": json.dumps(each.description),
    }


def _resource(node: Node, kind: str) -> Json:
    return {
        "id": node.id,
        "createdBy": _AUTHOR,
        "createdOn": node.created_on,
        "lastModifiedBy": _AUTHOR,
        "lastModifiedOn": node.modified_on,
        "system": node.system,
        "resourceType": kind,
    }


def _reference(node: Named, kind: str) -> Json:
    return {"id": node.id, "resourceType": kind, "resourceDiscriminator": kind, "name": node.name}
