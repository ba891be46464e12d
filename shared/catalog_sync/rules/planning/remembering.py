"""How a sync brings a table's record up to date, apart from the steps that land."""

from catalog_sync.rules.assets.table_assets import Feed
from catalog_sync.rules.model.table_state import Record, split_slot
from catalog_sync.rules.planning import plan_links
from catalog_sync.rules.planning.plan import Plan, known_sources
from catalog_sync.rules.planning.snapshot import Case


def follow_successors(case: Case) -> None:
    for memory in case.record.values.values() if case.feed.successors else ():
        if memory.asset_id in case.feed.successors:
            memory.asset_id = case.feed.successors[memory.asset_id]
            memory.reimported = True


def loses_a_source(record: Record, feed: Feed) -> bool:
    """Once the record has forgotten an asset, no hint about that asset leads here any more."""
    staying = {each.asset.id for each in feed.live} | {each.asset_id for each in feed.kept} | feed.successors.keys()
    return any(each.asset_id not in staying for each in record.sources)


def adopt(case: Case, plan: Plan, now: float) -> None:
    """Takes over what holds whether or not the plan's steps land."""
    record = case.record
    record.values, record.sources = plan.memories, known_sources(case)
    record.histories = plan.histories
    targets = {split_slot(slot)[0] for slot in [*record.values, *(step.slot for step in plan.steps)]}
    labels = record.labels | {key: target.label for key, target in case.book.targets.items()}
    record.labels = {key: label for key, label in labels.items() if key in targets}
    record.absent = False
    if not case.aim.terms_only:
        record.checked, record.config_version = now, case.book.version
    if case.knows_columns and any(not each.by_link for each in case.feed.live):
        record.linked = record.linked or now


def note_absence(case: Case) -> None:
    record = case.record
    record.absent, record.links, record.intents = True, {}, []
    record.sources = known_sources(case)
    if not record.sources:
        record.forget()
        record.absent = bool(case.propagated)


def round_off(case: Case) -> None:
    """However far the sync got. A table that was due is kept for the repair; one that was retracted is forgotten."""
    record = case.record
    if not case.aim.terms_only and case.feed.live:
        record.synced = True
        record.sources = record.sources or known_sources(case)
    if case.aim.retract and not case.book.may_write(record.table) and not _has_anything_of_ours(record):
        record.forget()
    record.width = len(record.sources)


def _has_anything_of_ours(record: Record) -> bool:
    has_values = bool(record.values) and not record.absent
    return has_values or bool(record.intents) or any(map(plan_links.is_ours, record.links))
