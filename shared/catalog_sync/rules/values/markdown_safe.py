"""Respells HTML so that a browser shows the same, and a Markdown renderer finds nothing of its own in it."""

import re

_STARTS_A_BLOCK = re.compile(r"<(p|div|h[1-6]|ul|ol|table|blockquote)[ >]")
# An underscore inside a word, as in a column's name, is no markup.
_TAG_OR_MARKUP = re.compile(r"(?P<tag><[a-zA-Z/][^<>]*>)|[\n\\`*~\[\]]|(?<![^\W_])_|_(?![^\W_])")


def as_html_block(html: str) -> str:
    """Markdown passes on a block of HTML as it is until the first blank line, so the result is one line."""
    html = html.replace("\r\n", "\n").replace("\r", "\n")
    html = _TAG_OR_MARKUP.sub(_respelled, html)
    if _STARTS_A_BLOCK.match(html):
        return html
    return f"<div>{html}</div>"


def _respelled(found: re.Match[str]) -> str:
    if found["tag"]:
        return found["tag"].replace("\n", " ")
    return f"&#{ord(found[0])};"
