"""Mistakes in what a user wrote, each with its place."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Mistake:
    place: Place
    message: str
    line: int | None = None

    @property
    def key(self) -> str:
        """`mappings[2].to`"""
        return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.place).removeprefix(".")

    @property
    def at(self) -> str:
        return ", ".join(filter(None, [f"line {self.line}" if self.line else "", self.key])) or "document"


def suggestion(wrong: str, right: Iterable[str]) -> str:
    """A sentence that offers the nearest right name, with a space before it; empty if none is near."""
    by_folded = {name.casefold(): name for name in right}
    nearest = get_close_matches(wrong[:100].casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
