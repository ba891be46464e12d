"""A route is a way by which a term reaches a table or column in Collibra: one relation, or two in a row."""

from dataclasses import dataclass

DIRECT = "direct"
REVERSE = "reverse"
MAX_HOPS = 2

_REPRESENTS = "00000000-0000-0000-0000-000000007038"
_REPRESENTS_PUBLIC_ID = "BusinessAssetRepresentsDataAsset"


@dataclass(frozen=True)
class Hop:
    relation: str
    """The relation type's UUID or public ID."""
    is_reverse: bool = False
    """Whether the term travels from the relation's target to its source."""

    def __str__(self) -> str:
        return f"{REVERSE} {self.relation}" if self.is_reverse else self.relation


@dataclass(frozen=True)
class Route:
    name: str
    hops: tuple[Hop, ...]
    """In order, from the term to the asset that holds it."""

    @property
    def is_indirect(self) -> bool:
        return len(self.hops) > 1


@dataclass(frozen=True)
class TermRoutes:
    """What counts as holding a term."""

    routes: tuple[Route, ...]
    term_type_ids: frozenset[str]
    """The exact asset types that are terms."""

    def follows(self, route_name: str) -> bool:
        return any(route.name == route_name for route in self.routes)


BUILT_IN_ROUTES = {
    route.name: route
    for route in (
        Route(DIRECT, (Hop(_REPRESENTS),)),
        Route("data_attribute", (Hop(_REPRESENTS), Hop("DataAttributeRepresentsColumn"))),
        Route("data_category", (Hop("DataCategoryCategorizesDataAsset"),)),
    )
}


def parse_route(text: str) -> Route:
    """Reads a built-in route's name, or relation types joined by `>`. Raises ValueError."""
    if built_in := BUILT_IN_ROUTES.get(text.strip().lower()):
        return built_in
    hops = tuple(_parse_hop(part) for part in text.split(">"))
    if len(hops) > MAX_HOPS:
        raise ValueError(f"This route has {len(hops)} relation types; the limit is {MAX_HOPS}.")
    # Stored terms go by their route's name, so a built-in one keeps its name when it is spelled out.
    by_uuid = tuple(Hop(_REPRESENTS) if hop == Hop(_REPRESENTS_PUBLIC_ID) else hop for hop in hops)
    for built_in in BUILT_IN_ROUTES.values():
        if built_in.hops == by_uuid:
            return built_in
    return Route(" > ".join(map(str, hops)), hops)


def _parse_hop(text: str) -> Hop:
    words = text.split()
    if len(words) == 2 and words[0].lower() == REVERSE:
        return Hop(words[1], is_reverse=True)
    if len(words) == 1:
        return Hop(words[0])
    raise ValueError(
        f"{text.strip()!r} is not a relation type's public ID or UUID. A route is one of "
        f"{', '.join(BUILT_IN_ROUTES)}, or relation types from the term on, as in 'First > {REVERSE} Second'."
    )
