"""All output goes through here, so that what users wrote stays text. Answers go to stdout, all else to stderr."""

import json
import os
import re
import sys
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.console import Console

Part = str | tuple[str, str]
"""Text, or text and its Rich style. It is never parsed as markup."""

# Controls (C0, DEL, C1), marks that reorder or hide text, line separators, and halves of surrogate pairs.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def say(*parts: Part) -> None:
    _write(sys.stdout, parts)


def note(*parts: Part, end: str = "\n") -> None:
    sys.stdout.flush()
    _write(sys.stderr, parts, end)
    sys.stderr.flush()


def say_json(document: object) -> None:
    # One line is several times faster to make. Either way it is ASCII, with every control escaped.
    print(json.dumps(document, indent=2 if sys.stdout.isatty() else None))


def say_columns(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Unlike a Rich table it never wraps or cuts a path, and it is quick with thousands of rows."""
    shown = []
    for row in rows:
        shown.append([safe(cell) for cell in row])
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    for row in shown:
        say(indent, "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def quoted(value: object) -> str:
    if value is None:
        return "none"
    return json.dumps(value, ensure_ascii=False)


def counted(number: int, thing: str, things: str = "") -> str:
    if number == 1:
        return f"1 {thing}"
    plural = things or f"{thing}s"
    return f"{number:,} {plural}"


def when(timestamp: str | None) -> str:
    """The API's times are in UTC."""
    if not timestamp:
        return "never"
    return f"{timestamp[:10]} {timestamp[11:19]} UTC"


@cache
def console_on(stream: TextIO) -> "Console":
    from rich.console import Console

    return Console(file=stream, markup=False, emoji=False, highlight=False, soft_wrap=True)


def _write(stream: TextIO, parts: Sequence[Part], end: str = "\n") -> None:
    styled = []
    for part in parts:
        if isinstance(part, str):
            styled.append((safe(part), ""))
        else:
            text, style = part
            styled.append((safe(text), style))
    if stream.isatty() or os.environ.get("FORCE_COLOR"):
        from rich.text import Text

        console_on(stream).print(Text.assemble(*styled), end=end)
    else:
        stream.write("".join(text for text, _ in styled) + end)
