"""The activities that edits leave behind."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from catalog_sandbox.collibra.model import Attribute, Named, Node

TYPE_CODES = {
    "Asset": "TE",
    "Domain": "VC",
    "Community": "CO",
    "Attribute": "AT",
    "Relation": "RE",
    "Responsibility": "ME",
    "Role": "RO",
    "Status": "ST",
    "User": "UR",
    "UserGroup": "GR",
    "AssetType": "CT",
}
"""Collibra publishes no list of these, so a client must not depend on them."""


@dataclass(slots=True, frozen=True)
class Activity:
    id: str
    timestamp: int
    user: Named
    call_id: str
    type: str
    category: str
    resource_kind: str
    description: dict[str, Any]
    contexts: tuple[Node, ...]
    """The assets, domains or communities in whose history it shows."""
    call_count: int = 1


def mention(node: Node) -> dict[str, str]:
    name = node.type.name if isinstance(node, Attribute) else getattr(node, "name", "")
    return {"id": node.id, "type": TYPE_CODES[type(node).__name__], "name": name}


class History:
    def __init__(self) -> None:
        self._activities: list[Activity] = []
        self._window: tuple[tuple[float, float], list[Activity]] | None = None

    def add(self, activity: Activity) -> None:
        if self._activities and activity.timestamp < self._activities[-1].timestamp:
            self._activities.insert(bisect_right(self._activities, activity.timestamp, key=_time), activity)
        else:
            self._activities.append(activity)
        self._window = None

    def view_rights_changed(self) -> None:
        self._window = None

    def between(self, start: float, end: float) -> list[Activity]:
        """Newest first. Whether Collibra includes the bounds is not documented, so both are left out."""
        if self._window is None or self._window[0] != (start, end):
            first = bisect_right(self._activities, start, key=_time)
            found = self._activities[first : bisect_left(self._activities, end, key=_time)]
            self._window = (start, end), [each for each in reversed(found) if all(map(_visible, each.contexts))]
        return self._window[1]


_time = attrgetter("timestamp")
_visible = attrgetter("visible")
