"""Lists the aspect fields that can be mapped. The list is stored, and loaded again only on request."""

from catalog_sync.ports.errors import Refused
from catalog_sync.rules.config.binding import aspect_type_names
from catalog_sync.rules.config.schema import split_resource
from catalog_sync.rules.destinations.aspect_field import mappable_fields
from catalog_sync.rules.model.google import OVERVIEW, SYSTEM_TYPES, AspectType
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import ASPECT_FIELDS, AspectField, AspectFields


def aspect_fields(services: Services) -> AspectFields:
    return ASPECT_FIELDS.one(services.store) or refresh_aspect_fields(services)


def refresh_aspect_fields(services: Services) -> AspectFields:
    settings = services.settings
    document = config_cache.current_config(services).document
    mapped = [split_resource(name)[0] for name in aspect_type_names(document)]
    projects = dict.fromkeys([*(settings.aspect_type_projects or settings.data_projects), *mapped])
    found: dict[str, AspectType] = {}
    refusals = []
    for project in projects:
        if project in (SYSTEM_TYPES.id, SYSTEM_TYPES.number):
            continue
        try:
            found |= {each.name: each for each in services.catalog.aspect_types(project)}
        except Refused as refused:
            refusals.append(f"{project}: {refused}")
    fields = []
    for name in sorted(found):
        if found[name].why_unusable:
            continue
        for path, field in mappable_fields(found[name]).items():
            fields.append(AspectField(f"{name}>{path}", field.type))
    fields.append(AspectField(OVERVIEW, "richText"))
    listing = AspectFields(services.clock.now(), fields, refusals)
    if not settings.read_only:
        services.store.commit([ASPECT_FIELDS.put(listing)])
    return listing
