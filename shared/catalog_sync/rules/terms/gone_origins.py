"""Origins that Collibra has and Google lacks. Their terms still spread, but the data itself may be unlabelled."""

from collections.abc import Callable, Collection, Iterable

from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.terms import glossary
from catalog_sync.rules.terms.propagation import Edges, IsStop


def dependents(
    edges: Edges, places: Iterable[str], is_stop: IsStop, receivers: Collection[str], is_gone: Callable[[str], bool]
) -> dict[str, set[str]]:
    """For each gone table or column among the places that hold a term: the receivers that only gone ones supply.

    `is_gone` costs a call, so it is asked only about a place whose answer matters.
    """
    supplied: set[str] = set()
    gone = {}
    for place in places:
        below = _below(edges, paths.split_column(place)[0], is_stop, supplied)
        if not any(node in receivers for node in below):
            continue
        if is_gone(place):
            gone[place] = below
        else:
            supplied |= below
    return {place: {node for node in below - supplied if node in receivers} for place, below in gone.items()}


def _below(edges: Edges, origin: str, is_stop: IsStop, supplied: Collection[str]) -> set[str]:
    """All beneath a supplied node is supplied too, so the walk ends there."""
    reached = {origin}
    frontier = [origin]
    while frontier:
        for node in edges.seen.get(frontier.pop(), ()):
            if node not in reached and node not in supplied and not is_stop(node):
                reached.add(node)
                frontier.append(node)
    return reached - {origin}


def gone_problem(place: str, term: HeldTerm, tables: int) -> Problem:
    counted = "1 table gets" if tables == 1 else f"{tables:,} tables get"
    message = f"Google does not have {place}, but {counted} the term {glossary.label(term)} from it."
    return Problem("origin_gone", place, message)
