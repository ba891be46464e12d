"""Origins that Collibra has and Google lacks. Their terms still spread, but the data itself may be unlabelled."""

from collections.abc import Iterable, Iterator, Mapping

from catalog_sync.rules.model.collibra import HeldTerm
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.terms import glossary
from catalog_sync.rules.terms.graph import Graph, walk
from catalog_sync.rules.terms.origins import Presence
from catalog_sync.rules.terms.propagation import IsStop


def reached_from(graph: Graph, origin: str, is_stop: IsStop) -> Iterator[str]:
    def onward(node: str) -> list[str]:
        return [each for each in graph.fed_by(node) if not is_stop(each)]

    return (node for node in walk(onward, [origin]) if node != origin)


def feeding_any(graph: Graph, tables: Iterable[str], is_stop: IsStop) -> set[str]:
    """The nodes from which a term would reach one of the tables. One in a cycle may count as feeding itself."""

    def feeders(node: str) -> list[str]:
        return [] if is_stop(node) else graph.feeders_of(node)

    return set(walk(feeders, set().union(*map(feeders, tables))))


def without_successor(places: Mapping[str, float], presence: Mapping[str, Presence]) -> list[str]:
    """Of the places in one table that hold one term, each since some time: the gone ones that nothing has replaced.

    A column that had the term all along is no successor. It says nothing of where the gone column's data went.
    """
    newest_present = 0.0
    for place, since in places.items():
        if not presence[place].is_gone:
            newest_present = max(newest_present, since)
    found = []
    for place, since in sorted(places.items()):
        if presence[place].is_gone and newest_present <= max(since, presence[place].last_present):
            found.append(place)
    return found


def gone_problem(place: str, term: HeldTerm, tables: int) -> Problem:
    counted = "1 table gets" if tables == 1 else f"{tables:,} tables get"
    message = f"Google does not have {place}, but {counted} the term {glossary.label(term)} from it."
    return Problem("origin_gone", place, message)
