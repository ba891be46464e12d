"""Changes one part of a configuration document, and keeps the rest as it was written, comments too."""

import json
from collections.abc import Callable, Mapping, Sequence
from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.resolver import VersionedResolver
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from catalog_sync.ports.errors import Invalid, Unknown
from catalog_sync.rules.config import yaml_document
from catalog_sync_app.console.comments import following_comments_kept, remove

Edit = Callable[[Any], None]

_BEYOND_FORMS = "A form cannot make this change without touching more of the document. Edit the document as text."


def edited(text: str, change: Edit) -> str:
    def edit(root: Any) -> None:
        change(root)
        _spell_out_blanks(root)

    meant = _unshared(yaml_document.parse(text).data or {})
    edit(meant)
    try:
        result = _edited_json(text, edit) or _edited_yaml(text, edit)
        # Through an alias, one edit can reach two places.
        is_as_meant = _meaning(result) == _meaning(json.dumps(meant)) and _comments(text) <= _comments(result)
    except (YAMLError, yaml_document.Unreadable):
        is_as_meant = False
    if not is_as_meant:
        raise Invalid(_BEYOND_FORMS)
    return result


def set_scope(systems: Sequence[str], include: Sequence[str], exclude: Sequence[str]) -> Edit:
    def edit(root: Any) -> None:
        _set_list(root, "systems", systems)
        if include or exclude or root.get(_as_written(root, "scope")):
            scope = _section(root, "scope", CommentedMap())
            with following_comments_kept(root, _as_written(root, "scope")):
                _set_list(scope, "include", [DoubleQuotedScalarString(each) for each in include])
                _set_list(scope, "exclude", [DoubleQuotedScalarString(each) for each in exclude])

    return edit


def add_mapping(mapping: Mapping[str, object]) -> Edit:
    def edit(root: Any) -> None:
        mappings = _section(root, "mappings", CommentedSeq())
        added = CommentedMap(mapping)
        added.fa.set_flow_style()
        with following_comments_kept(root, _as_written(root, "mappings")):
            mappings.append(added)

    return edit


def change_mapping(index: int, mapping: Mapping[str, object]) -> Edit:
    def edit(root: Any) -> None:
        mappings = _mappings_up_to(root, index)
        with following_comments_kept(mappings, index):
            for key, value in mapping.items():
                mappings[index][_as_written(mappings[index], key)] = value
            for key in [key for key in mappings[index] if key.lower() not in mapping]:
                remove(mappings, index, key)

    return edit


def remove_mapping(index: int) -> Edit:
    def edit(root: Any) -> None:
        _mappings_up_to(root, index)
        remove(root, _as_written(root, "mappings"), index)

    return edit


def _spell_out_blanks(root: Any) -> None:
    """A stored document may have blanks that a save refuses. Each is written as what it has meant until now."""
    _fill_blank(root, "propagation", CommentedMap())
    _fill_blank(root, "scope", CommentedMap())
    if scope := root.get(_as_written(root, "scope")):
        _fill_blank(scope, "include", CommentedSeq())


def _fill_blank(parent: Any, name: str, empty: Any) -> None:
    key = _as_written(parent, name)
    if key in parent and parent[key] is None:
        empty.fa.set_flow_style()
        _section(parent, name, empty)


def _mappings_up_to(root: Any, index: int) -> Any:
    mappings = _section(root, "mappings", CommentedSeq())
    if index >= len(mappings):
        raise Unknown(f"There is no mapping {index + 1}.")
    return mappings


def _set_list(parent: Any, name: str, wanted: Sequence[str]) -> None:
    key = _as_written(parent, name)
    if not wanted and not parent.get(key):
        return
    items = _section(parent, name, CommentedSeq())
    with following_comments_kept(parent, key):
        items.extend([each for each in dict.fromkeys(wanted) if each not in items])
    for index in reversed(range(len(items))):
        if items[index] not in wanted:
            remove(parent, key, index)


def _section(parent: Any, name: str, empty: Any) -> Any:
    key = _as_written(parent, name)
    if not parent.get(key):
        with following_comments_kept(parent, key):
            parent[key] = empty
    return parent[key]


def _as_written(parent: Any, name: str) -> str:
    return next((key for key in parent if key.lower() == name), name)


def _edited_json(text: str, edit: Edit) -> str | None:
    try:
        root = json.loads(text, parse_int=str, parse_float=str) or {}
    except ValueError:
        return None
    edit(root)
    return json.dumps(root, indent=2, ensure_ascii=False) + "\n"


def _edited_yaml(text: str, edit: Edit) -> str:
    yaml = _yaml(text)
    out = StringIO()
    root = yaml.load(text)
    if root is None:
        # ruamel keeps nothing of a document that is only comments.
        root = CommentedMap()
        out.writelines(f"{line}\n" for line in text.splitlines() if line.lstrip().startswith("#"))
    edit(root)
    yaml.dump(root, out)
    return out.getvalue()


class _NumbersStayText(VersionedResolver):
    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        if str(tag).endswith((":int", ":float", ":timestamp", ":value")):
            return self.DEFAULT_SCALAR_TAG
        return tag


def _yaml(like: str) -> YAML:
    yaml = YAML()
    yaml.Resolver = _NumbersStayText
    yaml.preserve_quotes = True
    yaml.width = yaml_document.MAX_BYTES
    yaml.explicit_start = like.startswith("---")
    offset = 0 if "\n- " in like else 2
    yaml.indent(mapping=2, sequence=offset + 2, offset=offset)
    return yaml


def _unshared(data: Any) -> Any:
    return json.loads(json.dumps(data))


def _comments(text: str) -> set[str]:
    return {line for line in map(str.strip, text.splitlines()) if line.startswith("#")}


def _meaning(text: str) -> str:
    # ruamel writes True as true.
    return json.dumps(yaml_document.parse(text).data or {}, sort_keys=True).casefold()
