"""Works out what has become of the terms that an asset held, and that Collibra does not give it now."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from catalog_sync.rules.model.collibra import AssetName, AssignedTerm
from catalog_sync.rules.model.term_routes import TermRoutes


@dataclass
class LostTerms:
    """A term that is in neither list was taken away, or is gone for good."""

    missing: list[AssignedTerm] = field(default_factory=list)
    """The term, or the asset that it came through, may only be hidden from us."""
    former: list[AssignedTerm] = field(default_factory=list)
    """The configuration no longer follows its route, or no longer counts its type as a term."""


def not_returned(before: Sequence[AssignedTerm], now: Sequence[AssignedTerm]) -> list[AssignedTerm]:
    keys = {term.key for term in now}
    return [term for term in before if term.key not in keys]


def lost_terms(
    before: Sequence[AssignedTerm],
    now: Sequence[AssignedTerm],
    routes: TermRoutes,
    visible: Mapping[str, AssetName],
    purge: Collection[str],
) -> LostTerms:
    """`visible` are the assets that Collibra still has. Of the others, those in `purge` are gone for good."""
    lost = LostTerms()
    held = {term.id for term in now}
    for old in not_returned(before, now):
        is_no_term = old.id in visible and visible[old.id].type_id not in routes.term_type_ids
        unseen = old.relies_on - visible.keys() - held
        if is_no_term or not routes.follows(old.route):
            if old.id not in held:
                lost.former.append(old)
        elif unseen and unseen.isdisjoint(purge):
            lost.missing.append(old)
    return lost
