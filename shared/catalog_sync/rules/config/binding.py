"""Looks a configuration's names up in what Collibra and the catalog have."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from catalog_sync.rules.config.resolved import DESCRIPTION_TARGET, Names, ResolvedConfig, Rule, Target, TypeTree
from catalog_sync.rules.config.schema import DESCRIPTION, Config, MappingNames, MappingSection
from catalog_sync.rules.model.collibra import DESCRIPTION_ATTRIBUTE, AssetType, AttributeKind, AttributeType, Named
from catalog_sync.rules.model.google import AspectType, Field
from catalog_sync.rules.model.mistakes import Mistake, suggestion

N = TypeVar("N", AssetType, AttributeType, Named)

_TEXT = frozenset({"description", "string", "richText", "enum"})
_NUMBERS = _TEXT | {"int", "double"}
_ANY = _NUMBERS | {"bool", "datetime"}
_FITS_BY_KIND = {
    AttributeKind.NUMERIC: _NUMBERS,
    AttributeKind.BOOLEAN: _TEXT | {"bool"},
    AttributeKind.DATE: _TEXT | {"datetime"},
}


def aspect_type_names(config: Config, faulty: Iterable[MappingNames] = ()) -> list[str]:
    targets = [*(each.to for each in config.mappings), *(each.to for each in faulty)]
    return list(dict.fromkeys(to.partition(">")[0] for to in targets if to and to != DESCRIPTION))


def bind(config: Config, version: int, names: Names) -> tuple[ResolvedConfig, list[Mistake]]:
    """A target with a faulty mapping gets no rule at all, or a less specific one would take over its values."""
    types = TypeTree(names.vocabulary)
    lookups = [_Lookup(index, mapping, names, types) for index, mapping in enumerate(config.mappings)]
    rules = [lookup.rule(mapping) for lookup, mapping in zip(lookups, config.mappings, strict=True)]
    mistakes = [*(mistake for lookup in lookups for mistake in lookup.mistakes), *_ties(lookups, config.mappings)]
    suspended = {_target_key(config.mappings[int(mistake.place[1])].to, names) for mistake in mistakes}
    sound = tuple(rule for rule in rules if rule and rule.target.key not in suspended)
    faults = tuple(f"{mistake.key}: {mistake.message}" for mistake in mistakes)
    return ResolvedConfig(config, version, names, types, sound, faults), mistakes


def unknown_names(faulty: Mapping[int, MappingNames], config: ResolvedConfig) -> Iterator[Mistake]:
    """So that one mistake in a mapping does not hide the next."""
    for index, mapping in faulty.items():
        yield from _Lookup(index, mapping, config.names, config.types).mistakes


class _Lookup:
    """What one mapping's names stand for. Each is None where it is not given, or is among the mistakes."""

    def __init__(self, index: int, mapping: MappingSection | MappingNames, names: Names, types: TypeTree) -> None:
        self._index = index
        self._names = names
        self.mistakes: list[Mistake] = []
        self.attribute = self._named("attribute", mapping.attribute, names.vocabulary.attribute_types)
        self.role = self._named("role", mapping.role, names.vocabulary.roles)
        self.asset_type = self._named("asset_type", mapping.asset_type, names.vocabulary.asset_types)
        if self.asset_type and types.synced.isdisjoint(types.under(self.asset_type.id)):
            self._wrong("asset_type", f"{self.asset_type.name!r} is not a kind of Schema, Table or Column.")
        self.target = self._target(mapping.to) if mapping.to else None

    def rule(self, mapping: MappingSection) -> Rule | None:
        attribute, target = self.attribute, self.target
        if mapping.source == "description":
            attribute = self._named("from", DESCRIPTION_ATTRIBUTE, self._names.vocabulary.attribute_types)
        if target and (misfit := _misfit(mapping, attribute, target.field)):
            self._wrong("to", misfit)
        if self.mistakes or not target:
            return None
        type_id = self.asset_type.id if self.asset_type else None
        all_owners, two_way = mapping.owners == "all", attribute is not None and not mapping.outbound_only
        return Rule(mapping.source, target, type_id, attribute, self.role, all_owners, mapping.inherited, two_way)

    def _wrong(self, key: str, message: str) -> None:
        self.mistakes.append(Mistake(("mappings", self._index, key), message))

    def _named(self, key: str, name: str | None, known: Sequence[N]) -> N | None:
        if name is None:
            return None
        kind, as_id = {"role": "role", "asset_type": "asset type"}.get(key, "attribute type"), name.lower()
        matches: list[N] = [each for each in known if name == each.name or as_id == each.id]
        if not matches:
            self._wrong(key, f"Collibra has no {kind} {name!r}." + suggestion(name, (each.name for each in known)))
        elif len(matches) > 1:
            ids = ", ".join(each.id for each in matches)
            self._wrong(key, f"Several {kind}s are named {name!r}. Give one of {ids}.")
        return matches[0] if len(matches) == 1 else None

    def _target(self, text: str) -> Target | None:
        if text == DESCRIPTION:
            return DESCRIPTION_TARGET
        type_name, _, field_path = text.partition(">")
        aspect_type = self._names.aspect_types.get(type_name)
        if aspect_type is None:
            self._wrong("to", self._names.unreadable[type_name])
        elif field_path not in aspect_type.fields:
            nearest = suggestion(field_path, mappable_fields(aspect_type))
            self._wrong("to", f"{type_name} has no field {field_path!r}.{nearest}")
        elif not _is_mappable(field := aspect_type.fields[field_path]):
            self._wrong("to", f"{field_path!r} holds records or a map. Name a single field, dotted inside a record.")
        else:
            return Target(_target_key(text, self._names), text, field, aspect_type)
        return None


def _target_key(text: str, names: Names) -> str:
    type_name, _, field_path = text.partition(">")
    return f"{names.aspect_types[type_name].key}>{field_path}" if type_name in names.aspect_types else text


def mappable_fields(aspect_type: AspectType) -> dict[str, Field]:
    return {path: each for path, each in aspect_type.fields.items() if _is_mappable(each)}


def _is_mappable(field: Field) -> bool:
    return (field.item or field).type in _ANY and field.type != "map"


def _misfit(mapping: MappingSection, attribute: AttributeType | None, target: Field) -> str | None:
    """Why the source could never fit. Text may hold a number or a date, so it is judged value by value."""
    if mapping.source in ("attribute", "description"):
        fits = _FITS_BY_KIND.get(attribute.kind, _ANY) if attribute else _ANY
    else:
        fits = _NUMBERS if mapping.source in ("articulation_score", "average_rating") else _TEXT
    if (wanted := (target.item or target).type) in fits:
        return None
    source = f"The {attribute.kind} attribute {attribute.name!r}" if attribute else repr(mapping.source)
    return f"{source} can never fit a field of type {wanted}. Choose a string field."


def _ties(lookups: Sequence[_Lookup], mappings: Sequence[MappingSection]) -> Iterator[Mistake]:
    seen = set()
    for index, (lookup, mapping) in enumerate(zip(lookups, mappings, strict=True)):
        if lookup.target:
            claim = lookup.target.key, lookup.asset_type.id if lookup.asset_type else mapping.asset_type
            if claim in seen:
                message = f"An earlier mapping writes to {mapping.to} for the same asset types. Keep one of them."
                yield Mistake(("mappings", index, "to"), message)
            seen.add(claim)
