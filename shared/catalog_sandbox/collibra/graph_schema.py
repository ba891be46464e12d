"""The part of the Knowledge Graph schema that the stand-in serves.

Collibra derives a type's filters and orders from its fields by one rule, and so does this.
"""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from functools import cache
from typing import Any

from graphql import GraphQLScalarType, GraphQLSchema, extend_schema, parse

from catalog_sandbox.collibra.estate import UUID_PATTERN

_AUDITED = {"id": "UUID!", "createdOn": "DateTime", "modifiedOn": "DateTime", "system": "Boolean!"}
_NAMED = _AUDITED | {"name": "String!"}
_ATTRIBUTE = _AUDITED | {"type": "AttributeType!"}
_ORGANIZATION = _NAMED | {"meta": "Boolean!", "parent": "Community", "responsibilities": "[Responsibility]!"}

VALUE_FIELDS = {
    "StringAttribute": ("stringValue", "String"),
    "MultiValueAttribute": ("stringValues", "String"),
    "NumericAttribute": ("numericValue", "Float"),
    "BooleanAttribute": ("booleanValue", "Boolean"),
    "DateAttribute": ("dateValue", "Date"),
}
ROOTS = {"assets": "[Asset]", "domains": "[Domain]", "communities": "[Community]"}
TYPES: dict[str, dict[str, str]] = {
    "Asset": {
        **_AUDITED,
        "fullName": "String!",
        "displayName": "String",
        "domain": "Domain!",
        "type": "AssetType!",
        "status": "Status",
        "attributes": "[Attribute]!",
        **{f"{kind[0].lower()}{kind[1:]}s": f"[{kind}]!" for kind in VALUE_FIELDS},
        "incomingRelations": "[Relation]!",
        "outgoingRelations": "[Relation]!",
        "tags": "[Tag]!",
        "responsibilities": "[Responsibility]!",
    },
    "AssetType": _NAMED | {"publicId": "String!", "parent": "AssetType"},
    "Attribute": _ATTRIBUTE,
    **{kind: _ATTRIBUTE | {field: scalar} for kind, (field, scalar) in VALUE_FIELDS.items()},
    "AttributeType": _NAMED
    | {"publicId": "String!", "kind": "String!", "isInteger": "Boolean", "stringType": "String"},
    "Community": _ORGANIZATION,
    "Domain": _ORGANIZATION | {"assets": "[Asset]!"},
    "Relation": _AUDITED | {"type": "RelationType!", "source": "Asset!", "target": "Asset!"},
    "RelationType": _AUDITED | {"publicId": "String!", "role": "String!", "corole": "String", "target": "AssetType!"},
    "Responsibility": {
        **_AUDITED,
        "role": "Role!",
        "user": "User",
        "userGroup": "UserGroup",
        "asset": "Asset",
        "domain": "Domain",
        "community": "Community",
    },
    "Role": _NAMED,
    "Status": _NAMED,
    "Tag": _NAMED,
    "User": {
        "id": "UUID!",
        **dict.fromkeys(("firstName", "lastName", "fullName", "email"), "String"),
        **dict.fromkeys(("enabled", "system"), "Boolean!"),
    },
    "UserGroup": _NAMED,
}
_FILTERED_BY_TYPE = {"Asset", "Attribute", "Relation", *VALUE_FIELDS}
_TEXT_TESTS = ("startsWith", "notStartsWith", "endsWith", "notEndsWith", "contains", "notContains")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def bare(declared: str) -> str:
    return declared.strip("[]!")


def sdl() -> str:
    return "\n".join(_definitions())


@cache
def schema() -> GraphQLSchema:
    scalars = [
        GraphQLScalarType("UUID", parse_value=_uuid),
        GraphQLScalarType("DateTime", parse_value=_milliseconds),
        GraphQLScalarType("Date", parse_value=lambda text: date.fromisoformat(text).isoformat()),
    ]
    return extend_schema(GraphQLSchema(types=scalars), parse(sdl()), assume_valid=True)


def timestamp(milliseconds: int) -> str:
    return (_EPOCH + timedelta(milliseconds=milliseconds)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _uuid(text: Any) -> str:
    if not isinstance(text, str) or not re.fullmatch(UUID_PATTERN, text):
        raise ValueError("It is not a UUID.")
    return text.lower()


def _milliseconds(text: Any) -> int:
    return (datetime.fromisoformat(text) - _EPOCH) // timedelta(milliseconds=1)


def _definitions() -> Iterator[str]:
    yield "schema { query: Query }"
    yield "enum SortOrder { asc asc_nulls_first asc_nulls_last desc desc_nulls_first desc_nulls_last }"
    yield _output("type Query", ROOTS)
    for scalar in ("UUID", "String", "Float", "Date", "DateTime"):
        tests = {"null": "Boolean"} | dict.fromkeys(("eq", "ne", "gt", "gte", "lt", "lte"), scalar)
        if scalar in ("UUID", "String"):
            tests["in"] = f"[{scalar}!]"
        if scalar == "String":
            tests |= {"notIn": "[String!]"} | dict.fromkeys(_TEXT_TESTS, "String")
        yield _block(f"input {scalar}Filter", tests)
    for name, fields in TYPES.items():
        implements = " implements Attribute" if name in VALUE_FIELDS else ""
        yield _output("interface Attribute" if name == "Attribute" else f"type {name}{implements}", fields)
        yield from _inputs(name, fields)


def _output(head: str, fields: dict[str, str]) -> str:
    def signature(field: str, declared: str) -> str:
        paging = f"(where: {bare(declared)}Filter, order: [{bare(declared)}Order], limit: Int = 10, offset: Int = 0)"
        return field + paging if declared.startswith("[") else field

    return _block(head, {signature(field, declared): declared for field, declared in fields.items()})


def _inputs(name: str, fields: dict[str, str]) -> Iterator[str]:
    filters = {field: _filter_of(declared) for field, declared in fields.items()}
    yield _block(f"input {name}Filter", filters | dict.fromkeys(("_and", "_or"), f"[{name}Filter]"))
    logic = dict.fromkeys(("_and", "_or"), f"[{name}ReferenceFilter]") | {"_null": "Boolean"}
    yield _block(f"input {name}ReferenceFilter", filters | logic)
    tests = dict.fromkeys(("all", "any", "none"), f"{name}Filter") | {"empty": "Boolean"}
    by_type = {"typePublicId": "String"} if name in _FILTERED_BY_TYPE else {}
    yield _block(f"input {name}CollectionFilter", tests | by_type)
    single = {field: bare(declared) for field, declared in fields.items() if not declared.startswith("[")}
    orders = {}
    for field, kind in single.items():
        orders[field] = f"[{kind}Order]" if kind in TYPES else "SortOrder"
    yield _block(f"input {name}Order", orders)


def _filter_of(declared: str) -> str:
    kind = bare(declared)
    if declared.startswith("["):
        return f"{kind}CollectionFilter"
    if kind in TYPES:
        return f"{kind}ReferenceFilter"
    return kind if kind == "Boolean" else f"{kind}Filter"


def _block(head: str, fields: dict[str, str]) -> str:
    return f"{head} {{ {' '.join(f'{field}: {declared}' for field, declared in fields.items())} }}"
