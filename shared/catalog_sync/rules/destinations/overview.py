"""The text that the catalog shows first on an entry's page. It is the one built-in aspect field that can be mapped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from catalog_sync.rules.destinations.aspect_field import AspectField
from catalog_sync.rules.destinations.destination import Destination
from catalog_sync.rules.model.collibra import AttributeValue
from catalog_sync.rules.model.google import OVERVIEW, SYSTEM_TYPES, AspectType
from catalog_sync.rules.model.observed import ObservedState
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.values import markdown_safe


@dataclass(frozen=True)
class Overview(AspectField):
    """Its aspect's `contentType` is not ours to set, so the text must read alike as HTML and as Markdown."""

    form = OVERVIEW
    permissions = (*AspectField.permissions, "dataplex.entryGroups.useOverviewAspect")

    @classmethod
    def recognizes(cls, text: str) -> bool:
        return text in (OVERVIEW, OVERVIEW.replace(SYSTEM_TYPES.id, SYSTEM_TYPES.number))

    @classmethod
    def bind(cls, text: str, aspect_types: Mapping[str, AspectType]) -> Destination:
        bound = super().bind(text, aspect_types)
        # It is rendered, whether or not its template calls it rich text.
        return replace(bound, field=replace(bound.field, type="richText"))

    @classmethod
    def keys_to_explain(cls, observed: ObservedState) -> Iterator[str]:
        """`AspectField` lists the fields of every aspect type."""
        return iter(())

    def convert(self, values: Sequence[AttributeValue], is_rich: bool, column: str) -> tuple[Any, Problem | None]:
        html, problem = super().convert(values, is_rich, column)
        if html is None:
            return None, problem
        return markdown_safe.as_html_block(html), problem
