"""A REST request's query, read strictly. As in Collibra, a parameter that nobody asks for is ignored."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from catalog_sandbox.collibra.estate import UUID_PATTERN
from catalog_sandbox.collibra.wire import Refused

T = TypeVar("T")
MAX_LIMIT = 1000


def invalid(message: str) -> Refused:
    return Refused(400, "invalidInput", message)


def uuid(text: object, name: str) -> str:
    if not isinstance(text, str) or not re.fullmatch(UUID_PATTERN, text):
        raise invalid(f"{name} must be a UUID.")
    return text.lower()


class Parameters:
    def __init__(self, query: Mapping[str, list[str]]) -> None:
        self._query = query

    def texts(self, name: str) -> list[str]:
        return self._query.get(name, [])

    def text(self, name: str) -> str | None:
        return next(iter(self.texts(name)), None)

    def uuids(self, *names: str) -> set[str]:
        found = set()
        for name in names:
            for text in self.texts(name):
                found.add(uuid(text, name))
        return found

    def uuid(self, name: str) -> str | None:
        text = self.text(name)
        return None if text is None else uuid(text, name)

    def number(self, name: str, default: int) -> int:
        text = self.text(name)
        if text is not None and not re.fullmatch(r"-?[0-9]{1,18}", text):
            raise invalid(f"{name} must be a whole number.")
        return default if text is None else int(text)

    def choice(self, name: str, default: str, *others: str) -> str:
        text = self.text(name) or default
        if text != default and text not in others:
            raise invalid(f"{name} must be one of {', '.join(filter(None, (default, *others)))}.")
        return text

    def flag(self, name: str, *, default: bool) -> bool:
        text = self.text(name)
        return default if text is None else text.lower() == "true"

    def refuse_unmodelled(self, *names: str) -> None:
        """Collibra would filter by these, so ignoring them would give a wrong answer."""
        for name in names:
            if name in self._query:
                raise Refused(400, "notModelled", f"The stand-in does not model the parameter {name}.")

    def match_mode(self) -> str:
        return self.choice("nameMatchMode", "ANYWHERE", "START", "END", "EXACT")

    def name_test(self) -> Callable[[str], bool]:
        mode = self.match_mode()
        wanted = self.text("name")
        if not wanted:
            return lambda _: True
        if mode == "EXACT":
            return lambda name: name == wanted
        folded = wanted.casefold()
        test = {"START": str.startswith, "END": str.endswith, "ANYWHERE": str.__contains__}[mode]
        return lambda name: test(name.casefold(), folded)

    def descending(self, default: str = "ASC") -> bool:
        return self.choice("sortOrder", default, "ASC", "DESC") == "DESC"

    def limit(self, default: int = MAX_LIMIT) -> int:
        limit = self.number("limit", 0)
        if not 0 <= limit <= MAX_LIMIT:
            raise invalid(f"limit must be between 0 and {MAX_LIMIT}.")
        return limit or default

    def offset(self) -> int:
        offset = self.number("offset", 0)
        if offset < 0:
            raise invalid("offset must not be negative.")
        return offset

    def page(self, found: Sequence[T], row: Callable[[T], Any], default_limit: int = MAX_LIMIT) -> dict[str, Any]:
        offset = self.offset()
        limit = self.limit(default_limit)
        count_limit = self.number("countLimit", -1)
        if count_limit < 0:
            total = len(found)
        elif count_limit == 0:
            total = -1
        else:
            total = min(len(found), count_limit)
        return {
            "total": total,
            "offset": offset,
            "limit": limit,
            "results": [*map(row, found[offset : offset + limit])],
        }
