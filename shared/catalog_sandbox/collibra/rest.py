"""The Core REST API, below /rest/2.0."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from operator import attrgetter
from typing import Any, TypeVar
from urllib.parse import unquote

from catalog_sandbox.collibra import activity_quirks, rest_rows
from catalog_sandbox.collibra.auth import USER_NAME
from catalog_sandbox.collibra.editor import Editor
from catalog_sandbox.collibra.estate import Json, stored_value
from catalog_sandbox.collibra.model import KINDS, Asset, AttributeType, Node, Value
from catalog_sandbox.collibra.rest_assets import AssetSearch
from catalog_sandbox.collibra.rest_parameters import Parameters, invalid, uuid
from catalog_sandbox.collibra.wire import Call, Refused, Request
from catalog_sandbox.collibra.world import World

N = TypeVar("N", bound=Node)
BASE = "/rest/2.0/"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CATEGORIES = {
    *("ATTRIBUTE", "ATTACHMENT", "RELATION", "COMMENT", "RATING", "STATUS", "WORKFLOW", "RESPONSIBILITY"),
    *("USER", "USER_GROUP", "ROLE", "TAGS", "OTHERS", "USER_PASSWORD", "VIEW_PERMISSION"),
}


class Rest:
    def __init__(self, world: World) -> None:
        self._world = world
        self._lists: dict[str, Callable[[Parameters], Json]] = {
            "assetTypes": self._asset_types,
            "attributeTypes": self._attribute_types,
            "relationTypes": self._relation_types,
            "roles": self._roles,
            "attributes": self._attributes,
            "activities": self._activities,
        }
        self._registers: dict[str, tuple[dict[str, Any], Callable[[Any], Json]]] = {
            "assetTypes": (world.asset_types, rest_rows.asset_type),
            "attributeTypes": (world.attribute_types, rest_rows.attribute_type),
            "relationTypes": (world.relation_types, rest_rows.relation_type),
            "roles": (world.roles, rest_rows.role),
        }

    def route(self, request: Request) -> Call:
        parameters = Parameters(request.query)
        match [request.method, *map(unquote, request.path.removeprefix(BASE).split("/"))]:
            case ["GET", "assets"]:
                paths = self._world.index.paths(AssetSearch(self._world, parameters).named)
                return Call(lambda: AssetSearch(self._world, parameters).page(), frozenset(paths))
            case ["GET", "assets", asset_id]:
                return Call(lambda: rest_rows.asset(self._asset(asset_id), self._world.quirks), self._paths(asset_id))
            case ["PUT", "assets", asset_id, "attributes"]:
                return Call(lambda: self._put_attributes(asset_id, request.json()), self._paths(asset_id))
            case ["DELETE", "attributes", attribute_id]:
                return Call(lambda: self._delete_attribute(attribute_id))
            case ["GET", kind] if kind in self._lists:
                return Call(lambda: self._lists[kind](parameters))
            case ["GET", kind, key] if kind in self._registers:
                return Call(lambda: self._one(kind, "id", uuid(key, "The ID")))
            case ["GET", "assetTypes" | "attributeTypes" | "relationTypes" as kind, "publicId", key]:
                return Call(lambda: self._one(kind, "public_id", key))
            case ["GET", "attributeTypes", "name", key]:
                return Call(lambda: self._one("attributeTypes", "name", key))
        raise Refused(404, "notModelled", f"The stand-in does not serve {request.method} {request.path}.")

    def _paths(self, asset_id: str) -> frozenset[str]:
        return frozenset(self._world.index.paths((("id", asset_id.lower()),)))

    def _asset(self, asset_id: str) -> Asset:
        asset = self._world.index.by_id.get(uuid(asset_id, "assetId"))
        if asset is None or not asset.visible:
            raise Refused(404, "termNotFoundId", f"No asset has the ID {asset_id}.")
        return asset

    def _one(self, kind: str, field: str, key: str) -> Json:
        register, row = self._registers[kind]
        return row(_find(register.values(), field, key))

    def _asset_types(self, parameters: Parameters) -> Json:
        parameters.refuse_unmodelled("displayNameEnabled")
        matches = parameters.name_test()
        parent_id = parameters.uuid("parentId")
        found = [each for each in self._world.asset_types.values() if matches(each.name)]
        if parent_id:
            found = [each for each in found if each.parent and each.parent.id == parent_id]
        if parameters.flag("topLevel", default=False):
            found = [each for each in found if not each.parent]
        return parameters.page(sorted(found, key=attrgetter("name")), rest_rows.asset_type)

    def _attribute_types(self, parameters: Parameters) -> Json:
        parameters.refuse_unmodelled("language", "statisticsEnabled", "isInteger")
        matches = parameters.name_test()
        kind = parameters.choice("kind", "", "SCRIPT", *dict.fromkeys(each.name for each in KINDS.values()))
        order = attrgetter(parameters.choice("sortField", "NAME", "KIND").lower())
        found = [
            each for each in self._world.attribute_types.values() if matches(each.name) and kind in ("", each.kind)
        ]
        return parameters.page(sorted(found, key=order, reverse=parameters.descending()), rest_rows.attribute_type)

    def _relation_types(self, parameters: Parameters) -> Json:
        parameters.refuse_unmodelled("sourceTypeName", "targetTypeName", "roleCoRoleLogicalOperator")
        found = list(self._world.relation_types.values())
        for field, wanted in {
            "source.id": parameters.uuid("sourceTypeId"),
            "target.id": parameters.uuid("targetTypeId"),
            "role": parameters.text("role"),
            "corole": parameters.text("coRole"),
        }.items():
            found = [each for each in found if wanted in (None, attrgetter(field)(each))]
        order = attrgetter("role" if parameters.choice("sortField", "ROLE", "CO_ROLE") == "ROLE" else "corole")
        return parameters.page(sorted(found, key=order, reverse=parameters.descending()), rest_rows.relation_type)

    def _roles(self, parameters: Parameters) -> Json:
        parameters.refuse_unmodelled("description", "ownerId", "systemName")
        parameters.choice("sortField", "LICENSE_TYPE", "NAME")
        matches = parameters.name_test()
        only_global = parameters.choice("type", "ALL", "GLOBAL", "RESOURCE") == "GLOBAL"
        only_global |= parameters.flag("global", default=False)
        found = [role for role in self._world.roles.values() if matches(role.name) and not only_global]
        found.sort(key=attrgetter("name"), reverse=parameters.descending("DESC"))
        return parameters.page(found, rest_rows.role)

    def _activities(self, parameters: Parameters) -> Json:
        parameters.refuse_unmodelled("taskId", "involvedPeopleIds", "involvedRoleIds", "performedByRoleIds")
        if parameters.texts("categories") and (status := self._world.quirks.history_filter_refusal):
            raise Refused(status, "invalidInput", "Activities cannot be filtered by these categories.")
        if not _CATEGORIES.issuperset(parameters.texts("categories")):
            raise invalid(f"categories must be among {', '.join(sorted(_CATEGORIES))}.")
        found = self._world.history.between(parameters.number("startDate", -1), parameters.number("endDate", 2**63))
        for field, wanted in {
            "type": {parameters.choice("activityType", "", "ADD", "UPDATE", "DELETE")} - {""},
            "category": {*parameters.texts("categories")},
            "resource_kind": {*parameters.texts("resourceDiscriminators"), *parameters.texts("resourceTypes")},
            "call_id": {*parameters.texts("callId")},
            "user.id": parameters.uuids("performedByUserId"),
        }.items():
            if wanted:
                read = attrgetter(field)
                found = [each for each in found if read(each) in wanted]
        if context_id := parameters.uuid("contextId"):
            found = [each for each in found if any(context.id == context_id for context in each.contexts)]
        found = activity_quirks.as_listed(found, self._world.quirks, parameters)
        # Collibra does not count activities: its total is a placeholder.
        return parameters.page(found, rest_rows.activity, default_limit=100) | {"total": 0}

    def _attributes(self, parameters: Parameters) -> Json:
        parameters.refuse_unmodelled("typeIds", "typePublicIds", "sortField")
        asset_id = parameters.uuid("assetId")
        if asset_id is None:
            raise Refused(400, "notModelled", "The stand-in lists attributes only by assetId.")
        asset = self._asset(asset_id)
        return parameters.page(asset.attributes, lambda row: rest_rows.attribute(row, asset))

    def _delete_attribute(self, attribute_id: str) -> None:
        asset = self._world.index.by_attribute.get(uuid(attribute_id, "attributeId"))
        if asset is None or not asset.visible:
            raise Refused(404, "attributeNotFoundId", f"No attribute has the ID {attribute_id}.")
        Editor(self._world, USER_NAME).remove_value(asset, _find(asset.attributes, "id", attribute_id.lower()))

    def _put_attributes(self, asset_id: str, body: Json) -> list[Json]:
        asset = self._asset(asset_id)
        attribute_type = self._attribute_type(body)
        given = body.get("values")
        if not isinstance(given, list):
            raise invalid("values must be a list.")
        if attribute_type.name == "Description" and len(given) > 1:
            raise Refused(400, "maxCardinalityReached", "An asset has at most one Description.")
        quirks = self._world.quirks
        values = [_sent_value(attribute_type, value) for value in given]
        if attribute_type.estate_kind == "date" and quirks.put_stores_dates_a_day_early:
            values = [str(date.fromisoformat(str(value)) - timedelta(days=1)) for value in values]
        if attribute_type.estate_kind == "multi_value" and quirks.put_keeps_only_the_first_choice:
            values = [value[:1] for value in values if isinstance(value, tuple)]
        if values or not quirks.empty_put_clears_nothing:
            Editor(self._world, USER_NAME).put_values(asset, attribute_type, values)
        return [rest_rows.attribute(row, asset) for row in asset.attributes if row.type is attribute_type]

    def _attribute_type(self, body: Json) -> AttributeType:
        type_id = body.get("typeId")
        public_id = body.get("typePublicId")
        if (type_id is None) == (public_id is None):
            raise invalid("Give either typeId or typePublicId.")
        field, key = ("public_id", public_id) if type_id is None else ("id", uuid(type_id, "typeId"))
        return _find(self._world.attribute_types.values(), field, key)


def _find(nodes: Iterable[N], field: str, key: object) -> N:
    for node in nodes:
        if getattr(node, field) == key:
            return node
    raise Refused(404, "resourceNotFound", f"Nothing of that kind is known as {key}.")


def _sent_value(attribute_type: AttributeType, value: object) -> Value:
    """Numbers, dates and booleans may come as text. A date is in milliseconds since the epoch."""
    kind = attribute_type.estate_kind
    try:
        if kind == "numeric" and isinstance(value, str):
            value = float(value)
        elif kind == "boolean" and value in ("true", "false"):
            value = value == "true"
        elif kind == "date":
            value = (_EPOCH + timedelta(milliseconds=int(str(value)))).date().isoformat()
        return stored_value(kind, value)
    except (ValueError, OverflowError):
        raise Refused(400, "attributeValueInvalid", f"{value!r} is no value for {attribute_type.name}.") from None
