"""Says which shard's asset has the say on each value of a date-sharded table's group."""

from functools import cached_property

from catalog_sync.rules.assets.table_assets import FeedingAsset, supply_key
from catalog_sync.rules.config.resolved import Rule
from catalog_sync.rules.model.table_state import slot_of
from catalog_sync.rules.planning.snapshot import TableSnapshot


class GroupValues:
    def __init__(self, snapshot: TableSnapshot) -> None:
        self._snapshot = snapshot

    def is_supplier(self, feeding: FeedingAsset, rule: Rule) -> bool:
        """Where no shard has a value, the blank is that of the asset that had one last, or else the newest shard's."""
        snapshot = self._snapshot
        suppliers = snapshot.assets.suppliers
        shard = suppliers.get(supply_key(rule.target.key, feeding.column), "")
        last_agreed = snapshot.table_state.values.get(slot_of(rule.target.key, snapshot.key_of(feeding.column)))
        last_supplier = last_agreed.asset_id if last_agreed else ""
        if rule.source != "terms" and self._missing_shards.get(last_supplier, "") > shard:
            # A newer shard's asset may only be hidden from us, so its value stays.
            return False
        if shard:
            return feeding.shard == shard
        if last_supplier in self._live_ids:
            return feeding.asset.id == last_supplier
        return feeding.shard == suppliers[supply_key("", feeding.column)]

    def term_names(self, column: str) -> list[str]:
        """Returns the terms that any shard has on this column. An ordinary table has none."""
        return self._term_names.get(column.lower(), [])

    @cached_property
    def _term_names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for feeding in self._snapshot.assets.live:
            if feeding.shard and feeding.direction.sends:
                of_column = names.setdefault(self._snapshot.key_of(feeding.column), [])
                of_column.extend(term.name for term in feeding.asset.terms)
        return names

    @cached_property
    def _missing_shards(self) -> dict[str, str]:
        """By the ID of each missing asset."""
        assets = self._snapshot.assets
        missing = {each.id for each in assets.missing}
        return {known.asset_id: known.shard for known in assets.kept if known.asset_id in missing}

    @cached_property
    def _live_ids(self) -> set[str]:
        return {feeding.asset.id for feeding in self._snapshot.assets.live}
