"""Chooses where in the index to look for the assets that a `where` could match."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import Any

from catalog_sandbox.collibra.estate import Json
from catalog_sandbox.collibra.graph_filters import Fields
from catalog_sandbox.collibra.index import EVERYTHING, Lookups
from catalog_sandbox.collibra.model import Asset
from catalog_sandbox.collibra.operating_model import PART_OF
from catalog_sandbox.collibra.world import World

INDEXED_ORDERS = {"id": "id", "fullName": "name"}


def lookups_for(world: World, where: Json) -> Lookups:
    choices = list(_choices(world, where))
    return choices[0] if len(choices) == 1 else world.index.narrowest(choices)


def in_order(world: World, lookups: Lookups, where: Json, field: str) -> Iterator[Asset]:
    """Skips what earlier pages held, when the filter says to start after a key."""
    listing = world.index.listing(lookups, INDEXED_ORDERS[field])
    start = bisect_left(listing, _lower_bound(where, field), key=attrgetter(INDEXED_ORDERS[field]))
    return map(listing.__getitem__, range(start, len(listing)))


def _lower_bound(where: Json, field: str) -> str:
    tests = where.get(field, {})
    bounds: list[str] = [tests.get("gt", ""), tests.get("gte", "")]
    return max(bounds + [_lower_bound(part, field) for part in where.get("_and", ())])


def _choices(world: World, where: Json) -> Iterator[Lookups]:
    """Each of these finds every match."""
    for field, wanted in where.items():
        match field:
            case "_and":
                for part in wanted:
                    yield from _choices(world, part)
            case "_or":
                either = [lookups_for(world, part) for part in wanted]
                if EVERYTHING in either:
                    yield EVERYTHING
                else:
                    yield tuple(chain.from_iterable(either))
            case "id":
                yield from _exactly("id", wanted)
            case "fullName" | "displayName":
                which = "display " if field == "displayName" else ""
                yield from _exactly(f"{which}name", wanted)
                if "startsWith" in wanted:
                    yield ((f"{which}prefix", wanted["startsWith"]),)
            case "type":
                test = Fields(world).test("AssetType", wanted)
                yield tuple(("type", each.id) for each in world.asset_types.values() if test(each))
            case "domain":
                test = Fields(world).test("Domain", wanted)
                yield tuple(("domain", each.id) for each in world.domains.values() if test(each))
            case "incomingRelations" if "any" in wanted:
                test = Fields(world).test("RelationType", wanted["any"].get("type", {}))
                # These groups leave out the tables that are only their columns' targets.
                if not test(world.relation_types[PART_OF]):
                    yield tuple(("targets", each.id) for each in world.relation_types.values() if test(each))
                yield from _by_id("targets of", wanted["any"], "source")
            case "outgoingRelations" if "any" in wanted:
                yield from _by_id("sources of", wanted["any"], "target")
            case _ if field.lower().endswith("attributes") and "any" in wanted:
                yield from _by_id("attribute", wanted["any"])


def _by_id(way: str, where: Json, end: str | None = None) -> Iterator[Lookups]:
    yield from _exactly(way, (where.get(end, {}) if end else where).get("id", {}))
    for part in where.get("_and", ()):
        yield from _by_id(way, part, end)


def _exactly(way: str, tests: dict[str, Any]) -> Iterator[Lookups]:
    if "eq" in tests:
        yield ((way, tests["eq"]),)
    if "in" in tests:
        yield tuple((way, key) for key in tests["in"])
