"""Keeps what has happened to one value over time, so that a program's text can be told from a person's.

A tool such as dbt writes the same descriptions every night. Taken for edits, they would replace what stewards wrote.
Texts are remembered as short digests. `write_back.py` decides what follows from them.
"""

from dataclasses import dataclass, replace
from typing import Any, Literal

from catalog_sync.rules.model.digest import digest

MAX_RECENT_TEXTS = 10

Sign = Literal["service_account", "rebuild", "new_column", "came_back"]
"""Why a text may be a program's."""


def without_spacing(value: Any) -> Any:
    """Returns the value with each run of whitespace as one space."""
    if isinstance(value, str):
        return " ".join(value.split())
    if isinstance(value, list):
        return [without_spacing(item) for item in value]
    return value


def fingerprint(*values: Any) -> str:
    return digest(*map(without_spacing, values))[:12]


@dataclass(frozen=True, slots=True)
class History:
    replaced: tuple[str, ...] = ()
    """The first text that we replaced, on either side, and the last ten."""
    overruled: tuple[str, ...] = ()
    """Google's texts against which a steward has kept Collibra's."""
    approved: str = ""
    """The write-back that a steward has asked for, which may have to wait."""
    pending: str = ""
    """Google's text, while the sides have not agreed on it."""
    pending_sign: Sign | None = None
    """What spoke for a program when that text was first seen."""
    pending_by_person: bool = False
    """Whether an audit entry named a person then."""
    from_program: tuple[str, ...] = ()
    """Collibra's text, if it is our write-back of a program's; and the one that is about to be."""
    from_either: tuple[str, ...] = ()
    """The same for a text that had a program's signs although a person was at work on the table."""

    def has_replaced(self, text: str) -> bool:
        return fingerprint(text) in self.replaced

    def with_replaced(self, text: str) -> "History":
        latest = fingerprint(text)
        if not self.replaced or self.replaced[0] == latest:
            return replace(self, replaced=self.replaced or (latest,))
        first, *recent = [each for each in self.replaced if each != latest]
        recent.append(latest)
        return replace(self, replaced=(first, *recent[-MAX_RECENT_TEXTS:]))

    def is_overruled(self, text: str, collibra_is_blank: bool) -> bool:
        return fingerprint(text, collibra_is_blank) in self.overruled

    def with_overruled(self, text: str, collibra_is_blank: bool) -> "History":
        """Adds a text that a steward has rejected. It may still fill a later blank, unless the steward kept a blank."""
        verdicts = {fingerprint(text, False), fingerprint(text, collibra_is_blank)}
        return replace(self, overruled=tuple(sorted(verdicts.union(self.overruled))))

    def with_pending(self, text: str, sign: Sign | None, by_person: bool) -> "History":
        """Stores Google's text with the signs of its author.

        A text keeps the first signs that were seen. If there were none, its audit entry may just have been late.
        """
        is_known = self.pending_sign is not None or self.pending_by_person
        if fingerprint(text) == self.pending and is_known:
            return self
        return replace(self, pending=fingerprint(text), pending_sign=sign, pending_by_person=by_person)

    def without_pending(self) -> "History":
        if not self.pending:
            return self
        return replace(self, pending="", pending_sign=None, pending_by_person=False)


NO_HISTORY = History()
