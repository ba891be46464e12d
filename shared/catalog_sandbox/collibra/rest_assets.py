"""GET /assets."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any

from catalog_sandbox.collibra import rest_rows
from catalog_sandbox.collibra.index import Lookups
from catalog_sandbox.collibra.model import Asset
from catalog_sandbox.collibra.rest_parameters import Parameters, invalid
from catalog_sandbox.collibra.world import World

_SORT_FIELDS = {"NAME": "name", "DISPLAY_NAME": "display_name", "ID": "id"}


class AssetSearch:
    def __init__(self, world: World, parameters: Parameters) -> None:
        self._world = world
        self._parameters = parameters
        self._sorted_by = _SORT_FIELDS[parameters.choice("sortField", "NAME", *_SORT_FIELDS)]
        self._position = attrgetter(self._sorted_by, "id")
        self._tests: list[Callable[[Asset], object]] = [attrgetter("visible")]
        self._choices: list[Lookups] = []
        self.named = self._by_name()
        self._by_type()
        self._by_organization()
        self._by_status_and_tags()

    def page(self) -> dict[str, Any]:
        parameters = self._parameters
        cursor = parameters.text("cursor")
        if cursor is None and parameters.number("countLimit", -1):
            return parameters.page(list(self._after(None)), self._row)
        limit = parameters.limit()
        offset = parameters.offset()
        if cursor is not None and parameters.text("offset") is not None:
            raise invalid("cursor and offset cannot be used together.")
        found = list(islice(self._after(self._read(cursor) if cursor else None), offset, offset + limit + 1))
        page = {"total": -1, "offset": offset, "limit": limit, "results": [*map(self._row, found[:limit])]}
        if cursor is not None and len(found) > limit:
            place = [self._sorted_by, *self._position(found[limit - 1])]
            page["nextCursor"] = urlsafe_b64encode(json.dumps(place).encode()).decode()
        return page

    def _row(self, asset: Asset) -> dict[str, Any]:
        return rest_rows.asset(asset, self._world.quirks)

    def _after(self, position: tuple[str, str] | None) -> Iterator[Asset]:
        index = self._world.index
        listing = index.listing(index.narrowest(self._choices), self._sorted_by)
        if self._parameters.descending():
            end = bisect_left(listing, position, key=self._position) if position else len(listing)
            places = range(end - 1, -1, -1)
        else:
            places = range(bisect_right(listing, position, key=self._position) if position else 0, len(listing))
        found: Iterator[Asset] = map(listing.__getitem__, places)
        for test in self._tests:
            found = filter(test, found)
        return found

    def _read(self, cursor: str) -> tuple[str, str]:
        try:
            place = json.loads(urlsafe_b64decode(cursor))
        except ValueError:
            place = None
        match place:
            case [self._sorted_by, str(value), str(asset_id)]:
                return value, asset_id
        raise invalid("cursor is not one that this search gave out.")

    def _by_name(self) -> Lookups:
        name = self._parameters.text("name")
        mode = self._parameters.match_mode()
        if not name:
            return ()
        matches = self._parameters.name_test()
        self._tests.append(lambda asset: matches(asset.name) or matches(asset.display_name))
        way = "name" if mode == "EXACT" else "prefix"
        if mode in ("EXACT", "START"):
            self._choices.append(((way, name), (f"display {way}", name)))
        return ((way, name),)

    def _by_type(self) -> None:
        ids = self._parameters.uuids("typeIds", "typeId")
        public_ids = self._parameters.texts("typePublicIds")
        if not ids and not public_ids:
            return
        types = self._world.asset_types.values()
        wanted = {each for each in types if each.id in ids or each.public_id in public_ids}
        if self._parameters.flag("typeInheritance", default=True):
            wanted = {each for each in types if not wanted.isdisjoint(each.lineage())}
        self._tests.append(lambda asset: asset.type in wanted)
        self._choices.append(tuple(sorted(("type", each.id) for each in wanted)))

    def _by_organization(self) -> None:
        if domain_id := self._parameters.uuid("domainId"):
            self._in_domains({domain_id})
        if community_id := self._parameters.uuid("communityId"):
            domains = self._world.domains.values()
            self._in_domains({each.id for each in domains if any(up.id == community_id for up in each.communities())})

    def _in_domains(self, domain_ids: set[str]) -> None:
        self._tests.append(lambda asset: asset.domain.id in domain_ids)
        self._choices.append(tuple(("domain", each) for each in sorted(domain_ids)))

    def _by_status_and_tags(self) -> None:
        if statuses := self._parameters.uuids("statusIds", "statusId"):
            self._tests.append(lambda asset: asset.status and asset.status.id in statuses)
        if tags := self._parameters.texts("tagNames"):
            self._tests.append(lambda asset: any(tag.name in tags for tag in asset.tags))
