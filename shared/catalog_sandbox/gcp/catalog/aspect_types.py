"""CatalogService's GetAspectType and ListAspectTypes."""

import re

from google.cloud import dataplex_v1
from grpc import StatusCode

from catalog_sandbox.gcp import names, templates
from catalog_sandbox.gcp.model import AspectType, Json
from catalog_sandbox.gcp.names import Dotted
from catalog_sandbox.gcp.projects import SYSTEM_PROJECT
from catalog_sandbox.gcp.rpc import Message, Methods, Refused, not_found, page, set_time
from catalog_sandbox.gcp.world import World

NAME = re.compile(rf"{names.LOCATION}/aspectTypes/([A-Za-z0-9_-]+)")

_SYSTEM_FIELDS: dict[str, Json] = {
    "overview": {"content": "richText", "contentType": "string", "links": "array", "userManaged": "bool"},
    "guidelines": {"instructions": "string", "userManaged": "bool"},
    "generic": {"type": "string", "system": "string"},
}


def _system_type(type_id: str) -> AspectType:
    template = templates.from_estate(_SYSTEM_FIELDS[type_id], "")
    return AspectType(Dotted(SYSTEM_PROJECT, "global", type_id), 0, {}, template, 0)


_SYSTEM_TYPES = {each.key: each for each in map(_system_type, _SYSTEM_FIELDS)}


def find(world: World, key: Dotted) -> AspectType | None:
    return world.aspect_types.get(key) or _SYSTEM_TYPES.get(key)


class AspectTypes:
    def __init__(self, world: World) -> None:
        self._world = world

    def add_to(self, methods: Methods) -> None:
        get = dataplex_v1.GetAspectTypeRequest.pb()
        list_ = dataplex_v1.ListAspectTypesRequest.pb()
        call = "aspect_type.read"
        methods.add("GetAspectType", get, call, self._get, lambda request: ((), names.location_in(request.name)))
        methods.add("ListAspectTypes", list_, call, self._list, lambda request: ((), names.location_in(request.parent)))

    def _get(self, request: Message) -> Message:
        project, location, type_id = names.parse(NAME, request.name, "aspect type name")
        project = self._world.projects.require(project, "dataplex.aspectTypes.get", request.name)
        aspect_type = find(self._world, Dotted(project, location, type_id))
        if aspect_type is None:
            raise not_found(request.name)
        return self._shown(aspect_type)

    def _list(self, request: Message) -> Message:
        project, location = names.parse(names.LOCATION, request.parent, "parent")
        project = self._world.projects.require(project, "dataplex.aspectTypes.list", request.parent)
        if request.filter or request.order_by:
            raise Refused(StatusCode.UNIMPLEMENTED, "The stand-in neither filters nor orders aspect types.")

        def wanted(each: AspectType) -> bool:
            return each.key.project == project and location in ("-", each.key.location)

        found, token = page(list(self._world.aspect_types.values()), request, 10, 1000, wanted)
        return dataplex_v1.ListAspectTypesResponse.pb()(aspect_types=map(self._shown, found), next_page_token=token)

    def _shown(self, aspect_type: AspectType) -> Message:
        shown = dataplex_v1.AspectType.pb()(
            name=self._world.resource_name(aspect_type.key, "aspectTypes"),
            display_name=re.sub("[-_]", " ", aspect_type.key.id).title(),
        )
        if str(aspect_type.key) in self._world.catalog_switches.data_aspect_types:
            shown.data_classification = dataplex_v1.AspectType.DataClassification.METADATA_AND_DATA
        set_time(shown.update_time, aspect_type.updated)
        templates.describe(aspect_type.template, aspect_type.key.id, shown.metadata_template)
        return shown
