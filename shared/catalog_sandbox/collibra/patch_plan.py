"""Works out and checks all that a merge patch asks for, before anything is changed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from json_merge_patch import merge

from catalog_sandbox.collibra import estate
from catalog_sandbox.collibra import operating_model as built_in
from catalog_sandbox.collibra.estate import (
    AssetSpec,
    CommunitySpec,
    DataAttributeSpec,
    DomainSpec,
    Json,
    OwnerSpec,
    TermSpec,
    mistake,
)
from catalog_sandbox.collibra.model import Asset
from catalog_sandbox.collibra.world import World

T = TypeVar("T")
SECTIONS = ("attribute_types", "asset_types", "communities", "domains", "terms", "data_attributes", "assets")


@dataclass(frozen=True)
class Plan:
    """The whole new form of each entry that the patch touches."""

    attribute_kinds: Mapping[str, str]
    type_parents: dict[str, str]
    communities: dict[str, CommunitySpec]
    domains: dict[str, DomainSpec]
    terms: dict[str, TermSpec]
    data_attributes: dict[str, DataAttributeSpec]
    assets: dict[str, AssetSpec]
    """Each one's attributes are lists of stored values."""
    removed: dict[str, list[str]]
    """Keys by section."""


def plan(world: World, patch: object) -> Plan:
    changes = _sections(world, patch)
    declared = merge(dict(world.declared_attributes), changes["attribute_types"])
    kinds = estate.checked(estate.ATTRIBUTE_KINDS, "attribute_types", declared)
    for name in kinds.keys() & built_in.ATTRIBUTE_TYPES.keys():
        if not kinds[name].endswith("_text"):
            raise mistake("this built-in attribute holds text", "attribute_types", name)
    parents = _type_parents(merge(dict(world.declared_types), changes["asset_types"]))
    changes["assets"] = {key: {} for key in _assets_of_changed_types(world, kinds, parents)} | changes["assets"]
    term_names = _new_names(world.terms, changes["terms"])
    new_names = dict.fromkeys(("inherits", "terms", "categories"), term_names)
    new_names["data_attributes"] = _new_names(world.data_attributes, changes["data_attributes"])
    communities = _merged(changes["communities"], world.communities, estate.export_community)
    domains = _merged(changes["domains"], world.domains, estate.export_domain)
    terms = _merged(changes["terms"], world.terms, lambda term: _follow(estate.export_term(term), new_names))
    data_attributes = _merged(
        changes["data_attributes"],
        world.data_attributes,
        lambda each: _follow(estate.export_data_attribute(each), new_names),
    )
    assets = _merged(changes["assets"], world.assets, lambda each: _follow(estate.export_asset(each), new_names))
    removed = {}
    for section in SECTIONS:
        removed[section] = [key for key, change in changes[section].items() if change is None]
    planned = Plan(
        kinds,
        parents,
        estate.checked(estate.COMMUNITIES, "communities", communities),
        estate.checked(estate.DOMAINS, "domains", domains),
        estate.checked(estate.TERMS, "terms", terms),
        estate.checked(estate.DATA_ATTRIBUTES, "data_attributes", data_attributes),
        estate.checked(estate.ASSETS, "assets", assets),
        removed,
    )
    _check_organizations(world, planned)
    _check_terms(world, planned)
    _check_assignments(world, planned)
    _check_assets(planned)
    _check_ids(world, planned)
    return planned


def _sections(world: World, patch: object) -> dict[str, Json]:
    patch = dict.fromkeys(SECTIONS) if patch is None else patch
    if not isinstance(patch, dict):
        raise mistake("must be a map")
    for section, change in patch.items():
        if section not in SECTIONS:
            raise mistake(f"unknown key; the keys are {', '.join(SECTIONS)}", section)
        if not isinstance(change, dict | None):
            raise mistake("must be a map", section)
    held: tuple[Iterable[str], ...] = (
        world.declared_attributes,
        world.declared_types,
        world.communities,
        world.domains,
        world.terms,
        world.data_attributes,
        world.assets,
    )
    changes = {}
    for section, present in zip(SECTIONS, held, strict=True):
        changes[section] = patch.get(section, {})
        if changes[section] is None:
            changes[section] = dict.fromkeys(present)
    return changes


def _merged(changes: Json, present: Mapping[str, T], export: Callable[[T], Json]) -> Json:
    merged = {}
    for key, change in changes.items():
        if change is not None:
            before = export(present[key]) if key in present else {}
            merged[key] = merge(before, change)
    return merged


def _type_parents(given: object) -> dict[str, str]:
    parents = estate.checked(estate.TYPE_PARENTS, "asset_types", given)
    for name, parent in parents.items():
        if name in built_in.ASSET_TYPES:
            raise mistake("a built-in type cannot be declared", "asset_types", name)
        if parent not in parents and parent not in built_in.ASSET_TYPES:
            raise mistake(f"its parent {parent!r} is not an asset type", "asset_types", name)
        _refuse_cycle(name, parents.get, "asset_types")
    return parents


def _refuse_cycle(name: str, parent_of: Callable[[str], str | None], section: str) -> None:
    seen = {name}
    ancestor = parent_of(name)
    while ancestor:
        if ancestor in seen:
            raise mistake(f"{ancestor!r} would be its own ancestor", section, name)
        seen.add(ancestor)
        ancestor = parent_of(ancestor)


def _assets_of_changed_types(world: World, kinds: Mapping[str, str], parents: Mapping[str, str]) -> list[str]:
    """They are checked again, though the patch may not name them. Only this rare edit reads the whole estate."""
    after = _with_built_in(kinds)
    attributes = {each for each in world.attribute_types.values() if after.get(each.name) != each.estate_kind}
    types = world.declared_types.keys() - parents.keys()
    if not attributes and not types:
        return []
    keys = []
    for key, asset in world.assets.items():
        if asset.type.name in types or any(row.type in attributes for row in asset.attributes):
            keys.append(key)
    return keys


def _with_built_in(kinds: Mapping[str, str]) -> dict[str, str]:
    return {name: kind for name, (_, kind) in built_in.ATTRIBUTE_TYPES.items()} | dict(kinds)


def _new_names(present: Mapping[str, Asset], changes: Json) -> dict[str, str | None]:
    """Where each renamed term or data attribute goes, and None for each removed one."""
    names: dict[str, str | None] = {key: None for key, change in changes.items() if change is None}
    new_keys = {}
    for key, change in changes.items():
        if isinstance(change, dict) and "id" in change:
            new_keys[str(change["id"]).lower()] = key
    if new_keys:
        names |= {key: new_keys[asset.id] for key, asset in present.items() if asset.id in new_keys}
    return names


def _follow(spec: Json, new_names: Mapping[str, Mapping[str, str | None]]) -> Json:
    """`new_names` are by the field that lists them."""
    for field in spec.keys() & new_names.keys():
        names = [new_names[field].get(name, name) for name in spec[field]]
        spec[field] = [name for name in names if name]
    return spec


def _check_organizations(world: World, planned: Plan) -> None:
    def parent_of(name: str) -> str | None:
        if name in planned.communities or name in planned.removed["communities"]:
            return planned.communities.get(name, {}).get("parent")
        present = world.communities.get(name)
        return present.parent.name if present and present.parent else None

    for name, community in planned.communities.items():
        _refuse_cycle(name, parent_of, "communities")
        _check_owners(community.get("responsibilities", ()), "communities", name)
    for name, domain in planned.domains.items():
        _check_owners(domain.get("responsibilities", ()), "domains", name)


def _check_owners(owners: Iterable[OwnerSpec], *place: str) -> None:
    for owner in owners:
        if ("user" in owner) == ("group" in owner):
            raise mistake("each needs either a user or a group", *place, "responsibilities")


def _check_term_names(names: Iterable[str], *place: str) -> None:
    for name in names:
        if not all(name.partition(".")):
            raise mistake(f"the term {name!r} must be named Group.Term", *place)


def _check_type(name: str, planned: Plan, *place: str) -> None:
    if name not in built_in.ASSET_TYPES and name not in planned.type_parents:
        raise mistake(f"{name!r} is not an asset type; declare it under asset_types", *place, "type")


def _check_terms(world: World, planned: Plan) -> None:
    _check_term_names(planned.terms, "terms")
    for name, term in planned.terms.items():
        _check_term_names(term.get("inherits", ()), "terms", name, "inherits")
        _check_type(term.get("type", built_in.TERM_TYPE), planned, "terms", name)
    if planned.removed["asset_types"]:
        for name in world.terms.keys() - {*planned.terms, *planned.removed["terms"]}:
            _check_type(world.terms[name].type.name, planned, "terms", name)


def _check_assignments(world: World, planned: Plan) -> None:
    sections: dict[str, Mapping[str, Any]] = {"data_attributes": planned.data_attributes, "assets": planned.assets}
    for section, specs in sections.items():
        for key, spec in specs.items():
            _check_term_names(spec.get("terms", ()), section, key, "terms")
            _check_term_names(spec.get("categories", ()), section, key, "categories")
            for name in spec.get("categories", ()):
                if not _is_category(world, planned, name):
                    raise mistake(f"the term {name!r} is not of the type Data Category", section, key, "categories")


def _is_category(world: World, planned: Plan, name: str) -> bool:
    """One that does not exist yet is made as a category."""
    type_name: str | None = built_in.CATEGORY_TYPE
    if name in planned.terms:
        type_name = planned.terms[name].get("type")
    elif name in world.terms and name not in planned.removed["terms"]:
        type_name = world.terms[name].type.name
    while type_name in planned.type_parents:
        type_name = planned.type_parents[type_name]
    return type_name == built_in.CATEGORY_TYPE


def _check_assets(planned: Plan) -> None:
    kinds = _with_built_in(planned.attribute_kinds)
    for key, asset in planned.assets.items():
        if "type" in asset:
            _check_type(asset["type"], planned, "assets", key)
        _check_owners(asset.get("responsibilities", ()), "assets", key)
        attributes = asset.get("attributes", {})
        for name, given in attributes.items():
            if name not in kinds:
                raise mistake("not declared under attribute_types", "assets", key, "attributes", name)
            try:
                attributes[name] = estate.stored_values(kinds[name], given)
            except (ValueError, OverflowError) as error:
                raise mistake(str(error), "assets", key, "attributes", name) from None


def _check_ids(world: World, planned: Plan) -> None:
    taken: set[str] = set()
    sections: list[tuple[str, Mapping[str, Any], dict[str, Asset]]] = [
        ("terms", planned.terms, world.terms),
        ("data_attributes", planned.data_attributes, world.data_attributes),
        ("assets", planned.assets, world.assets),
    ]
    for section, specs, present in sections:
        free = {present[key].id for key in (*specs, *planned.removed[section]) if key in present}
        for key, spec in specs.items():
            if (asset_id := spec.get("id")) is None:
                continue
            if asset_id in taken or (asset_id in world.index.by_id and asset_id not in free):
                raise mistake("another asset or term has this ID; to rename it, remove its old key", section, key, "id")
            taken.add(asset_id)
