"""Says what has to be read of a table in Google before its plan can be made."""

from catalog_sync.rules.destinations.kinds import aspect_types_behind
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.table_state import split_slot
from catalog_sync.rules.planning import desired_values, plan_links
from catalog_sync.rules.planning.snapshot import TableSnapshot


def has_value_work(snapshot: TableSnapshot) -> bool:
    """Says whether any mapped value may have to be compared, written or withdrawn."""
    if any(not step.link for step in snapshot.table_state.intended_steps):
        return True
    if snapshot.table_state.conflicts and not snapshot.options.terms_only:
        return True
    for feeding in desired_values.feeding_assets(snapshot):
        if desired_values.rules_of(snapshot, feeding):
            return True
    return bool(_slots_to_withdraw(snapshot))


def is_edited_on_both_sides(snapshot: TableSnapshot) -> bool:
    if snapshot.options.terms_only:
        return False
    return any(feeding.direction is Direction.BOTH_DIRECTIONS for feeding in snapshot.assets.live)


def has_link_work(snapshot: TableSnapshot, suspect: bool) -> bool:
    """Says whether term links may have to change. `suspect` means that Google may have some that we do not know."""
    if not snapshot.config.glossary and not snapshot.options.retract:
        return False
    return bool(suspect or snapshot.table_state.links or plan_links.wanted_terms(snapshot))


def has_uncertain_links(snapshot: TableSnapshot) -> bool:
    """Says whether an earlier write of a term link may or may not have landed."""
    return any(step.link for step in snapshot.table_state.intended_steps)


def links_an_unseen_column(snapshot: TableSnapshot) -> bool:
    """Says whether a term link is wanted on a column whose spelling in Google is not known."""
    return any(column not in snapshot.columns for column, _ in plan_links.wanted_terms(snapshot))


def aspect_type_keys(snapshot: TableSnapshot) -> list[str]:
    """Returns the aspect types for which the table's entry must be read."""
    slots = _slots_to_withdraw(snapshot)
    slots.update(conflict.slot for conflict in snapshot.table_state.conflicts)
    slots.update(step.slot for step in snapshot.table_state.intended_steps if step.side == "catalog")
    keys = _mapped_keys_in_use(snapshot)
    keys.update(split_slot(slot)[0] for slot in slots)
    return sorted(aspect_types_behind(keys))


def _slots_to_withdraw(snapshot: TableSnapshot) -> set[str]:
    """Returns the slots whose value may have to be withdrawn, whether they are still mapped or not."""
    agreements = snapshot.table_state.values
    if snapshot.options.retract:
        return set(agreements)
    if snapshot.options.terms_only:
        return set()
    present = {feeding.asset.id for feeding in desired_values.feeding_assets(snapshot)}
    present.update(known.asset_id for known in snapshot.assets.kept)
    return {slot for slot, last_agreed in agreements.items() if last_agreed.asset_id not in present}


def _mapped_keys_in_use(snapshot: TableSnapshot) -> set[str]:
    """Returns the keys of the mapped destinations for which either side may have a value."""
    terms = [term.name for term in snapshot.propagated]
    agreed = {split_slot(slot)[0] for slot in snapshot.table_state.values}
    in_use: set[str] = set()
    for feeding in desired_values.feeding_assets(snapshot):
        for rule in desired_values.rules_of(snapshot, feeding):
            key = rule.target.key
            if key in in_use:
                continue
            if key in agreed or feeding.direction.receives or desired_values.raw_values(rule, feeding.asset, terms):
                in_use.add(key)
    return in_use
