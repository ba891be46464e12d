"""Matches paths against the patterns of a configuration, which decide where we may write."""

import fnmatch
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, cached_property

from catalog_sync.rules.model import paths
from catalog_sync.rules.model.refs import TableRef

MAX_LEVELS = 3
_MAX_BEGINNINGS = 20
_UNLIKE_DATES = ("20100101", "20991228")
_ANY_DIGIT = "\0"

IgnoresCase = Callable[[str], bool]
"""Says whether a path is in a case-insensitive dataset. It is asked only where the answer changes the result."""


def _literal_parts(pattern: str) -> list[str]:
    return re.split(r"[*?]", pattern)


class Patterns:
    """A list of patterns. Each covers what it names and everything beneath."""

    def __init__(self, patterns: Sequence[str], ignores_case: IgnoresCase | None = None) -> None:
        self.texts = tuple(patterns)
        self._ignores_case = ignores_case
        by_depth: dict[int, list[int]] = {}
        for index, pattern in enumerate(patterns):
            by_depth.setdefault(pattern.count(paths.SEPARATOR) + 1, []).append(index)
        self._by_depth = [(depth, indexes, self._any_of(indexes)) for depth, indexes in by_depth.items()]

    def _any_of(self, indexes: list[int]) -> re.Pattern[str]:
        # The empty group after each pattern tells which one matched.
        alternatives = []
        for index in indexes:
            with_literal_brackets = self.texts[index].replace("[", "[[]")
            alternatives.append(fnmatch.translate(with_literal_brackets) + "()")
        return re.compile("|".join(alternatives))

    def first_index(self, path: str) -> int | None:
        """Returns the index of the first pattern that covers the path. To cover a group, it must cover any date."""
        as_spelled = self._first_as_spelled(path)
        if self._ignores_case and self.texts:
            in_any_case = self._in_lower_case.first_index(path.lower())
            if in_any_case != as_spelled and self._ignores_case(path):
                return in_any_case
        return as_spelled

    @cached_property
    def _in_lower_case(self) -> "Patterns":
        return Patterns([text.lower() for text in self.texts])

    def _first_as_spelled(self, path: str) -> int | None:
        if group := _as_group(path):
            early, late = (self._first_as_spelled(group.prefix + date) for date in _UNLIKE_DATES)
            return None if early is None or late is None else max(early, late)
        # Cut to the pattern's depth, both hold as many separators, so no wildcard can swallow one.
        names = paths.levels(path)
        covering = []
        for depth, indexes, regex in self._by_depth:
            if depth > len(names):
                continue
            match = regex.match(paths.SEPARATOR.join(names[:depth]))
            if match and match.lastindex:
                covering.append(indexes[match.lastindex - 1])
        return min(covering, default=None)

    def cover(self, path: str) -> bool:
        return self.first_index(path) is not None

    def first_covering(self, path: str) -> str | None:
        index = self.first_index(path)
        if index is None:
            return None
        return self.texts[index]

    def first_covering_a_shard(self, path: str) -> str | None:
        """For a group, returns the first pattern that covers it on some date."""
        group = _as_group(path)
        if group is None:
            return None
        any_shard = paths.levels(group.prefix + 8 * _ANY_DIGIT)
        for pattern in self.texts:
            if all(map(_can_match, paths.levels(pattern), any_shard)):
                return pattern
        return None


def _as_group(path: str) -> TableRef | None:
    if path.endswith("*") and (table := TableRef.parse(path)).is_group:
        return table
    return None


def _can_match(pattern: str, name: str) -> bool:
    """Matches one level of a path, in which some digits are left open."""
    reached = {0}
    for letter in pattern:
        if letter == "*" and reached:
            reached = set(range(min(reached), len(name) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(name) and _fits(letter, name[at])}
    return len(name) in reached


def _fits(wanted: str, letter: str) -> bool:
    return wanted in ("?", letter) or (letter == _ANY_DIGIT and wanted.isdigit())


def unmatched(patterns: Sequence[str], known: Collection[str]) -> list[str]:
    """Returns the patterns that cover no known path. Each is tried only on the paths that hold its rarest part."""
    occurrences = cache("\n".join(known).count)

    def covers_any(pattern: str) -> bool:
        rarest = min(filter(None, _literal_parts(pattern)), key=occurrences, default="")
        compiled = Patterns([pattern])
        return any(compiled.cover(path) for path in known if rarest in path)

    return [pattern for pattern in dict.fromkeys(patterns) if not covers_any(pattern)]


def beginnings(patterns: Sequence[str]) -> set[str]:
    """Returns a few texts, as long as can be, such that every path that a pattern covers starts with one."""
    literal = [paths.levels(_literal_parts(pattern)[0]) for pattern in patterns]
    for depth in range(MAX_LEVELS, 0, -1):
        cut = {paths.SEPARATOR.join(names[:depth]) for names in literal}
        if len(cut) <= _MAX_BEGINNINGS:
            return cut
    return {""}


class Scope:
    def __init__(self, include: Sequence[str], exclude: Sequence[str], ignores_case: IgnoresCase | None = None) -> None:
        self._include = Patterns(include)
        self._exclude = Patterns(exclude, ignores_case)

    def __contains__(self, path: str) -> bool:
        return not self._exclude.cover(path) and (not self._include.texts or self._including(path) is not None)

    def _including(self, path: str) -> str | None:
        """A group is included with any of its shards, since it is the only place for their aspects and terms."""
        return self._include.first_covering(path) or self._include.first_covering_a_shard(path)

    def reason(self, path: str) -> str:
        if pattern := self._exclude.first_covering(path):
            return f"Excluded by {pattern!r}."
        if not self._include.texts:
            return "There is no include list, and no exclude pattern covers it."
        if pattern := self._including(path):
            return f"Included by {pattern!r}."
        return "No include pattern covers it."

    def beginnings(self) -> set[str]:
        """Returns texts that narrow a listing: every path in scope starts with one of them."""
        return beginnings(self._include.texts) or {""}
