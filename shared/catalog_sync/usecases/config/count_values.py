"""Counts how many assets in scope have something for each mapping and each route, so that an empty one shows."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from catalog_sync.parallel import in_chunks
from catalog_sync.rules.config.resolved import ResolvedConfig, Rule
from catalog_sync.rules.model.collibra import DESCRIPTION_ATTRIBUTE, INGESTED_DESCRIPTION, Asset, AttributeValue, Needs
from catalog_sync.rules.model.digest import digest
from catalog_sync.rules.model.refs import ColumnRef, TableRef
from catalog_sync.rules.planning.desired_values import raw_values
from catalog_sync.rules.runs.run import BATCH_TABLES
from catalog_sync.rules.values.rich_text import is_blank
from catalog_sync.usecases.services import Services

MAX_TABLES = 1000
MAX_ASSETS = 25_000
MAX_SECONDS = 20


@dataclass
class MappingCount:
    source: str
    """What `from` says, or the name of its attribute or role."""
    to: str
    asset_type: str | None
    assets: int = 0
    """How many of the assets read it applies to."""
    with_value: int = 0
    with_ingested_description: int = 0
    """For a mapping of Description: how many of those without one have a "Description from source system"."""


@dataclass
class ValueCounts:
    tables_read: int = 0
    """Fewer than are in scope where they are many. The counts are then those of a sample."""
    mappings: list[MappingCount] = field(default_factory=list)
    holders_by_route: dict[str, int] = field(default_factory=dict)
    """How many assets hold a term by each route. It is empty where nothing uses terms."""

    def warnings(self) -> Iterator[str]:
        if not self.tables_read:
            return
        for count in self.mappings:
            if not count.with_value:
                yield f"None of the assets read has a value for the mapping from {count.source} to {count.to}."
            if count.with_ingested_description > count.with_value:
                yield (
                    f"{count.with_ingested_description:,} of the assets read have no Description, but have a "
                    f"{INGESTED_DESCRIPTION!r}. To write that to {count.to}, map it with "
                    f"{{from: attribute, attribute: {INGESTED_DESCRIPTION}}}."
                )
        if self.holders_by_route and not any(self.holders_by_route.values()):
            yield "None of the assets read holds a term. If yours are assigned in another way, see term_routes."


def count_values(services: Services, config: ResolvedConfig, tables: Collection[str]) -> ValueCounts:
    counts = ValueCounts(mappings=[_empty_count(config, rule) for rule in config.rules])
    if not config.document.writes_anything:
        return counts
    attribute_types = config.names.vocabulary.attribute_types
    ingested = next((each.id for each in attribute_types if each.name == INGESTED_DESCRIPTION), "")
    needs = config.needs
    if ingested and DESCRIPTION_ATTRIBUTE in needs.attribute_ids:
        needs = replace(needs, attribute_ids=needs.attribute_ids | {ingested})

    by_rule = {id(rule): count for rule, count in zip(config.rules, counts.mappings, strict=True)}
    holders: Counter[str] = Counter()
    for batch, assets in _sample(services, config, tables, needs):
        counts.tables_read += len(batch)
        for asset in assets:
            if config.table_of(asset) in batch:
                holders.update({term.route for term in asset.terms})
                for rule in _rules_for(config, asset):
                    _count(by_rule[id(rule)], rule, asset, ingested)
    if needs.terms:
        counts.holders_by_route = {route.name: holders[route.name] for route in needs.terms.routes}
    return counts


def _sample(
    services: Services, config: ResolvedConfig, tables: Collection[str], needs: Needs
) -> Iterator[tuple[Sequence[str], list[Asset]]]:
    """Batches of tables with their assets, for as long as a caller can wait. Their order favours no dataset."""
    deadline = services.clock.now() + MAX_SECONDS
    read = 0
    for batch in in_chunks(sorted(tables, key=digest)[:MAX_TABLES], BATCH_TABLES):
        with_columns = [table for table in batch if not TableRef.parse(table).is_dataset]
        assets = services.collibra.assets(config.full_names(batch), config.full_names(with_columns), needs)
        yield batch, assets
        read += len(assets)
        if read >= MAX_ASSETS or services.clock.now() > deadline:
            return


def _empty_count(config: ResolvedConfig, rule: Rule) -> MappingCount:
    named = rule.attribute or rule.role
    type_names = (each.name for each in config.names.vocabulary.asset_types if each.id == rule.asset_type_id)
    return MappingCount(named.name if named else rule.source, rule.target.name, next(type_names, None))


def _rules_for(config: ResolvedConfig, asset: Asset) -> list[Rule]:
    place = ColumnRef.parse(config.path_of(asset) or "")
    return [rule for rule in config.rules_for(asset.type_id) if rule.target.applies_to(place.table, bool(place.column))]


def _count(count: MappingCount, rule: Rule, asset: Asset, ingested_id: str) -> None:
    count.assets += 1
    if _is_filled(raw_values(rule, asset), rule.is_rich_text):
        count.with_value += 1
    elif rule.source_key == DESCRIPTION_ATTRIBUTE and _is_filled(asset.attributes.get(ingested_id, ()), is_rich=True):
        count.with_ingested_description += 1


def _is_filled(values: Iterable[AttributeValue], is_rich: bool) -> bool:
    if is_rich:
        return not all(is_blank(str(value)) for value in values)
    return any(str(value).strip() for value in values)
