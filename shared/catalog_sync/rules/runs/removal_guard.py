"""Holds back a removal when too much of a domain goes missing at once, because lost view rights look the same."""

from collections import Counter
from collections.abc import Iterable, Mapping

from catalog_sync.rules.assets.table_assets import Missing
from catalog_sync.rules.model.collibra import Named
from catalog_sync.rules.model.problems import Problem

MAX_MISSING = 10
MAX_PERCENT = 30
LIMITS = f"over {MAX_MISSING}, and over {MAX_PERCENT}%"
_REASONS_SHOWN = 5


def is_too_much(lost: int, total: int) -> bool:
    return lost > MAX_MISSING and lost * 100 > total * MAX_PERCENT


def count_by_domain(missing: Iterable[Missing]) -> Counter[Named]:
    by_id = {each.id: each.domain for each in missing}
    names = {domain.id: domain for domain in by_id.values()}
    return Counter(names[domain.id] for domain in by_id.values())


def hold(missing: Mapping[Named, int], synced: Mapping[str, int]) -> dict[str, Problem]:
    """Returns why each held domain is held, by its ID. `synced` counts what is missing too."""
    held = {}
    for domain, count in missing.items():
        total = synced.get(domain.id, 0)
        if is_too_much(count, total):
            message = (
                f"{count:,} of the {max(count, total):,} synced assets or terms of the domain "
                f"{domain.name!r} are missing: {LIMITS}. Nothing of it was removed."
            )
            held[domain.id] = Problem("removal_held", "", message, cause=domain.id)
    return held


def summary(held: Iterable[Problem]) -> str:
    reasons = list(dict.fromkeys(problem.message for problem in held))
    if len(reasons) > _REASONS_SHOWN:
        reasons[_REASONS_SHOWN:] = [f"There are {len(reasons) - _REASONS_SHOWN:,} more such reasons."]
    return " ".join(reasons)
