"""Collibra's values in the form of a Google field, and back."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import Any

from catalog_sync.rules.model.collibra import AttributeKind, AttributeValue
from catalog_sync.rules.model.google import Field, Value
from catalog_sync.rules.values import rich_text

JOINER = ";"
ELLIPSIS = "…"
MAX_ASPECT_BYTES = 120_000
TYPES_FOR_TEXT = frozenset({"text", "string", "richText", "enum"})
"""The types of field that can hold a text. The next two sets add those for numbers, and for everything else."""
TYPES_FOR_NUMBERS = TYPES_FOR_TEXT | {"int", "double"}
ALL_TYPES = TYPES_FOR_NUMBERS | {"bool", "datetime"}
_LARGEST_EXACT_INT = 2**53
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


class Unfit(Exception):
    """The message says why, without naming the asset, so that one cause is one problem."""


def to_google(values: Sequence[AttributeValue], field: Field, *, rich: bool = False) -> Value | None:
    values = [_whole_characters(value) if isinstance(value, str) else value for value in values]
    if field.type == "array":
        items = (to_google([value], field.item or Field("string"), rich=rich) for value in values)
        return [item for item in items if item is not None] or None
    if field.type == "richText":
        parts = (str(value) if rich else rich_text.to_rich(as_text(value)) for value in values)
        return _within_limit(JOINER.join(part for part in parts if not rich_text.is_blank(part))) or None
    plain = [rich_text.to_plain(str(value)) for value in values] if rich else values
    present = [value for value in plain if not isinstance(value, str) or value.strip()]
    if not present:
        return None
    if field.type == "text":
        return JOINER.join(map(as_text, present))
    if field.type == "string":
        return _within_limit(JOINER.join(map(as_text, present)))
    if len(present) > 1:
        raise Unfit(f"there are several values, and the {field.type} field holds one")
    return _to_enum(as_text(present[0]), field) if field.type == "enum" else _SCALARS[field.type](present[0])


def to_collibra(value: Value, field: Field, kind: AttributeKind, *, several: bool) -> list[AttributeValue]:
    """`several` says that Collibra holds several values, which the joiner has joined."""
    if isinstance(value, list):
        return [each for item in value for each in _from_scalar(item, field.item or field, kind, is_joined=False)]
    return _from_scalar(value, field, kind, is_joined=several or kind is AttributeKind.MULTI_VALUE)


def _from_scalar(value: Value, field: Field, kind: AttributeKind, *, is_joined: bool) -> list[AttributeValue]:
    if isinstance(value, dict | list):
        raise Unfit("a record cannot be written to an attribute")
    if field.type == "richText" and kind is AttributeKind.RICH_TEXT:
        return [str(value)]
    text = rich_text.to_plain(str(value)) if field.type == "richText" else as_text(value)
    parts = text.split(JOINER) if is_joined else [text]
    return [_ATTRIBUTES.get(kind, str)(part) for part in parts if part.strip()]


def comparable(value: Any, field: Field) -> Any:
    """Google's value as `to_google` would spell it; None for a blank."""
    if value == [] or (isinstance(value, str) and not value.strip()):
        return None
    if isinstance(value, list) and field.item:
        return [comparable(item, field.item) for item in value]
    if field.type == "datetime" and isinstance(value, str):
        return re.sub(r"(\.0+)?(Z|\+00:00)$", "Z", value)
    return int(value) if field.type == "int" and isinstance(value, float) else value


def as_text(value: AttributeValue) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value)


def nearest_rating(average: float) -> float:
    # Rounded first, because 0.7 * 5 falls just short of the half that it is.
    return math.floor(round(average * 5, 9) + 0.5) / 5


def cut(text: str, limit: int, encoding: str = "utf-16-le") -> str:
    """To at most `limit` code units. BigQuery does not say which it counts; UTF-16 is the stricter reading."""
    unit = len("a".encode(encoding))
    encoded = text.encode(encoding)
    if len(encoded) <= limit * unit:
        return text
    return encoded[: limit * unit - len(ELLIPSIS.encode(encoding))].decode(encoding, "ignore") + ELLIPSIS


def _whole_characters(text: str) -> str:
    """Half of an emoji, left by a tool that cut the text, cannot be sent to Google."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _within_limit(text: str) -> str:
    if len(text.encode()) > MAX_ASPECT_BYTES:
        raise Unfit(f"it is longer than the {MAX_ASPECT_BYTES:,} bytes that an aspect holds")
    return text


def _quoted(value: AttributeValue) -> str:
    return repr(cut(as_text(value), 60))


def _to_enum(name: str, field: Field) -> str:
    if name in field.enum_values:
        return name
    matches = [value for value in field.enum_values if value.casefold() == name.casefold()]
    if len(matches) != 1:
        raise Unfit(f"{_quoted(name)} is not one of {cut(', '.join(field.enum_values), 200)}")
    return matches[0]


def _to_double(value: AttributeValue) -> float:
    text = as_text(value).strip()
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise Unfit(f"{_quoted(value)} is not a number")
    return float(text)


def _to_int(value: AttributeValue) -> int:
    number = _to_double(value)
    if not number.is_integer() or abs(number) >= _LARGEST_EXACT_INT:
        raise Unfit(f"{_quoted(value)} is not a whole number of at most 15 digits")
    return int(number)


def _to_bool(value: AttributeValue) -> bool:
    text = as_text(value).strip().lower()
    if text not in ("true", "false"):
        raise Unfit(f"{_quoted(value)} is neither true nor false")
    return text == "true"


def _to_moment(value: AttributeValue) -> datetime:
    text = as_text(value).strip()
    try:
        if not re.match(r"\d{4}-\d\d-\d\d", text):
            raise ValueError(text)
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise Unfit(f"{_quoted(value)} is not a date such as 2026-03-01") from None


def _to_datetime(value: AttributeValue) -> str:
    return _to_moment(value).isoformat().replace("+00:00", "Z")


def _to_date(value: AttributeValue) -> date:
    return _to_moment(value).date()


_SCALARS: dict[str, Callable[[AttributeValue], Value]] = {
    "double": _to_double,
    "int": _to_int,
    "bool": _to_bool,
    "datetime": _to_datetime,
}
_ATTRIBUTES: dict[AttributeKind, Callable[[str], AttributeValue]] = {
    AttributeKind.RICH_TEXT: rich_text.to_rich,
    AttributeKind.MULTI_VALUE: str.strip,
    AttributeKind.NUMERIC: _to_double,
    AttributeKind.BOOLEAN: _to_bool,
    AttributeKind.DATE: _to_date,
}
