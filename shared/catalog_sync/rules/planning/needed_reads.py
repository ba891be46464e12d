"""What of a table has to be read in Google before its plan can be made."""

from catalog_sync.rules.config.schema import DESCRIPTION
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.table_state import split_slot
from catalog_sync.rules.planning import desired_values, plan_links
from catalog_sync.rules.planning.snapshot import TableSnapshot


def has_value_work(snapshot: TableSnapshot) -> bool:
    pending = any(not step.link for intent in snapshot.table_state.intents for step in intent.steps)
    pending |= bool(snapshot.table_state.conflicts) and not snapshot.options.terms_only
    return (
        any(desired_values.rules_of(snapshot, each) for each in desired_values.feeding_assets(snapshot))
        or pending
        or bool(_leaving(snapshot))
    )


def is_edited_on_both_sides(snapshot: TableSnapshot) -> bool:
    return not snapshot.options.terms_only and any(
        each.direction is Direction.BOTH_DIRECTIONS for each in snapshot.assets.live
    )


def has_link_work(snapshot: TableSnapshot, suspect: bool) -> bool:
    allowed = snapshot.config.glossary or snapshot.options.retract
    return bool(allowed and (suspect or snapshot.table_state.links or plan_links.wanted_terms(snapshot)))


def has_uncertain_links(snapshot: TableSnapshot) -> bool:
    return any(step.link for intent in snapshot.table_state.intents for step in intent.steps)


def links_an_unseen_column(snapshot: TableSnapshot) -> bool:
    return any(column not in snapshot.columns for column, _ in plan_links.wanted_terms(snapshot))


def aspect_type_keys(snapshot: TableSnapshot) -> list[str]:
    needed = _mapped_targets_in_use(snapshot) | _leaving(snapshot)
    needed |= {conflict.slot for conflict in snapshot.table_state.conflicts}
    needed |= {step.slot for intent in snapshot.table_state.intents for step in intent.steps if step.side == "catalog"}
    return sorted({each.partition(">")[0] for each in needed if not each.startswith(DESCRIPTION)})


def _leaving(snapshot: TableSnapshot) -> set[str]:
    """The slots whose value may have to be withdrawn, whether they are still mapped or not."""
    if snapshot.options.terms_only and not snapshot.options.retract:
        return set()
    present = {each.asset.id for each in desired_values.feeding_assets(snapshot)} | {
        each.asset_id for each in snapshot.assets.kept
    }
    return {
        slot
        for slot, last_agreed in snapshot.table_state.values.items()
        if snapshot.options.retract or last_agreed.asset_id not in present
    }


def _mapped_targets_in_use(snapshot: TableSnapshot) -> set[str]:
    """Those for which either side may have a value."""
    terms = [term.name for term in snapshot.propagated]
    remembered = {split_slot(slot)[0] for slot in snapshot.table_state.values}
    in_use: set[str] = set()
    for source in desired_values.feeding_assets(snapshot):
        for rule in desired_values.rules_of(snapshot, source):
            key = rule.target.key
            if key not in in_use and (
                key in remembered or source.direction.receives or desired_values.raw_values(rule, source.asset, terms)
            ):
                in_use.add(key)
    return in_use
