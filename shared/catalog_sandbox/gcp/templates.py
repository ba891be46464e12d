"""Aspect type templates: read from an estate, shown to clients, and held against the data that is written."""

import math
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from catalog_sandbox.gcp.rpc import Message, invalid

_SCALARS = ("string", "richText", "int", "double", "bool", "datetime")
_VALUE_KINDS = {
    "string": "string_value",
    "richText": "string_value",
    "datetime": "string_value",
    "enum": "string_value",
    "int": "number_value",
    "double": "number_value",
    "bool": "bool_value",
    "array": "list_value",
    "record": "struct_value",
}
_FIELD_NAME = re.compile(r"[A-Za-z_][\w-]{0,62}")
_UTC_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z")


@dataclass
class Template:
    type: str
    required: bool = False
    values: tuple[str, ...] = ()
    items: "Template | None" = None
    fields: dict[str, "Template"] = field(default_factory=dict)


def from_estate(fields: dict[str, Any], place: str) -> Template:
    root = Template("record")
    declared = {dotted: _field(spec, f"{place}.{dotted}") for dotted, spec in fields.items()}
    for dotted in declared:
        record = root
        parts = dotted.split(".")
        for depth, name in enumerate(parts, start=1):
            if record.type != "record":
                raise ValueError(f"{place}.{dotted}: only a record holds other fields")
            if not _FIELD_NAME.fullmatch(name):
                raise ValueError(f"{place}.{dotted}: {name!r} is not a field name")
            record = record.fields.setdefault(name, declared.get(".".join(parts[:depth])) or Template("record"))
    return root


def _field(spec: Any, place: str) -> Template:
    spec = {"type": spec} if isinstance(spec, str) else spec
    if not isinstance(spec, dict) or not spec.keys() <= {"type", "values", "required", "items"}:
        raise ValueError(f"{place}: a field is a type's name, or a map of type, values, required and items")
    values = spec.get("values", [])
    items = spec.get("items", "string")
    kind = spec.get("type", "enum" if values else "string")
    if kind not in (*_VALUE_KINDS,):
        raise ValueError(f"{place}: {kind!r} is not one of {', '.join(_VALUE_KINDS)}")
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"{place}: values must be a list of texts")
    if items not in (*_SCALARS, "enum"):
        raise ValueError(f"{place}: items must be one of {', '.join(_SCALARS)}, enum")
    item = Template(items, values=tuple(values)) if kind == "array" else None
    return Template(kind, bool(spec.get("required")), tuple(values), item)


def describe(template: Template, name: str, message: Message) -> None:
    """Fills in a MetadataTemplate."""
    message.name = name
    message.type_ = "string" if template.type == "richText" else template.type
    if template.type == "richText":
        message.annotations.string_type = "richText"
    if template.required:
        message.constraints.required = True
    if template.type == "enum":
        for index, value in enumerate(template.values, start=1):
            message.enum_values.add(index=index, name=value)
    if template.items:
        describe(template.items, f"{name}_item", message.array_items)
    for index, (child_name, child) in enumerate(template.fields.items(), start=1):
        describe(child, child_name, message.record_fields.add(index=index))


def drop_unknown_fields(template: Template, data: Message) -> None:
    for name in list(data.fields):
        if name not in template.fields:
            del data.fields[name]
        elif template.fields[name].type == "record":
            drop_unknown_fields(template.fields[name], data.fields[name].struct_value)


def check_record(template: Template, data: Message, place: str) -> None:
    sent = data.fields
    for name in sent:
        if name not in template.fields:
            raise invalid(f"Invalid aspect data: unknown field '{name}' in {place}.")
        _check_value(template.fields[name], sent[name], f"{place}.{name}")
    for name, child in template.fields.items():
        if child.required and name not in sent:
            raise invalid(f"Invalid aspect data: required field '{name}' is missing in {place}.")


def _check_value(template: Template, value: Message, place: str) -> None:
    kind = value.WhichOneof("kind")
    if kind != _VALUE_KINDS[template.type] or not _fits(template, value):
        raise invalid(f"Invalid aspect data: the value of {place} is not a valid {template.type}.")
    if kind == "struct_value":
        check_record(template, value.struct_value, place)
    elif template.items:
        for item in value.list_value.values:
            _check_value(template.items, item, place)


def _fits(template: Template, value: Message) -> bool:
    match template.type:
        case "int":
            return bool(value.number_value.is_integer() and abs(value.number_value) < 2**63)
        case "double":
            return math.isfinite(value.number_value)
        case "enum":
            return value.string_value in template.values
        case "datetime":
            return _is_utc_time(value.string_value)
    return True


def _is_utc_time(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return _UTC_TIME.fullmatch(text) is not None


def plain_record(data: Message, template: Template | None) -> dict[str, Any]:
    """A Struct as JSON. It holds only doubles, so whole numbers become ints unless they are declared otherwise."""
    fields = template.fields if template else {}
    return {name: _plain(data.fields[name], fields.get(name)) for name in sorted(data.fields)}


def _plain(value: Message, template: Template | None) -> Any:
    match kind := value.WhichOneof("kind"):
        case "struct_value":
            return plain_record(value.struct_value, template)
        case "list_value":
            return [_plain(item, template.items if template else None) for item in value.list_value.values]
        case "number_value" if value.number_value.is_integer() and not (template and template.type == "double"):
            return int(value.number_value)
        case "null_value":
            return None
    return getattr(value, kind)
