"""Keeps a YAML document's comments in their places while a form edits it.

ruamel ties a comment line to the value above it, though people write it about what is below. So an edit must move
those lines, or they would go with a removed item, or end up above an added one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruamel.yaml.comments import CommentedBase
from ruamel.yaml.error import CommentMark
from ruamel.yaml.tokens import CommentToken

Key = str | int


@contextmanager
def following_comments_kept(parent: Any, key: Key) -> Iterator[None]:
    """Keeps the comment lines that follow `parent[key]` after it while it changes."""
    lines = _take_lines(parent, key) if key in _keys(parent) else ""
    yield
    _give_lines(parent, key, lines)


def remove(parent: Any, key: Key, item: Key) -> None:
    """Removes `parent[key][item]`, with the comments beside it but no whole line of them."""
    items = parent[key]
    if not _is_block(items):
        del items[item]
        return
    lines = _take_all_lines(items, item)
    position = _keys(items).index(item)
    del items[item]
    if position:
        _give_lines(items, _keys(items)[position - 1], lines)
    else:
        _give_opening_lines(parent, key, lines)


def _give_opening_lines(parent: Any, key: Key, lines: str) -> None:
    items = parent[key]
    slots = parent.ca.items.pop(key, [None] * 4)
    beside, above = items.ca.comment or (None, None)
    text = (beside.value if beside else "\n") + _joined(above) + lines
    if not items:
        items.fa.set_flow_style()
        text += _joined(items.ca.end)
        items.ca.end = []
    token = None
    if text != "\n":
        token = CommentToken(text, CommentMark(beside.column if beside else 0))
    items.ca.comment = [None, None]
    comments = parent.ca.items
    if isinstance(parent, list):
        comments[key] = [token, slots[1]]
    else:
        comments[key] = [*slots[:2], token, None]


def _joined(tokens: list[CommentToken] | None) -> str:
    return "".join(" " * token.column + token.value for token in tokens or ())


def _take_all_lines(parent: Any, key: Key) -> str:
    """Takes out the comment lines above, inside and after `parent[key]`."""
    lines = _joined(parent.ca.items.get(key, [None, None])[1])
    value = parent[key]
    if _is_block(value):
        for inner in _keys(value):
            lines += _take_all_lines(value, inner)
    return lines + _take_lines(parent, key)


def _take_lines(parent: Any, key: Key) -> str:
    if not _is_block(parent):
        return ""
    slots, place = _last_slot(parent, key)
    if not (token := slots[place]):
        return ""
    beside, _, lines = str(token.value).partition("\n")
    token.value = f"{beside}\n"
    slots[place] = token if beside else None
    return lines


def _give_lines(parent: Any, key: Key, lines: str) -> None:
    if lines and _is_block(parent):
        slots, place = _last_slot(parent, key)
        slots[place] = slots[place] or CommentToken("\n", CommentMark(0))
        slots[place].value += lines


def _last_slot(parent: Any, key: Key) -> tuple[list[Any], int]:
    """Returns where ruamel keeps the comment that follows `parent[key]`."""
    while _is_block(parent[key]) and parent[key]:
        parent = parent[key]
        key = _keys(parent)[-1]
    slots = parent.ca.items.setdefault(key, [None] * 4)
    if isinstance(parent, list):
        return slots, 0
    return slots, 2


def _is_block(value: Any) -> bool:
    return isinstance(value, CommentedBase) and not value.fa.flow_style()


def _keys(items: Any) -> list[Key]:
    return list(range(len(items)) if isinstance(items, list) else items)
