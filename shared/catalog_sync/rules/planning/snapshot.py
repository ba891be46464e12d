"""Everything that is known about one table when its plan is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from catalog_sync.rules.assets.table_assets import Feed, column_key
from catalog_sync.rules.config.resolved import DESCRIPTION_TARGET, Rule, Rulebook, Target
from catalog_sync.rules.config.schema import DESCRIPTION
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.authorship import Authorship
from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.model.google import AspectPlace, AspectType, Entry, Table
from catalog_sync.rules.model.table_state import Record
from catalog_sync.rules.terms.glossary import Published
from catalog_sync.rules.values.conversions import comparable


@dataclass(frozen=True)
class Resolution:
    conflict_id: str
    keep: Literal["collibra", "google"]


@dataclass(frozen=True)
class Aim:
    terms_only: bool = False
    retract: bool = False
    describe_datasets: bool = True
    resolution: Resolution | None = None


@dataclass(frozen=True)
class Sight:
    """What we saw in Google. A side that is None was not read, or could not be: it is never taken for blank."""

    location: str = ""
    entry_name: str = ""
    table: Table | None = None
    entry: Entry | None = None
    aspect_types: Mapping[str, AspectType] = field(default_factory=dict)
    """Those that the entry was read for, by key."""
    links_known: bool = False
    """Whether the record's term links may be relied on."""
    authorship: Authorship | None = None
    """None for a table that is not synced both ways."""


@dataclass(frozen=True)
class Case:
    book: Rulebook
    record: Record
    feed: Feed
    aim: Aim = field(default_factory=Aim)
    propagated: Sequence[HeldTerm] = ()
    published: Published = field(default_factory=Published)
    sight: Sight = field(default_factory=Sight)

    @property
    def table(self) -> str:
        return self.record.table

    def path_of(self, column: str) -> str:
        return paths.join(self.table, column)

    def rules_for(self, type_id: str) -> Sequence[Rule]:
        rules = self.book.rules_for(type_id)
        return [rule for rule in rules if rule.source == "terms"] if self.aim.terms_only else rules

    @cached_property
    def knows_columns(self) -> bool:
        return bool(self.sight.table or (paths.is_entry(self.table) and self.sight.entry))

    @cached_property
    def columns(self) -> dict[str, str]:
        """Google's spelling of each column, by its name in lower case; and "" for the table itself."""
        if self.sight.table:
            names = list(self.sight.table.descriptions)
        elif self.knows_columns and self.sight.entry:
            names = list(self.sight.entry.columns)
        else:
            names = [link.column for link in self.record.links.values()]
        return {name.lower(): name for name in ["", *names]}

    def key_of(self, collibra_column: str) -> str:
        return column_key(collibra_column, self.columns)

    def target(self, key: str) -> Target | None:
        """Also of a mapping that is gone. None unless we have seen the side that it is on."""
        if key == DESCRIPTION:
            return DESCRIPTION_TARGET if self.sight.table else None
        type_key, _, field_path = key.partition(">")
        aspect_type = self.sight.aspect_types.get(type_key)
        if not self.sight.entry or not aspect_type or field_path not in aspect_type.fields:
            return None
        label = self.record.labels.get(key, f"{aspect_type.name}>{field_path}")
        return self.book.targets.get(key) or Target(key, label, aspect_type.fields[field_path], aspect_type)

    def in_google(self, target: Target, column: str) -> Any:
        value: Any = None
        if target.aspect_type and self.sight.entry:
            type_key, _, field_path = target.key.partition(">")
            value = self.sight.entry.aspects.get(AspectPlace(type_key, column))
            for name in field_path.split("."):
                value = value.get(name) if isinstance(value, dict) else None
        elif self.sight.table:
            value = self.sight.table.descriptions.get(column)
        return comparable(value, target.field)
