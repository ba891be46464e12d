"""One label of a BigQuery dataset, table or view. It only flows out, because its conversion loses too much."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from catalog_sync.rules.destinations.bigquery import BigQueryDestination
from catalog_sync.rules.model.collibra import AttributeValue
from catalog_sync.rules.model.google import Table, TablePatch
from catalog_sync.rules.model.observed import ObservedState
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import Step
from catalog_sync.rules.values import conversions

LABEL_PREFIX = "bigquery.label>"
MAX_LABELS = 64
MAX_CHARACTERS = 63
# BigQuery's pages count only characters, but other Google services with the same labels also ask for under 128 bytes.
# One label that is too long would cost the table its whole patch, so we keep to both limits.
MAX_BYTES = 127


class Label(BigQueryDestination):
    form = f"{LABEL_PREFIX}KEY"
    plural = "labels"
    applies_to_columns = False
    is_removable = True
    can_write_back = False

    @classmethod
    def recognizes(cls, text: str) -> bool:
        keyword, _, _ = text.partition(">")
        return f"{keyword.lower()}>" == LABEL_PREFIX

    @classmethod
    def normalize(cls, text: str) -> str:
        key = _label_key(text)
        if fault := _key_fault(key):
            raise ValueError(f"{key!r} cannot be a label's key: {fault}.")
        return LABEL_PREFIX + key

    def read(self, observed: ObservedState, column: str) -> Any:
        """An empty value is returned as it is, since a retraction must put that label back."""
        assert observed.table is not None
        return observed.table.resource.get("labels", {}).get(_label_key(self.key))

    def convert(self, values: Sequence[AttributeValue], is_rich: bool, column: str) -> tuple[Any, Problem | None]:
        texts = []
        for value in values:
            if text := conversions.to_google([value], self.field, rich=is_rich):
                texts.append(str(text))
        if not texts:
            return None, None
        # An accent that is a character of its own is not allowed, so it is joined to its letter first.
        joined = unicodedata.normalize("NFC", "_".join(texts).lower())
        return _cut(_with_allowed_characters(joined)), None

    @classmethod
    def accepted_steps(cls, table: Table, steps: list[Step]) -> tuple[list[Step], Problem | None]:
        removals = sum(step.new is None for step in steps)
        free_places = MAX_LABELS - len(table.resource.get("labels", {})) + removals
        accepted = []
        left_out = []
        for step in steps:
            if step.old is not None:
                accepted.append(step)
            elif free_places > 0:
                accepted.append(step)
                free_places -= 1
            else:
                left_out.append(_label_key(step.key))
        if not left_out:
            return accepted, None
        message = f"BigQuery allows {MAX_LABELS} labels, so there is no room for {', '.join(left_out)}."
        return accepted, Problem("label_limit", "", message, cause=message)

    @classmethod
    def add_to_patch(cls, patch: TablePatch, step: Step) -> None:
        patch.properties.setdefault("labels", {})[_label_key(step.key)] = step.new


def _label_key(text: str) -> str:
    return text.partition(">")[2]


def _key_fault(key: str) -> str | None:
    if not key:
        return f"it is empty. Write {Label.form}, such as {LABEL_PREFIX}status"
    if not all(_is_allowed(character) for character in key):
        return "it may hold only lower-case letters, digits, '_' and '-'"
    if not _is_letter(key[0]):
        return "it must start with a letter"
    if _cut(key) != key:
        return f"it is over {MAX_CHARACTERS} characters or {MAX_BYTES} bytes long"
    return None


def _is_letter(character: str) -> bool:
    """Google allows lower-case letters, and those of scripts that have no capitals."""
    return unicodedata.category(character) in ("Ll", "Lo")


def _is_allowed(character: str) -> bool:
    return character in "_-" or _is_letter(character) or unicodedata.category(character).startswith("N")


def _with_allowed_characters(text: str) -> str:
    """Replaces each run of other characters with one underscore."""
    parts: list[str] = []
    for is_allowed, run in groupby(text, _is_allowed):
        if is_allowed:
            parts.extend(run)
        else:
            parts.append("_")
        if len(parts) >= MAX_CHARACTERS:
            break
    return "".join(parts)


def _cut(text: str) -> str:
    return text[:MAX_CHARACTERS].encode()[:MAX_BYTES].decode(errors="ignore")
