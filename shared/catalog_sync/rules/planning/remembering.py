"""How a sync brings a table's record up to date, apart from the steps that land."""

from dataclasses import replace

from catalog_sync.rules.assets.table_assets import TableAssets
from catalog_sync.rules.model.table_state import LastAgreed, TableState, slot_of, split_slot
from catalog_sync.rules.planning import plan_links
from catalog_sync.rules.planning.plan import Plan, known_assets
from catalog_sync.rules.planning.snapshot import TableSnapshot


def follow_successors(snapshot: TableSnapshot) -> None:
    for last_agreed in snapshot.table_state.values.values() if snapshot.assets.successors else ():
        if last_agreed.asset_id in snapshot.assets.successors:
            last_agreed.asset_id = snapshot.assets.successors[last_agreed.asset_id]
            last_agreed.reimported = True


def follow_renamed_columns(snapshot: TableSnapshot) -> None:
    if snapshot.knows_columns:
        agreements = snapshot.table_state.values.items()
        _take_over(snapshot, [each for each in agreements if split_slot(each[0])[1] not in snapshot.columns])


def _take_over(snapshot: TableSnapshot, left_behind: list[tuple[str, LastAgreed]]) -> None:
    """BigQuery keeps the descriptions of a table or column that it renames, so what we wrote there is still ours."""
    if not left_behind:
        return
    column_of = {each.asset.id: snapshot.key_of(each.column) for each in snapshot.assets.live if not each.by_link}
    for slot, agreed in left_behind:
        if agreed.asset_id in column_of and agreed.is_as_written(agreed.google):
            new_slot = slot_of(split_slot(slot)[0], column_of[agreed.asset_id])
            snapshot.table_state.values.setdefault(new_slot, replace(agreed, rebuilt=True))


def loses_an_asset(table_state: TableState, assets: TableAssets) -> bool:
    """Once the record has forgotten an asset, no hint about that asset leads here any more."""
    staying = (
        {each.asset.id for each in assets.live} | {each.asset_id for each in assets.kept} | assets.successors.keys()
    )
    return any(each.asset_id not in staying for each in table_state.sources)


def follow_renamed_table(snapshot: TableSnapshot) -> None:
    """The new table takes over the old one's agreements. The old one stays findable, in case it is synced first."""
    _take_over(snapshot, snapshot.assets.agreed_elsewhere)
    state = snapshot.table_state
    staying = {each.asset.id for each in snapshot.assets.live} | {each.asset_id for each in snapshot.assets.kept}
    if snapshot.assets.renames:
        state.renamed_away = sorted(state.named_by - staying)
    else:
        state.renamed_away = []


def adopt(snapshot: TableSnapshot, plan: Plan, now: float) -> None:
    """Takes over what holds whether or not the plan's steps land."""
    table_state = snapshot.table_state
    table_state.values, table_state.sources = plan.agreements, known_assets(snapshot)
    table_state.histories = plan.histories
    targets = {split_slot(slot)[0] for slot in [*table_state.values, *(step.slot for step in plan.steps)]}
    labels = table_state.labels | {key: target.label for key, target in snapshot.config.targets.items()}
    table_state.labels = {key: label for key, label in labels.items() if key in targets}
    table_state.absent = table_state.never_found = False
    if not snapshot.options.terms_only:
        table_state.checked, table_state.config_version = now, snapshot.config.version
    if snapshot.knows_columns and any(not each.by_link for each in snapshot.assets.live):
        table_state.linked = table_state.linked or now


def note_absence(snapshot: TableSnapshot) -> None:
    table_state = snapshot.table_state
    if not table_state.absent:
        table_state.never_found = table_state.created is None and not table_state.links
    table_state.absent, table_state.links, table_state.intents = True, {}, []
    table_state.sources = known_assets(snapshot)
    # After a rename it is kept until the next repair, for the new table to learn from.
    if not table_state.sources and not snapshot.assets.renames:
        table_state.forget()
        table_state.absent = bool(snapshot.propagated)


def round_off(snapshot: TableSnapshot) -> None:
    """However far the sync got. A table that was due is kept for the repair; one that was retracted is forgotten."""
    table_state = snapshot.table_state
    if not snapshot.options.terms_only and snapshot.assets.live:
        table_state.synced = True
        table_state.sources = table_state.sources or known_assets(snapshot)
    if (
        snapshot.options.retract
        and not snapshot.config.may_write(table_state.table)
        and not _has_anything_of_ours(table_state)
    ):
        table_state.forget()
    table_state.width = len(table_state.sources)


def _has_anything_of_ours(table_state: TableState) -> bool:
    has_values = bool(table_state.values) and not table_state.absent
    return has_values or bool(table_state.intents) or any(map(plan_links.is_ours, table_state.links))
