"""What Collibra has for each slot of a table."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from catalog_sync.rules.assets.table_assets import Source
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
from catalog_sync.rules.planning.snapshot import Case
from catalog_sync.rules.values import conversions, rich_text

COLUMN_DESCRIPTION_LIMIT = 1024
TABLE_DESCRIPTION_LIMIT = 16384

# Stands in where Collibra does not know a table that gets propagated terms.
NO_ASSET = Asset("", "", TABLE_TYPE, Named("", ""))


@dataclass(slots=True)
class Offer:
    source: Source
    rule: Rule
    direction: Direction
    value: Any = None
    """In Google's form."""
    unfit: bool = False
    was_cut: bool = False


def all_sources(case: Case) -> list[Source]:
    described = any(not each.column for each in case.feed.live) or any(not each.column for each in case.feed.kept)
    wants_terms = case.propagated or any(not memory.asset_id for memory in case.record.values.values())
    if described or not wants_terms:
        return case.feed.live
    return [Source(NO_ASSET, "", case.book.direction_at(case.table)), *case.feed.live]


def rules_of(case: Case, source: Source) -> Sequence[Rule]:
    rules = case.rules_for(source.asset.type_id)
    if source.asset is NO_ASSET:
        return [rule for rule in rules if rule.source == "terms"]
    return [rule for rule in rules if rule.target.aspect_type] if paths.is_entry(case.table) else rules


def collect(case: Case, problems: list[Problem]) -> dict[str, list[Offer]]:
    offers: dict[str, list[Offer]] = defaultdict(list)
    for source in all_sources(case):
        column = case.columns.get(case.key_of(source.column))
        if column is None:
            problems += _column_not_found(case, source)
            continue
        for rule, direction in _directed(source, rules_of(case, source)):
            offer = Offer(source, rule, direction)
            if direction is Direction.OTHER or _fill(offer, case, column, problems):
                offers[slot_of(rule.target.key, column)].append(offer)
    return offers


def is_expected_absent(source: Source) -> bool:
    return (source.asset.status or "").lower() == MISSING_FROM_SOURCE


def _column_not_found(case: Case, source: Source) -> Iterator[Problem]:
    # An entry without a schema is a thing without columns, such as a bucket.
    has_columns = case.knows_columns and (case.sight.table or len(case.columns) > 1)
    if has_columns and not is_expected_absent(source) and not case.aim.terms_only:
        message = f"Collibra has the column {source.column!r}, but {case.table} in Google does not."
        yield Problem("column_not_found", case.path_of(source.column), message)


def _directed(source: Source, rules: Sequence[Rule]) -> Iterator[tuple[Rule, Direction]]:
    """An attribute is written back from one place only: the asset's oldest link and its first two-way mapping."""
    taken = set()
    for rule in rules:
        if rule.two_way and source.is_oldest_link and rule.source_key not in taken:
            taken.add(rule.source_key)
            yield rule, source.direction
        else:
            yield rule, source.direction.outbound_half


def _fill(offer: Offer, case: Case, column: str, problems: list[Problem]) -> bool:
    """Gives the offer its value, and says whether its target applies here."""
    rule, target = offer.rule, offer.rule.target
    raw = raw_values(rule, offer.source.asset, () if column else [term.name for term in case.propagated])
    if target.aspect_type and target.aspect_type.location not in ("global", case.sight.location):
        if raw:
            name, location = target.aspect_type.name, target.aspect_type.location
            message = f"The aspect type {name} applies only to entries in {location}, so it is not written elsewhere."
            problems.append(Problem("aspect_type_location", case.table, message, cause=name))
        return False
    try:
        offer.value, offer.was_cut = in_googles_form(rule, raw, column)
    except conversions.Unfit as unfit:
        offer.unfit = True
        message = f"A value does not fit {target.label}: {unfit}."
        problems.append(Problem("value_does_not_fit", case.path_of(column), message, cause=message))
    if offer.was_cut and offer.direction.sends:
        message = f"The description is over BigQuery's limit of {_limit(column):,} characters, and was cut."
        problems.append(Problem("description_too_long", case.path_of(column), message))
    return True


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


def rich_texts(offer: Offer) -> list[str]:
    """Collibra's values as HTML; none unless the attribute is rich text."""
    attribute = offer.rule.attribute
    if attribute is None or attribute.kind is not AttributeKind.RICH_TEXT:
        return []
    return [str(each) for each in raw_values(offer.rule, offer.source.asset)]


def is_struck_out(offer: Offer) -> bool:
    """Whether the offer is blank because all of its text is struck out."""
    return offer.value is None and any("struck-out text" in rich_text.lost_in_plain(each) for each in rich_texts(offer))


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
