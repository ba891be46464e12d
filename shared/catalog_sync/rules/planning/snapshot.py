"""Everything that is known about one table when its plan is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from catalog_sync.rules.assets.table_assets import TableAssets, column_key
from catalog_sync.rules.config.resolved import DESCRIPTION_TARGET, ResolvedConfig, Rule, Target
from catalog_sync.rules.config.schema import DESCRIPTION
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.authorship import Authorship
from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.model.google import AspectPlace, AspectType, Entry, Table
from catalog_sync.rules.model.table_state import TableState
from catalog_sync.rules.terms.glossary import Published
from catalog_sync.rules.values.conversions import comparable


@dataclass(frozen=True)
class Resolution:
    conflict_id: str
    keep: Literal["collibra", "google"]


@dataclass(frozen=True)
class SyncOptions:
    terms_only: bool = False
    retract: bool = False
    describe_datasets: bool = True
    resolution: Resolution | None = None


@dataclass(frozen=True)
class ObservedState:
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
class TableSnapshot:
    config: ResolvedConfig
    table_state: TableState
    assets: TableAssets
    options: SyncOptions = field(default_factory=SyncOptions)
    propagated: Sequence[HeldTerm] = ()
    published: Published = field(default_factory=Published)
    observed: ObservedState = field(default_factory=ObservedState)

    @property
    def table(self) -> str:
        return self.table_state.table

    def path_of(self, column: str) -> str:
        return paths.join(self.table, column)

    def rules_for(self, type_id: str) -> Sequence[Rule]:
        rules = self.config.rules_for(type_id)
        return [rule for rule in rules if rule.source == "terms"] if self.options.terms_only else rules

    @cached_property
    def knows_columns(self) -> bool:
        return bool(self.observed.table or (paths.is_entry(self.table) and self.observed.entry))

    @cached_property
    def columns(self) -> dict[str, str]:
        """Google's spelling of each column, by its name in lower case; and "" for the table itself."""
        if self.observed.table:
            names = list(self.observed.table.descriptions)
        elif self.knows_columns and self.observed.entry:
            names = list(self.observed.entry.columns)
        else:
            names = [link.column for link in self.table_state.links.values()]
        return {name.lower(): name for name in ["", *names]}

    @cached_property
    def kept_terms(self) -> dict[str, list[str]]:
        """By column key: the names of the terms of assets that are missing, or that the configuration has let go."""
        names: dict[str, list[str]] = {}
        for asset in self.assets.kept:
            names.setdefault(self.key_of(asset.column), []).extend(term.name for term in asset.terms)
        return names

    def key_of(self, collibra_column: str) -> str:
        return column_key(collibra_column, self.columns)

    def target(self, key: str) -> Target | None:
        """Also of a mapping that is gone. None unless we have seen the side that it is on."""
        if key == DESCRIPTION:
            return DESCRIPTION_TARGET if self.observed.table else None
        type_key, _, field_path = key.partition(">")
        aspect_type = self.observed.aspect_types.get(type_key)
        if not self.observed.entry or not aspect_type or field_path not in aspect_type.fields:
            return None
        label = self.table_state.labels.get(key, f"{aspect_type.name}>{field_path}")
        return self.config.targets.get(key) or Target(key, label, aspect_type.fields[field_path], aspect_type)

    def in_google(self, target: Target, column: str) -> Any:
        value: Any = None
        if target.aspect_type and self.observed.entry:
            type_key, _, field_path = target.key.partition(">")
            value = self.observed.entry.aspects.get(AspectPlace(type_key, column))
            for name in field_path.split("."):
                value = value.get(name) if isinstance(value, dict) else None
        elif self.observed.table:
            value = self.observed.table.descriptions.get(column)
        return comparable(value, target.field)
