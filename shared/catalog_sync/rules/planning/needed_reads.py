"""What of a table has to be read in Google before its plan can be made."""

from catalog_sync.rules.config.schema import DESCRIPTION
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.table_state import split_slot
from catalog_sync.rules.planning import desired_values, plan_links
from catalog_sync.rules.planning.snapshot import Case


def has_value_work(case: Case) -> bool:
    pending = any(not step.link for intent in case.record.intents for step in intent.steps)
    pending |= bool(case.record.conflicts) and not case.aim.terms_only
    return (
        any(desired_values.rules_of(case, each) for each in desired_values.all_sources(case))
        or pending
        or bool(_leaving(case))
    )


def is_edited_on_both_sides(case: Case) -> bool:
    return not case.aim.terms_only and any(each.direction is Direction.BOTH_DIRECTIONS for each in case.feed.live)


def has_link_work(case: Case, suspect: bool) -> bool:
    allowed = case.book.glossary or case.aim.retract
    return bool(allowed and (suspect or case.record.links or plan_links.wanted_terms(case)))


def has_uncertain_links(case: Case) -> bool:
    return any(step.link for intent in case.record.intents for step in intent.steps)


def links_an_unseen_column(case: Case) -> bool:
    return any(column not in case.columns for column, _ in plan_links.wanted_terms(case))


def aspect_type_keys(case: Case) -> list[str]:
    needed = _mapped_targets_in_use(case) | _leaving(case)
    needed |= {conflict.slot for conflict in case.record.conflicts}
    needed |= {step.slot for intent in case.record.intents for step in intent.steps if step.side == "catalog"}
    return sorted({each.partition(">")[0] for each in needed if not each.startswith(DESCRIPTION)})


def _leaving(case: Case) -> set[str]:
    """The slots whose value may have to be withdrawn, whether they are still mapped or not."""
    if case.aim.terms_only and not case.aim.retract:
        return set()
    present = {each.asset.id for each in desired_values.all_sources(case)} | {each.asset_id for each in case.feed.kept}
    return {slot for slot, memory in case.record.values.items() if case.aim.retract or memory.asset_id not in present}


def _mapped_targets_in_use(case: Case) -> set[str]:
    """Those for which either side may have a value."""
    terms = [term.name for term in case.propagated]
    remembered = {split_slot(slot)[0] for slot in case.record.values}
    in_use: set[str] = set()
    for source in desired_values.all_sources(case):
        for rule in desired_values.rules_of(case, source):
            key = rule.target.key
            if key not in in_use and (
                key in remembered or source.direction.receives or desired_values.raw_values(rule, source.asset, terms)
            ):
                in_use.add(key)
    return in_use
