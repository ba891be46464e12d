"""Asks Collibra and the catalog about the names in a configuration."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from catalog_sync.ports.errors import STORE, Absent, Refused
from catalog_sync.rules.config.binding import aspect_type_names
from catalog_sync.rules.config.resolved import Names
from catalog_sync.rules.config.schema import Config, MappingNames, split_resource
from catalog_sync.rules.model.google import AspectType, why_built_in_is_refused
from catalog_sync.rules.model.mistakes import suggestion
from catalog_sync.usecases.services import Services

_ID = re.compile(r"[a-z][a-z0-9_-]*")


def load_names(services: Services, config: Config, old: Names, faulty: Iterable[MappingNames] = ()) -> Names:
    names = replace(old, loaded=services.clock.now(), vocabulary=services.collibra.vocabulary())
    return with_aspect_types(services, aspect_type_names(config, faulty), names)


def with_aspect_types(services: Services, wanted: list[str], names: Names) -> Names:
    now = services.clock.now()
    found = {}
    unreadable = {}
    listed = cache(partial(_listed_aspect_types, services))
    for name in wanted:
        if reason := why_built_in_is_refused(name):
            unreadable[name] = reason
            continue
        project, location, type_id = split_resource(name)
        try:
            if not _ID.fullmatch(type_id):
                raise Absent(STORE, "not an ID")
            found[name] = services.catalog.aspect_type(project, location, type_id)
        except Absent:
            unreadable[name] = _no_such_aspect_type(name, listed(project))
        except Refused as refused:
            unreadable[name] = f"The aspect type {name} cannot be read. {refused}"
    return replace(names, aspect_types=found, unreadable=unreadable, aspect_types_loaded=now)


def _listed_aspect_types(services: Services, project: str) -> list[AspectType]:
    try:
        return list(services.catalog.aspect_types(project))
    except Refused:
        return []


def _no_such_aspect_type(name: str, known: list[AspectType]) -> str:
    given = split_resource(name)[2]
    for aspect_type in known:
        if aspect_type.display_name.casefold() == given.casefold() and aspect_type.id != given:
            return f"{given!r} is a display name. Write the aspect type's ID: {aspect_type.name}."
    return f"There is no aspect type {name!r}." + suggestion(name, (each.name for each in known))
