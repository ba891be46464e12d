"""The `collibra` part of an estate: its shape, and how the present state reads in it."""

import math
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any, Literal, Required, TypeVar

from pydantic import ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from catalog_sandbox.collibra import operating_model as built_in
from catalog_sandbox.collibra.model import Asset, Attribute, Community, Domain, Responsibility, Value
from catalog_sandbox.collibra.operating_model import DEFAULT_COMMUNITY, DEFAULT_DOMAIN
from catalog_sandbox.collibra.world import World

T = TypeVar("T")
Json = dict[str, Any]

UUID_PATTERN = r"^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
Id = Annotated[str, StringConstraints(pattern=UUID_PATTERN, to_lower=True)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=2000)]
AttributeKind = Literal["rich_text", "plain_text", "numeric", "boolean", "date", "multi_value", "single_value"]
_exact = with_config(ConfigDict(extra="forbid", strict=True))


@_exact
class OwnerSpec(TypedDict, total=False):
    role: Required[Name]
    user: Name
    group: Name


@_exact
class CommunitySpec(TypedDict, total=False):
    parent: Name
    responsibilities: list[OwnerSpec]


@_exact
class DomainSpec(TypedDict, total=False):
    community: Name
    responsibilities: list[OwnerSpec]
    hidden: bool


@_exact
class TermSpec(TypedDict, total=False):
    id: Id
    type: Name
    inherits: list[Name]
    definition: str
    description: str
    hidden: bool


@_exact
class DataAttributeSpec(TypedDict, total=False):
    id: Id
    domain: Name
    terms: list[Name]
    categories: list[Name]
    hidden: bool


@_exact
class AssetSpec(TypedDict, total=False):
    id: Id
    type: Name
    domain: Name
    status: Name
    attributes: dict[str, Any]
    tags: list[Name]
    score: Annotated[float, Field(ge=0, le=100)]
    rating: Annotated[float, Field(ge=0, le=1)]
    terms: list[Name]
    data_attributes: list[Name]
    categories: list[Name]
    responsibilities: list[OwnerSpec]
    hidden: bool


ATTRIBUTE_KINDS = TypeAdapter(dict[Name, AttributeKind])
TYPE_PARENTS = TypeAdapter(dict[Name, Name])
COMMUNITIES = TypeAdapter(dict[Name, CommunitySpec])
DOMAINS = TypeAdapter(dict[Name, DomainSpec])
TERMS = TypeAdapter(dict[Name, TermSpec])
DATA_ATTRIBUTES = TypeAdapter(dict[Name, DataAttributeSpec])
ASSETS = TypeAdapter(dict[Name, AssetSpec])


def mistake(cause: str, *place: object) -> ValueError:
    return ValueError("collibra" + "".join(f"[{step!r}]" for step in place) + f": {cause}")


def checked(shape: TypeAdapter[T], section: str, given: object) -> T:
    try:
        return shape.validate_python(given)
    except ValidationError as error:
        first = error.errors()[0]
        causes = {"extra_forbidden": "unknown key", "string_pattern_mismatch": "must be a UUID"}
        raise mistake(causes.get(first["type"], first["msg"]), section, *first["loc"]) from None


def stored_values(kind: str, given: object) -> list[Value]:
    """One for each attribute that Collibra would hold. Raises ValueError for what does not fit the kind."""
    values = given if isinstance(given, list) else [given]
    if kind == "multi_value":
        return [stored_value(kind, values)] if values else []
    return [stored_value(kind, value) for value in values]


def stored_value(kind: str, value: object) -> Value:
    match kind, value:
        case "rich_text" | "plain_text" | "single_value", str(text):
            return text
        case "boolean", bool(truth):
            return truth
        case "numeric", int(number) | float(number) if not isinstance(number, bool) and math.isfinite(number):
            return float(number)
        case "date", str(text) if _is_date(text):
            return text
        case "multi_value", list(choices) if all(isinstance(choice, str) for choice in choices):
            return tuple(choices)
    raise ValueError(f"{value!r} is not a {kind} value")


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False


def export(world: World) -> Json:
    domains = {name: export_domain(domain) for name, domain in world.domains.items()}
    communities = {name: export_community(community) for name, community in world.communities.items()}
    data_attributes = {name: export_data_attribute(each) for name, each in world.data_attributes.items()}
    return {
        "attribute_types": dict(world.declared_attributes),
        "domains": {name: spec for name, spec in domains.items() if spec or name != DEFAULT_DOMAIN},
        "terms": {name: export_term(term) for name, term in world.terms.items()},
        "assets": {name: export_asset(asset) for name, asset in world.assets.items()},
    } | _filled(
        asset_types=dict(world.declared_types), communities=_filled(**communities), data_attributes=data_attributes
    )


def export_community(community: Community) -> Json:
    return _filled(parent=community.parent and community.parent.name, responsibilities=_owners(community))


def export_domain(domain: Domain) -> Json:
    community = domain.parent.name if domain.parent and domain.parent.name != DEFAULT_COMMUNITY else None
    return _filled(community=community, responsibilities=_owners(domain), hidden=domain.hidden or None)


def export_term(term: Asset) -> Json:
    return _filled(
        id=term.id,
        type=term.type.name if term.type.name != built_in.TERM_TYPE else None,
        inherits=_term_names(term, built_in.GROUPS),
        definition=_text(term, "Definition"),
        description=_text(term, "Description"),
        hidden=term.hidden or None,
    )


def export_data_attribute(asset: Asset) -> Json:
    return _filled(
        id=asset.id,
        domain=asset.domain.name if asset.domain.name != built_in.DATA_ATTRIBUTES_DOMAIN else None,
        terms=_term_names(asset, built_in.REPRESENTS),
        categories=_term_names(asset, built_in.CATEGORIZES),
        hidden=asset.hidden or None,
    )


def export_asset(asset: Asset) -> Json:
    return _filled(
        id=asset.id,
        type=asset.type.name,
        domain=asset.domain.name if asset.domain.name != DEFAULT_DOMAIN else None,
        status=asset.status and asset.status.name,
        attributes=_attributes(asset.attributes),
        tags=[tag.name for tag in asset.tags],
        score=asset.score,
        rating=asset.rating,
        terms=_term_names(asset, built_in.REPRESENTS),
        data_attributes=[source.name for source in _sources(asset, built_in.REPRESENTS_COLUMN)],
        categories=_term_names(asset, built_in.CATEGORIZES),
        responsibilities=_owners(asset),
        hidden=asset.hidden or None,
    )


def _sources(asset: Asset, relation_type: str) -> list[Asset]:
    return [relation.source for relation in asset.incoming if relation.type.public_id == relation_type]


def _term_names(asset: Asset, relation_type: str) -> list[str]:
    return [source.term_name for source in _sources(asset, relation_type)]


def _text(asset: Asset, attribute_type: str) -> str:
    return "".join(str(row.value) for row in asset.attributes if row.type.name == attribute_type)


def _attributes(rows: Iterable[Attribute]) -> Json:
    values: dict[str, list[Any]] = {}
    listed = set()
    for row in rows:
        held = values.setdefault(row.type.name, [])
        if isinstance(row.value, tuple):
            held += row.value
            listed.add(row.type.name)
        else:
            held.append(int(row.value) if isinstance(row.value, float) and row.value.is_integer() else row.value)
    exported = {}
    for name, held in values.items():
        is_a_list = name in listed or len(held) > 1
        exported[name] = held if is_a_list else held[0]
    return exported


def _owners(resource: Asset | Domain | Community) -> list[Json]:
    return [_owner(row) for row in resource.responsibilities]


def _owner(row: Responsibility) -> Json:
    return {"role": row.role.name, "user" if row.user else "group": row.owner.name}


def _filled(**fields: Any) -> Json:
    return {key: value for key, value in fields.items() if value or isinstance(value, float)}
