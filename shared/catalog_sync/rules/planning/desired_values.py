"""What Collibra has for each slot of a table."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from catalog_sync.rules.assets.table_assets import FeedingAsset
from catalog_sync.rules.config.resolved import Rule
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import (
    MISSING_FROM_SOURCE,
    TABLE_TYPE,
    Asset,
    AttributeKind,
    AttributeValue,
    Named,
)
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import slot_of
from catalog_sync.rules.planning.snapshot import TableSnapshot
from catalog_sync.rules.values import conversions, rich_text

COLUMN_DESCRIPTION_LIMIT = 1024
TABLE_DESCRIPTION_LIMIT = 16384

# Stands in where Collibra does not know a table that gets propagated terms.
NO_ASSET = Asset("", "", TABLE_TYPE, Named("", ""))


@dataclass(slots=True)
class DesiredValue:
    source: FeedingAsset
    rule: Rule
    direction: Direction
    value: Any = None
    """In Google's form."""
    unfit: bool = False
    was_cut: bool = False


def feeding_assets(snapshot: TableSnapshot) -> list[FeedingAsset]:
    described = any(not each.column for each in snapshot.assets.live) or any(
        not each.column for each in snapshot.assets.kept
    )
    wants_terms = snapshot.propagated or any(
        not last_agreed.asset_id for last_agreed in snapshot.table_state.values.values()
    )
    if described or not wants_terms:
        return snapshot.assets.live
    return [FeedingAsset(NO_ASSET, "", snapshot.config.direction_at(snapshot.table)), *snapshot.assets.live]


def rules_of(snapshot: TableSnapshot, source: FeedingAsset) -> Sequence[Rule]:
    rules = snapshot.rules_for(source.asset.type_id)
    if source.asset is NO_ASSET:
        return [rule for rule in rules if rule.source == "terms"]
    return [rule for rule in rules if rule.target.aspect_type] if paths.is_entry(snapshot.table) else rules


def collect(snapshot: TableSnapshot, problems: list[Problem]) -> dict[str, list[DesiredValue]]:
    offers: dict[str, list[DesiredValue]] = defaultdict(list)
    for source in feeding_assets(snapshot):
        column = snapshot.columns.get(snapshot.key_of(source.column))
        if column is None:
            problems += _column_not_found(snapshot, source)
            continue
        for rule, direction in _directed(source, rules_of(snapshot, source)):
            desired = DesiredValue(source, rule, direction)
            if direction is Direction.OTHER or _fill(desired, snapshot, column, problems):
                offers[slot_of(rule.target.key, column)].append(desired)
    return offers


def is_expected_absent(source: FeedingAsset) -> bool:
    return (source.asset.status or "").lower() == MISSING_FROM_SOURCE


def _column_not_found(snapshot: TableSnapshot, source: FeedingAsset) -> Iterator[Problem]:
    # An entry without a schema is a thing without columns, such as a bucket.
    has_columns = snapshot.knows_columns and (snapshot.observed.table or len(snapshot.columns) > 1)
    if has_columns and not is_expected_absent(source) and not snapshot.options.terms_only:
        message = f"Collibra has the column {source.column!r}, but {snapshot.table} in Google does not."
        yield Problem("column_not_found", snapshot.path_of(source.column), message)


def _directed(source: FeedingAsset, rules: Sequence[Rule]) -> Iterator[tuple[Rule, Direction]]:
    """An attribute is written back from one place only: the asset's oldest link and its first two-way mapping."""
    taken = set()
    for rule in rules:
        if rule.two_way and source.is_oldest_link and rule.source_key not in taken:
            taken.add(rule.source_key)
            yield rule, source.direction
        else:
            yield rule, source.direction.outbound_half


def _fill(desired: DesiredValue, snapshot: TableSnapshot, column: str, problems: list[Problem]) -> bool:
    """Gives the offer its value, and says whether its target applies here."""
    rule, target = desired.rule, desired.rule.target
    raw = raw_values(rule, desired.source.asset, _further_terms(snapshot, column) if rule.source == "terms" else ())
    if target.aspect_type and target.aspect_type.location not in ("global", snapshot.observed.location):
        if raw:
            name, location = target.aspect_type.name, target.aspect_type.location
            message = f"The aspect type {name} applies only to entries in {location}, so it is not written elsewhere."
            problems.append(Problem("aspect_type_location", snapshot.table, message, cause=name))
        return False
    try:
        desired.value, desired.was_cut = in_googles_form(rule, raw, column)
    except conversions.Unfit as unfit:
        desired.unfit = True
        message = f"A value does not fit {target.label}: {unfit}."
        problems.append(Problem("value_does_not_fit", snapshot.path_of(column), message, cause=message))
    if desired.was_cut and desired.direction.sends:
        message = f"The description is over BigQuery's limit of {_limit(column):,} characters, and was cut."
        problems.append(Problem("description_too_long", snapshot.path_of(column), message))
    return True


def _further_terms(snapshot: TableSnapshot, column: str) -> list[str]:
    """The names that a `terms` value holds beside its asset's own: the propagated ones, and those that must stay."""
    names = [] if column else [term.name for term in snapshot.propagated]
    if not snapshot.options.retract:
        names += snapshot.kept_terms.get(column.lower(), ())
    return names


def in_googles_form(rule: Rule, raw: Sequence[AttributeValue], column: str) -> tuple[Any, bool]:
    """The value, and whether it had to be cut."""
    if not raw:
        return None, False
    rich = rule.attribute is not None and rule.attribute.kind is AttributeKind.RICH_TEXT
    value = conversions.to_google(raw, rule.target.field, rich=rich)
    if rule.target.aspect_type or not isinstance(value, str):
        return value, False
    fitted = conversions.cut(value, _limit(column))
    return fitted, fitted != value


def rich_texts(desired: DesiredValue) -> list[str]:
    """Collibra's values as HTML; none unless the attribute is rich text."""
    attribute = desired.rule.attribute
    if attribute is None or attribute.kind is not AttributeKind.RICH_TEXT:
        return []
    return [str(each) for each in raw_values(desired.rule, desired.source.asset)]


def is_struck_out(desired: DesiredValue) -> bool:
    """Whether the offer is blank because all of its text is struck out."""
    return desired.value is None and any(
        "struck-out text" in rich_text.lost_in_plain(each) for each in rich_texts(desired)
    )


def _limit(column: str) -> int:
    return COLUMN_DESCRIPTION_LIMIT if column else TABLE_DESCRIPTION_LIMIT


def raw_values(rule: Rule, asset: Asset, propagated: Sequence[str] = ()) -> Sequence[AttributeValue]:
    if rule.attribute:
        return asset.attributes.get(rule.attribute.id, ())
    if rule.role:
        return _owners(rule, rule.role, asset)
    if rule.source == "terms":
        return sorted({*(term.name for term in asset.terms), *propagated})
    return _PLAIN_SOURCES[rule.source](asset)


def _owners(rule: Rule, role: Named, asset: Asset) -> list[str]:
    names = [owner.name for owner in asset.owners if owner.role_id == role.id]
    if not names and rule.inherited:
        names = [owner.name for owner in asset.inherited_owners if owner.role_id == role.id]
    labelled = [f"{name}:{role.name}" for name in names]
    return sorted(set(labelled)) if rule.all_owners else labelled[-1:]


_PLAIN_SOURCES: dict[str, Callable[[Asset], Sequence[AttributeValue]]] = {
    "status": lambda asset: [asset.status] if asset.status else [],
    "articulation_score": lambda asset: [] if asset.score is None else [asset.score],
    "average_rating": lambda asset: [] if asset.rating is None else [conversions.nearest_rating(asset.rating)],
    "tags": lambda asset: sorted(set(asset.tags)),
}
