"""A table's plan. Showing it is the dry run, applying it is the sync, storing it is the audit trail."""

from dataclasses import dataclass

from catalog_sync.rules.model import paths
from catalog_sync.rules.model.history import History
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import Conflict, KnownAsset, LastAgreed, Step, split_slot
from catalog_sync.rules.planning import aspects, desired_values
from catalog_sync.rules.planning.aspects import AspectWrite
from catalog_sync.rules.planning.plan_links import plan_links
from catalog_sync.rules.planning.plan_values import plan_values
from catalog_sync.rules.planning.snapshot import TableSnapshot

DATASETS_REFUSED = "Dataset descriptions are not written, because that needs a right which also edits ACLs."


@dataclass(frozen=True)
class Plan:
    descriptions: list[Step]
    aspects: list[AspectWrite]
    links: list[Step]
    write_backs: list[Step]
    agreements: dict[str, LastAgreed]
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


def make_plan(snapshot: TableSnapshot) -> Plan:
    values, links = plan_values(snapshot), plan_links(snapshot)
    problems = [*snapshot.assets.problems, *values.problems, *links.problems]
    fields = [step for step in values.steps if step.side == "catalog"]
    entry = snapshot.observed.entry
    ingested = [step for step in fields if entry and (not step.column or step.column in entry.columns)]
    return Plan(
        descriptions=_writable(snapshot, [step for step in values.steps if step.side == "bigquery"], problems),
        aspects=aspects.compose(snapshot, entry, ingested, problems) if entry else [],
        links=links.steps,
        write_backs=[step for step in values.steps if step.side == "collibra"],
        agreements=values.agreements,
        histories=values.histories,
        conflicts=values.conflicts,
        problems=problems,
        resolved=values.resolved,
        unpublished=links.unpublished,
        awaits_catalog=values.unwritten or len(ingested) < len(fields),
    )


def _writable(snapshot: TableSnapshot, steps: list[Step], problems: list[Problem]) -> list[Step]:
    if steps and paths.is_dataset(snapshot.table) and not snapshot.options.describe_datasets:
        problems.append(Problem("dataset_description_refused", snapshot.table, DATASETS_REFUSED, cause="datasets"))
        return []
    if (
        snapshot.observed.table
        and snapshot.observed.table.kind == "MATERIALIZED_VIEW"
        and any(step.column for step in steps)
    ):
        message = "BigQuery takes no descriptions for the columns of a materialized view."
        problems.append(Problem("materialized_view", snapshot.table, message, cause="columns"))
        return [step for step in steps if not step.column]
    return steps


def has_landed(snapshot: TableSnapshot, steps: list[Step]) -> list[bool | None]:
    """Whether its destination holds each step that we meant to write. None where we have not seen the destination."""
    sees_collibra = snapshot.knows_columns and not snapshot.options.terms_only
    candidates = desired_values.collect(snapshot, []) if any(step.side == "collibra" for step in steps) else {}

    def asset_of(last_agreed: LastAgreed) -> str:
        return snapshot.assets.successors.get(last_agreed.asset_id, last_agreed.asset_id)

    def holds(step: Step) -> bool | None:
        if step.side == "link":
            return (
                (step.slot in snapshot.table_state.links) == (step.new is not None)
                if snapshot.observed.links_known
                else None
            )
        if step.side == "collibra" and step.last_agreed:
            now = (
                each.value
                for each in candidates.get(step.slot, [])
                if each.source.asset.id == asset_of(step.last_agreed)
            )
            return step.last_agreed.collibra in now if sees_collibra else None
        target = snapshot.target(split_slot(step.slot)[0])
        return None if target is None else bool(snapshot.in_google(target, step.column) == step.new)

    return [holds(step) for step in steps]


def known_assets(snapshot: TableSnapshot) -> list[KnownAsset]:
    before = {(each.asset_id, each.column): each for each in snapshot.table_state.sources}
    live = []
    for source in snapshot.assets.live:
        asset, old = source.asset, before.get((source.asset.id, source.column))
        as_before = old.in_google if old and not snapshot.table_state.absent else None
        in_google = snapshot.columns.get(snapshot.key_of(source.column)) if snapshot.knows_columns else as_before
        # With no use for terms they are not read, but their links may still be there.
        terms = old.terms if old and not snapshot.config.needs.terms else asset.terms
        live.append(
            KnownAsset(asset.id, asset.full_name, asset.domain, source.column, source.by_link, in_google, terms)
        )
    return live + snapshot.assets.kept


def table_not_found(snapshot: TableSnapshot, dataset_too: bool) -> list[Problem]:
    own = [source for source in snapshot.assets.live if not source.column] or snapshot.assets.live
    if all(map(desired_values.is_expected_absent, own)):
        return []
    absent = paths.dataset_of(snapshot.table) if dataset_too else snapshot.table
    fault = None if paths.is_entry(absent) else paths.naming_fault(absent)
    message = f"Collibra has {absent}, but Google does not" + (f": {fault}." if fault else ".")
    return [Problem("table_not_found", snapshot.table, message, cause=absent if dataset_too else "")]
