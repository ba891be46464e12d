"""Finds the assets that a request could match without looking at the others."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Collection, Iterable
from operator import attrgetter

from cachetools import LRUCache

from catalog_sandbox.collibra.model import Asset
from catalog_sandbox.collibra.operating_model import RELATION_TYPES, google_path

Lookup = tuple[str, str]
"""A way in and its key, such as ("prefix", "BigQuery>acme>"). It may find too much, never too little."""
Lookups = tuple[Lookup, ...]

EVERYTHING: Lookups = (("all", ""),)
_WORTH_KEEPING = 1000
_TABLE_LEVELS = 4
_LAST_CHARACTER = chr(0x10FFFF)


class _Names:
    """Asset IDs by name, ignoring case. Each entry is `name NUL id`, since plain strings sort fastest."""

    def __init__(self) -> None:
        self._entries: list[str] = []
        self._unsorted: list[str] = []

    def add(self, name: str, asset_id: str) -> None:
        self._unsorted.append(f"{name.casefold()}\0{asset_id}")

    def remove(self, name: str, asset_id: str) -> None:
        self.sort()
        del self._entries[bisect_left(self._entries, f"{name.casefold()}\0{asset_id}")]

    def sort(self) -> None:
        if len(self._unsorted) > _WORTH_KEEPING:
            self._entries = sorted(self._entries + self._unsorted)
        else:
            for entry in self._unsorted:
                insort(self._entries, entry)
        self._unsorted.clear()

    def span(self, prefix: str) -> range:
        self.sort()
        prefix = prefix.casefold()
        return range(bisect_left(self._entries, prefix), bisect_left(self._entries, prefix + _LAST_CHARACTER))

    def ids(self, span: range) -> list[str]:
        return [entry[-36:] for entry in self._entries[span.start : span.stop]]


class AssetIndex:
    def __init__(self) -> None:
        self.by_id: dict[str, Asset] = {}
        self.by_attribute: dict[str, Asset] = {}
        self._full_names = _Names()
        self._display_names = _Names()
        self._groups: defaultdict[Lookup, set[str]] = defaultdict(set)
        self._listings: LRUCache[tuple[Lookups, str], list[Asset]] = LRUCache(32)

    def add(self, asset: Asset) -> None:
        self.by_id[asset.id] = asset
        self._full_names.add(asset.name, asset.id)
        self._display_names.add(asset.display_name, asset.id)
        self._groups["type", asset.type.id].add(asset.id)
        self._groups["domain", asset.domain.id].add(asset.id)
        self._forget_listings()

    def remove(self, asset: Asset) -> None:
        del self.by_id[asset.id]
        self._full_names.remove(asset.name, asset.id)
        self._display_names.remove(asset.display_name, asset.id)
        self._groups["type", asset.type.id].remove(asset.id)
        self._groups["domain", asset.domain.id].remove(asset.id)
        self._forget_listings()

    def note_relations_to(self, target: Asset) -> None:
        for type_id, *_ in RELATION_TYPES.values():
            self._groups["targets", type_id].discard(target.id)
        for relation in target.incoming:
            self._groups["targets", relation.type.id].add(target.id)
        self._forget_listings()

    def sort(self) -> None:
        self._full_names.sort()
        self._display_names.sort()

    def narrowest(self, choices: Iterable[Lookups]) -> Lookups:
        return min((*choices, EVERYTHING), key=lambda lookups: sum(map(self.count, lookups)))

    def count(self, lookup: Lookup) -> int:
        names = self._names(lookup)
        return len(names[1] if names else self._ids(lookup))

    def listing(self, lookups: Lookups, sorted_by: str = "id") -> list[Asset]:
        """Long listings are kept, so that each further page costs only its own rows."""
        listing = self._listings.get((lookups, sorted_by))
        if listing is None:
            listing = [self.by_id[each] for each in sorted(set().union(*map(self._ids, lookups)))]
            if sorted_by != "id":
                listing.sort(key=attrgetter(sorted_by))
            if len(listing) > _WORTH_KEEPING:
                self._listings[lookups, sorted_by] = listing
        return listing

    def columns_of(self, table: Asset) -> list[Asset]:
        if not _is_table(table):
            return []
        prefix = f"{table.name}>"
        return [each for each in self._found("prefix", prefix) if _is_column(each) and each.name.startswith(prefix)]

    def tables_of(self, column: Asset) -> list[Asset]:
        if not _is_column(column):
            return []
        name = ">".join(column.name.split(">")[:_TABLE_LEVELS])
        return [each for each in self._found("name", name) if _is_table(each) and each.name == name != column.name]

    def paths(self, lookups: Lookups) -> set[str]:
        """The tables and datasets that these lookups name."""
        names = [key for way, key in lookups if way in ("name", "prefix")]
        names += [self.by_id[key].name for way, key in lookups if way == "id" and key in self.by_id]
        return set(map(google_path, names)) - {""}

    def _found(self, way: str, key: str) -> list[Asset]:
        return [self.by_id[each] for each in self._ids((way, key))]

    def _forget_listings(self) -> None:
        if self._listings.currsize:
            self._listings.clear()

    def _names(self, lookup: Lookup) -> tuple[_Names, range] | None:
        way, key = lookup
        if not way.endswith(("name", "prefix")):
            return None
        names = self._display_names if way.startswith("display") else self._full_names
        return names, names.span(key if way.endswith("prefix") else key + "\0")

    def _ids(self, lookup: Lookup) -> Collection[str]:
        if names := self._names(lookup):
            return names[0].ids(names[1])
        way, key = lookup
        if way == "all":
            return self.by_id
        if way not in ("id", "attribute", "targets of", "sources of"):
            return self._groups.get(lookup, ())
        asset = (self.by_attribute if way == "attribute" else self.by_id).get(key)
        if asset is None:
            return ()
        if way == "targets of":
            targets = [row.target.id for row in asset.outgoing.values()]
            return targets + [table.id for table in self.tables_of(asset)]
        if way == "sources of":
            sources = [row.source.id for row in asset.incoming]
            return sources + [column.id for column in self.columns_of(asset)]
        return (asset.id,)


def _is_table(asset: Asset) -> bool:
    return asset.name.count(">") == _TABLE_LEVELS - 1 and any(each.name == "Table" for each in asset.type.lineage())


def _is_column(asset: Asset) -> bool:
    return asset.type.name == "Column"
