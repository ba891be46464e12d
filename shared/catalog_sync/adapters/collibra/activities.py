"""Reads Collibra's history as hints. Its descriptions are barely documented, so any ID that may matter is kept."""

import json
import math
import re
from collections.abc import Iterator

from catalog_sync.adapters.collibra.rest import offset_pages
from catalog_sync.adapters.collibra.session import Json, Session
from catalog_sync.rules.model.collibra import Activity

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_BUILT_IN = "00000000-0000-0000-"
_ASSETS = ("Asset", "TE")
_CONTAINERS = ("Domain", "Community", "VC", "CO")
_NEVER_ASSETS = ("User", "UserGroup", "Role", "Status")
_KEYS_OF_OTHER_THINGS = ("role", "coRole", "people", "kind")


def read_activities(session: Session, start: float, end: float) -> Iterator[list[Activity]]:
    first = math.floor(start * 1000)
    last = math.ceil(end * 1000)
    # A millisecond more on each side, since Collibra does not say whether it includes the ends.
    window = {"startDate": max(first - 1, 0), "endDate": last + 1}
    for page in offset_pages(session, "/activities", window):
        activities = [_activity(row) for row in page if first <= row["timestamp"] <= last]
        if activities:
            yield activities


def _activity(row: Json) -> Activity:
    text = row.get("description") or ""
    try:
        description = json.loads(text)
    except (ValueError, RecursionError):
        description = text
    return Activity(
        row["id"],
        row["timestamp"] / 1000,
        frozenset(each for each in _mentioned(description) if not each.startswith(_BUILT_IN)),
        frozenset(_owners_changed_on(description)),
    )


def _mentioned(description: object) -> Iterator[str]:
    """Without recursion, since an attribute's text may be JSON of any depth."""
    parts = [description]
    while parts:
        match part := parts.pop():
            case str():
                yield from _UUID.findall(part.lower())
            case {"type": str(kind)} if kind in _NEVER_ASSETS or kind.endswith("Type"):
                pass
            case list():
                parts += part
            case dict():
                skipped: tuple[str, ...] = _KEYS_OF_OTHER_THINGS
                if part.get("field") in ("status", "type"):
                    skipped += ("old", "new")
                parts += [value for key, value in part.items() if key not in skipped]


def _owners_changed_on(description: object) -> list[str]:
    match description:
        case {"role": _, "resource": resource} | {"role": _, "people": _, "affected": resource}:
            return _unless_asset(resource)
        case {"field": "community" | "parent", "affected": moved}:
            return _unless_asset(moved)
        case {"affected": {"type": kind} as moved, "new": {"type": to}} if kind in _CONTAINERS and to in _CONTAINERS:
            return _unless_asset(moved)
    return []


def _unless_asset(reference: object) -> list[str]:
    match reference:
        case {"type": kind} if kind in _ASSETS:
            return []
        case {"id": str(text)} | str(text):
            return _UUID.findall(text.lower())
    return []
