"""Decides which term links a table should gain and lose."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.model.digest import digest
from catalog_sync.rules.model.google import TermLink
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import KnownTermLink, Step, TableState
from catalog_sync.rules.planning.snapshot import TableSnapshot
from catalog_sync.rules.terms import glossary

OUR_PREFIX = "catalog-sync-"
TARGET = "term"


@dataclass
class LinkPlan:
    steps: list[Step] = field(default_factory=list)
    unpublished: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)


def link_id(name: str) -> str:
    return name.rpartition("/")[2]


def is_ours(name: str) -> bool:
    return link_id(name).startswith(OUR_PREFIX)


def as_known(live: Iterable[TermLink], table_state: TableState) -> dict[str, KnownTermLink]:
    unknown = (KnownTermLink(each.name, each.column, each.term, glossary.own_id(each.term) or "") for each in live)
    return {link_id(each.name): table_state.links.get(link_id(each.name), each) for each in unknown}


def wanted_terms(snapshot: TableSnapshot) -> dict[tuple[str, str], HeldTerm]:
    """By column key and term ID."""
    if not snapshot.config.glossary or not snapshot.config.may_write(snapshot.table):
        return {}
    sending = (source for source in snapshot.assets.live if source.direction.sends)
    direct = {(snapshot.key_of(each.column), term.id): term for each in sending for term in each.asset.terms}
    return direct if "" in _closed_columns(snapshot) else direct | {("", term.id): term for term in snapshot.propagated}


def plan_links(snapshot: TableSnapshot) -> LinkPlan:
    plan = LinkPlan()
    if not snapshot.observed.links_known or not (snapshot.config.glossary or snapshot.options.retract):
        return plan
    linked = {(each.column.lower(), each.term) for each in snapshot.table_state.links.values()}
    wanted, needed = wanted_terms(snapshot), set()
    for (column_key, term_id), term in wanted.items():
        catalog_term = snapshot.published.standing_for(term_id)
        if column_key not in snapshot.columns:
            continue
        if catalog_term is None:
            plan.unpublished.add(term_id)
            message = "Some terms are not in the glossary yet, so they are not linked."
            plan.problems.append(Problem("term_not_published", snapshot.table, message, cause="glossary"))
        elif (column_key, catalog_term) not in linked:
            plan.steps.append(_creation(snapshot, snapshot.columns[column_key], term, catalog_term))
        needed.add((column_key, catalog_term))
    plan.steps += _deletions(snapshot, needed, plan.unpublished)
    return plan


def _creation(snapshot: TableSnapshot, column: str, term: HeldTerm, catalog_term: str) -> Step:
    new_id = OUR_PREFIX + digest(snapshot.table, column.lower(), catalog_term)
    name = f"{snapshot.observed.entry_name.partition('/entries/')[0]}/entryLinks/{new_id}"
    label = glossary.label(term)
    return Step(
        "link", new_id, column, TARGET, None, label, link=KnownTermLink(name, column, catalog_term, term.id, label)
    )


def _deletions(snapshot: TableSnapshot, needed: set[tuple[str, str | None]], unpublished: set[str]) -> Iterable[Step]:
    everything = snapshot.options.retract and not (
        snapshot.config.glossary and snapshot.config.may_write(snapshot.table)
    )
    closed = _closed_columns(snapshot)
    missing = {each.id for each in snapshot.assets.missing}
    kept = [each for each in snapshot.assets.kept if each.asset_id in missing or not snapshot.options.retract]
    held_in_absence = {(snapshot.key_of(each.column), term.id) for each in kept for term in each.terms}
    for known_id, link in snapshot.table_state.links.items():
        column = link.column.lower()
        is_wanted = (column, link.term) in needed or link.term_id in unpublished
        stays = is_wanted or column in closed or (column, link.term_id) in held_in_absence
        if is_ours(link.name) and (everything or not stays):
            label = snapshot.published.labels.get(link.term) or link.label or link_id(link.term)
            yield Step("link", known_id, link.column, TARGET, label, None, link=link)


def _closed_columns(snapshot: TableSnapshot) -> set[str]:
    """Where the direction lets nothing flow out. A column that no asset feeds goes by the table's path."""
    sends: dict[str, bool] = {}
    for source in snapshot.assets.live:
        key = snapshot.key_of(source.column)
        sends[key] = sends.get(key, False) or source.direction.sends
    by_path = snapshot.config.direction_at(snapshot.table).sends
    return {key for key in snapshot.columns if not sends.get(key, by_path)}
