"""BigQuery's rules for the labels of a dataset or table."""

import unicodedata
from typing import Any

from catalog_sandbox.gcp.model import Json

_MAX_LABELS = 64
_MAX_CHARACTERS = 63
# BigQuery's pages count only characters, but other Google services with the same labels also ask for under 128 bytes.
_MAX_BYTES = 127
_LETTERS = ("Ll", "Lo")
_DIGITS = ("Nd", "Nl", "No")


def patch_fault(held: Json, patch: Any) -> str | None:
    """Says why BigQuery would refuse this merge patch of a resource's labels, if it would."""
    if patch is None:
        return None
    if not isinstance(patch, dict):
        return "Labels must be a map of keys to values."
    remaining = set(held)
    for key, value in patch.items():
        if not _is_valid(key) or not key or unicodedata.category(key[0]) not in _LETTERS:
            return f'Label key "{key}" has invalid characters.'
        if value is None:
            remaining.discard(key)
        elif _is_valid(value):
            remaining.add(key)
        else:
            return f'Label value "{value}" has invalid characters.'
    if len(remaining) > _MAX_LABELS:
        return f"Too many labels: a resource can have at most {_MAX_LABELS}."
    return None


def _is_valid(text: Any) -> bool:
    if not isinstance(text, str):
        return False
    for character in text:
        if character not in "_-" and unicodedata.category(character) not in _LETTERS + _DIGITS:
            return False
    return len(text) <= _MAX_CHARACTERS and len(text.encode()) <= _MAX_BYTES
