"""Google's side of the estate as it is now."""

from typing import Any

from catalog_sandbox.gcp.model import TABLE_TYPES, Json, Link, Node, Resource
from catalog_sandbox.gcp.world import World


def resource(world: World, held: Resource, keep_empty: bool) -> Json:
    def annotated(keys: Json, column: str) -> Json:
        aspects = {str(key): world.aspect_data(key, aspect) for key, aspect in held.aspects.get(column, {}).items()}
        terms = sorted(link.term.full_name for link in held.links.get(column, ()))
        shown: Json = _copied(keys | {"aspects": aspects, "terms": terms}, keep_empty)
        return shown

    own = {"kind": held.kind} if held.kind in TABLE_TYPES else {}
    if held.kind == "dataset":
        own = {"location": held.location}
    shown = annotated(own | held.properties, "")
    if "labels" in held.properties:
        # A label with an empty value is still a label.
        shown["labels"] = dict(held.properties["labels"])
    if held.columns:
        shown["columns"] = {name: annotated(keys, name) for name, keys in held.columns.items()}
    return shown


def _copied(value: Any, keep_empty: bool) -> Any:
    if isinstance(value, list):
        return [_copied(item, keep_empty) for item in value]
    if not isinstance(value, dict):
        return value
    copies = ((key, _copied(item, keep_empty)) for key, item in value.items())
    return {key: item for key, item in copies if keep_empty or item not in ("", [], {})}


def node(held: Node) -> Json:
    return {
        "id": held.id,
        "name": held.full_name,
        "display_name": held.display_name,
        "description": held.description,
        "parent": held.parent.id if held.parent else None,
        "labels": dict(held.labels),
    }


def link(held: Link) -> Json:
    return {
        "id": held.id,
        "path": held.resource.path,
        "column": held.column,
        "term": held.term.full_name,
        "term_id": held.term.id,
    }
