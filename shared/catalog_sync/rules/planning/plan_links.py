"""Decides which term links a table should gain and lose."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.model.digest import digest
from catalog_sync.rules.model.google import TermLink
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import KnownLink, Record, Step
from catalog_sync.rules.planning.snapshot import Case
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


def as_known(live: Iterable[TermLink], record: Record) -> dict[str, KnownLink]:
    unknown = (KnownLink(each.name, each.column, each.term, glossary.own_id(each.term) or "") for each in live)
    return {link_id(each.name): record.links.get(link_id(each.name), each) for each in unknown}


def wanted_terms(case: Case) -> dict[tuple[str, str], HeldTerm]:
    """By column key and term ID."""
    if not case.book.glossary or not case.book.may_write(case.table):
        return {}
    sending = (source for source in case.feed.live if source.direction.sends)
    direct = {(case.key_of(each.column), term.id): term for each in sending for term in each.asset.terms}
    return direct if "" in _closed_columns(case) else direct | {("", term.id): term for term in case.propagated}


def plan_links(case: Case) -> LinkPlan:
    plan = LinkPlan()
    if not case.sight.links_known or not (case.book.glossary or case.aim.retract):
        return plan
    linked = {(each.column.lower(), each.term) for each in case.record.links.values()}
    wanted, needed = wanted_terms(case), set()
    for (column_key, term_id), term in wanted.items():
        catalog_term = case.published.standing_for(term_id)
        if column_key not in case.columns:
            continue
        if catalog_term is None:
            plan.unpublished.add(term_id)
            message = "Some terms are not in the glossary yet, so they are not linked."
            plan.problems.append(Problem("term_not_published", case.table, message, cause="glossary"))
        elif (column_key, catalog_term) not in linked:
            plan.steps.append(_creation(case, case.columns[column_key], term, catalog_term))
        needed.add((column_key, catalog_term))
    plan.steps += _deletions(case, needed, plan.unpublished)
    return plan


def _creation(case: Case, column: str, term: HeldTerm, catalog_term: str) -> Step:
    new_id = OUR_PREFIX + digest(case.table, column.lower(), catalog_term)
    name = f"{case.sight.entry_name.partition('/entries/')[0]}/entryLinks/{new_id}"
    label = glossary.label(term)
    return Step("link", new_id, column, TARGET, None, label, link=KnownLink(name, column, catalog_term, term.id, label))


def _deletions(case: Case, needed: set[tuple[str, str | None]], unpublished: set[str]) -> Iterable[Step]:
    everything = case.aim.retract and not (case.book.glossary and case.book.may_write(case.table))
    closed = _closed_columns(case)
    missing = {each.id for each in case.feed.missing}
    kept = [each for each in case.feed.kept if each.asset_id in missing or not case.aim.retract]
    held_in_absence = {(case.key_of(each.column), term.id) for each in kept for term in each.terms}
    for known_id, link in case.record.links.items():
        column = link.column.lower()
        is_wanted = (column, link.term) in needed or link.term_id in unpublished
        stays = is_wanted or column in closed or (column, link.term_id) in held_in_absence
        if is_ours(link.name) and (everything or not stays):
            label = case.published.labels.get(link.term) or link.label or link_id(link.term)
            yield Step("link", known_id, link.column, TARGET, label, None, link=link)


def _closed_columns(case: Case) -> set[str]:
    """Where the direction lets nothing flow out. A column that no asset feeds goes by the table's path."""
    sends: dict[str, bool] = {}
    for source in case.feed.live:
        key = case.key_of(source.column)
        sends[key] = sends.get(key, False) or source.direction.sends
    by_path = case.book.direction_at(case.table).sends
    return {key for key in case.columns if not sends.get(key, by_path)}
