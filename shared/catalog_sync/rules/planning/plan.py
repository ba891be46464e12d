"""A table's plan. Showing it is the dry run, applying it is the sync, storing it is the audit trail."""

from dataclasses import dataclass

from catalog_sync.rules.model import paths
from catalog_sync.rules.model.history import History
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import Conflict, KnownSource, Memory, Step, split_slot
from catalog_sync.rules.planning import aspects, desired_values
from catalog_sync.rules.planning.aspects import AspectWrite
from catalog_sync.rules.planning.plan_links import plan_links
from catalog_sync.rules.planning.plan_values import plan_values
from catalog_sync.rules.planning.snapshot import Case

DATASETS_REFUSED = "Dataset descriptions are not written, because that needs a right which also edits ACLs."


@dataclass(frozen=True)
class Plan:
    descriptions: list[Step]
    aspects: list[AspectWrite]
    links: list[Step]
    write_backs: list[Step]
    memories: dict[str, Memory]
    histories: dict[str, History]
    conflicts: list[Conflict]
    problems: list[Problem]
    resolved: Conflict | None
    unpublished: set[str]
    awaits_catalog: bool
    """Values are held back for an entry or column that the catalog lacks."""

    @property
    def steps(self) -> list[Step]:
        fields = [step for write in self.aspects for step in write.steps]
        return [*fields, *self.descriptions, *self.links, *self.write_backs]


def make_plan(case: Case) -> Plan:
    values, links = plan_values(case), plan_links(case)
    problems = [*case.feed.problems, *values.problems, *links.problems]
    fields = [step for step in values.steps if step.side == "catalog"]
    entry = case.sight.entry
    ingested = [step for step in fields if entry and (not step.column or step.column in entry.columns)]
    return Plan(
        descriptions=_writable(case, [step for step in values.steps if step.side == "bigquery"], problems),
        aspects=aspects.compose(case, entry, ingested, problems) if entry else [],
        links=links.steps,
        write_backs=[step for step in values.steps if step.side == "collibra"],
        memories=values.memories,
        histories=values.histories,
        conflicts=values.conflicts,
        problems=problems,
        resolved=values.resolved,
        unpublished=links.unpublished,
        awaits_catalog=values.unwritten or len(ingested) < len(fields),
    )


def _writable(case: Case, steps: list[Step], problems: list[Problem]) -> list[Step]:
    if steps and paths.is_dataset(case.table) and not case.aim.describe_datasets:
        problems.append(Problem("dataset_description_refused", case.table, DATASETS_REFUSED, cause="datasets"))
        return []
    if case.sight.table and case.sight.table.kind == "MATERIALIZED_VIEW" and any(step.column for step in steps):
        message = "BigQuery takes no descriptions for the columns of a materialized view."
        problems.append(Problem("materialized_view", case.table, message, cause="columns"))
        return [step for step in steps if not step.column]
    return steps


def has_landed(case: Case, steps: list[Step]) -> list[bool | None]:
    """Whether its destination holds each step that we meant to write. None where we have not seen the destination."""
    sees_collibra = case.knows_columns and not case.aim.terms_only
    offered = desired_values.collect(case, []) if any(step.side == "collibra" for step in steps) else {}

    def asset_of(memory: Memory) -> str:
        return case.feed.successors.get(memory.asset_id, memory.asset_id)

    def holds(step: Step) -> bool | None:
        if step.side == "link":
            return (step.slot in case.record.links) == (step.new is not None) if case.sight.links_known else None
        if step.side == "collibra" and step.memory:
            now = (each.value for each in offered.get(step.slot, []) if each.source.asset.id == asset_of(step.memory))
            return step.memory.collibra in now if sees_collibra else None
        target = case.target(split_slot(step.slot)[0])
        return None if target is None else bool(case.in_google(target, step.column) == step.new)

    return [holds(step) for step in steps]


def known_sources(case: Case) -> list[KnownSource]:
    before = {(each.asset_id, each.column): each for each in case.record.sources}
    live = []
    for source in case.feed.live:
        asset, old = source.asset, before.get((source.asset.id, source.column))
        as_before = old.in_google if old and not case.record.absent else None
        in_google = case.columns.get(case.key_of(source.column)) if case.knows_columns else as_before
        # With no use for terms they are not read, but their links may still be there.
        terms = old.terms if old and not case.book.needs.terms else asset.terms
        live.append(
            KnownSource(asset.id, asset.full_name, asset.domain, source.column, source.by_link, in_google, terms)
        )
    return live + case.feed.kept


def table_not_found(case: Case, dataset_too: bool) -> list[Problem]:
    own = [source for source in case.feed.live if not source.column] or case.feed.live
    if all(map(desired_values.is_expected_absent, own)):
        return []
    absent = paths.dataset_of(case.table) if dataset_too else case.table
    fault = None if paths.is_entry(absent) else paths.naming_fault(absent)
    message = f"Collibra has {absent}, but Google does not" + (f": {fault}." if fault else ".")
    return [Problem("table_not_found", case.table, message, cause=absent if dataset_too else "")]
