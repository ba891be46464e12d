"""Looks up `term_types` and `term_routes` when a configuration is saved, and reads the result afterwards.

The defaults need no look-up, so they also hold for a configuration that was saved before these keys existed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from catalog_sync.rules.config.resolved import TypeTree
from catalog_sync.rules.config.schema import Config
from catalog_sync.rules.model.collibra import BUSINESS_ASSET_TYPE, DEFAULT_TERM_TYPES, RelationType, Vocabulary
from catalog_sync.rules.model.mistakes import Mistake, suggestion
from catalog_sync.rules.model.term_routes import BUILT_IN_ROUTES, REVERSE, Hop, Route, parse_route

_TYPE = "term_type:"
_RELATION = "route_relation:"


def term_type_roots(config: Config, pinned: Mapping[str, str]) -> tuple[str, ...]:
    """The IDs of the asset types that are terms, with their subtypes."""
    roots = tuple(pinned[_TYPE + name] for name in config.term_types if _TYPE + name in pinned)
    return roots or DEFAULT_TERM_TYPES


def routes_of(config: Config, pinned: Mapping[str, str]) -> tuple[Route, ...]:
    routes = {}
    for route in map(parse_route, config.term_routes):
        hops = tuple(replace(hop, relation=pinned.get(_RELATION + hop.relation, hop.relation)) for hop in route.hops)
        routes[route.name] = replace(route, hops=hops)
    return tuple(routes.values())


def pin_types(config: Config, vocabulary: Vocabulary) -> tuple[dict[str, str], list[Mistake]]:
    if config.term_types == Config().term_types:
        return {}, []
    business_assets = TypeTree(vocabulary).under(BUSINESS_ASSET_TYPE)
    pinned = {}
    mistakes = []
    for index, name in enumerate(config.term_types):
        place = ("term_types", index)
        ids = [each.id for each in vocabulary.asset_types if name == each.name or name.lower() == each.id]
        if not ids:
            nearest = suggestion(name, (each.name for each in vocabulary.asset_types))
            mistakes.append(Mistake(place, f"Collibra has no asset type {name!r}.{nearest}"))
        elif len(ids) > 1:
            mistakes.append(Mistake(place, f"Several asset types are named {name!r}. Give one of {', '.join(ids)}."))
        elif ids[0] not in business_assets:
            mistakes.append(Mistake(place, f"{name!r} is not a kind of Business Asset, so it cannot be a term."))
        else:
            pinned[_TYPE + name] = ids[0]
    return pinned, mistakes


def has_own_routes(config: Config) -> bool:
    return any(parse_route(text).name not in BUILT_IN_ROUTES for text in config.term_routes)


def pin_routes(
    config: Config, relation_types: Sequence[RelationType], types: TypeTree
) -> tuple[dict[str, str], list[Mistake]]:
    """A built-in route is never a mistake. Where Collibra lacks its relation type, it finds nothing."""
    known = {each.public_id: each for each in relation_types} | {each.id: each for each in relation_types}
    pinned = {}
    mistakes = []
    for index, route in enumerate(map(parse_route, config.term_routes)):
        if route.name in BUILT_IN_ROUTES:
            continue
        found = []
        complaints = []
        for hop in route.hops:
            if relation_type := known.get(hop.relation) or known.get(hop.relation.lower()):
                found.append((hop, relation_type))
                pinned[_RELATION + hop.relation] = relation_type.id
            else:
                candidates = [*known] if route.is_indirect else [*BUILT_IN_ROUTES, *known]
                nearest = suggestion(hop.relation, candidates)
                complaints.append(f"Collibra has no relation type with the public ID {hop.relation!r}.{nearest}")
        complaints = complaints or list(_breaks(found, types))[:1]
        mistakes += [Mistake(("term_routes", index), complaint) for complaint in complaints]
    return pinned, mistakes


def _breaks(hops: Sequence[tuple[Hop, RelationType]], types: TypeTree) -> Iterator[str]:
    """Why no term could ever travel along these relation types."""
    advice = f"List the relation types from the term on, with '{REVERSE}' before one that points towards the term."
    reached = types.terms
    what = "one of the term types"
    for hop, relation_type in hops:
        start = relation_type.source_type_id
        end = relation_type.target_type_id
        if hop.is_reverse:
            start, end = end, start
        if start not in types or end not in types:
            return
        if reached.isdisjoint(types.under(start)):
            yield f"{str(hop)!r} does not start at {what}. {advice}"
        reached = types.under(end)
        what = f"the asset type where {str(hop)!r} ends"
    if reached.isdisjoint(types.synced):
        yield f"This route does not end at a Schema, Table or Column. {advice}"
