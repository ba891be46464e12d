"""One field of an aspect in Knowledge Catalog. `planning/aspects.py` puts changed fields together into aspects."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from catalog_sync.rules.destinations.destination import Destination, NoSuchDestination, Obstacle
from catalog_sync.rules.model.collibra import AttributeValue
from catalog_sync.rules.model.google import RESOURCE_NAME, AspectPlace, AspectType, Field, why_built_in_is_refused
from catalog_sync.rules.model.mistakes import suggestion
from catalog_sync.rules.model.observed import ObservedState
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.values import conversions

ASPECT_TYPE_PERMISSIONS = ("dataplex.aspectTypes.get", "dataplex.aspectTypes.use")
"""What is needed in the project that holds an aspect type, unless the type is built in."""


@dataclass(frozen=True)
class AspectField(Destination):
    """Its key is `number.location.id>fieldPath`, whether the configuration gives the project's ID or its number."""

    aspect_type: AspectType

    form = "project.location.aspectTypeId>fieldPath"
    side = "catalog"
    applies_to_columns = True
    applies_outside_bigquery = True
    is_removable = True
    can_write_back = True
    permissions: ClassVar[tuple[str, ...]] = ("dataplex.entries.get", "dataplex.entries.update")

    @classmethod
    def recognizes(cls, text: str) -> bool:
        type_name, field_path = split_field(text)
        return bool(field_path and RESOURCE_NAME.fullmatch(type_name))

    @classmethod
    def aspect_type_name(cls, text: str) -> str:
        type_name, _ = split_field(text)
        return type_name

    @classmethod
    def key_for(cls, text: str, aspect_types: Mapping[str, AspectType]) -> str:
        type_name, field_path = split_field(text)
        if type_name not in aspect_types:
            return text
        return f"{aspect_types[type_name].key}>{field_path}"

    @classmethod
    def bind(cls, text: str, aspect_types: Mapping[str, AspectType]) -> Destination:
        type_name, field_path = split_field(text)
        aspect_type = aspect_types[type_name]
        if reason := aspect_type.why_unusable or why_built_in_is_refused(text):
            raise NoSuchDestination(reason)
        field = aspect_type.fields.get(field_path)
        if field is None:
            nearest = suggestion(field_path, mappable_fields(aspect_type))
            raise NoSuchDestination(f"{type_name} has no field {field_path!r}.{nearest}")
        if not _is_mappable(field):
            message = f"{field_path!r} holds records or a map. Name a single field, dotted inside a record."
            raise NoSuchDestination(message)
        return cls(cls.key_for(text, aspect_types), text, field, aspect_type)

    @classmethod
    def find(cls, key: str, observed: ObservedState) -> Destination | None:
        type_key, field_path = split_field(key)
        aspect_type = observed.aspect_types.get(type_key)
        if observed.entry is None or aspect_type is None or field_path not in aspect_type.fields:
            return None
        return cls(key, f"{aspect_type.name}>{field_path}", aspect_type.fields[field_path], aspect_type)

    @classmethod
    def keys_to_explain(cls, observed: ObservedState) -> Iterator[str]:
        for type_key, aspect_type in observed.aspect_types.items():
            for field_path in aspect_type.fields:
                yield f"{type_key}>{field_path}"

    def read(self, observed: ObservedState, column: str) -> Any:
        assert observed.entry is not None
        type_key, field_names = self._address
        value: Any = observed.entry.aspects.get(AspectPlace(type_key, column))
        for name in field_names:
            if not isinstance(value, dict):
                return None
            value = value.get(name)
        return conversions.comparable(value, self.field)

    def convert(self, values: Sequence[AttributeValue], is_rich: bool, column: str) -> tuple[Any, Problem | None]:
        return conversions.to_google(values, self.field, rich=is_rich), None

    def obstacle_in(self, location: str) -> Obstacle | None:
        if self.aspect_type.applies_in(location):
            return None
        name = self.aspect_type.name
        limit = f"applies only to entries in {self.aspect_type.location}"
        message = f"The aspect type {name} {limit}, so it is not written elsewhere."
        return Obstacle(Problem("aspect_type_location", "", message, cause=name), f"Its aspect type {limit}.")

    @cached_property
    def _address(self) -> tuple[str, list[str]]:
        type_key, field_path = split_field(self.key)
        return type_key, field_path.split(".")


def split_field(text: str) -> tuple[str, str]:
    """Splits a `to:` or a key into the aspect type and the field's dotted path."""
    aspect_type, _, field_path = text.partition(">")
    return aspect_type, field_path


def mappable_fields(aspect_type: AspectType) -> dict[str, Field]:
    return {path: field for path, field in aspect_type.fields.items() if _is_mappable(field)}


def _is_mappable(field: Field) -> bool:
    return field.value_type in conversions.ALL_TYPES and field.type != "map"
