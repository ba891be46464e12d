"""What we assume of the links between glossary terms and tables."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from catalog_sync.adapters.google.clients import location_of
from catalog_sync.adapters.probes.probe import FailedError, ProbeList, expect, need
from catalog_sync.adapters.probes.services import MARK
from catalog_sync.adapters.probes.site import Site, entry_of
from catalog_sync.ports.errors import CATALOG, Absent, AlreadyThere, Refused
from catalog_sync.rules.model.google import TermLink

probe = ProbeList(CATALOG)

SAMPLED_TERMS = 8
LINK_ID = MARK.replace("_", "-")


@probe(
    "A link can be looked up from either end",
    "Links are written again, or left behind",
    silent=True,
    safeguard="A run drops a hand-made origin only if both ends agree",
)
def link_is_found_from_either_end(site: Site) -> None:
    link = next(_links_from_tables(site), None) or next(_links_from_terms(site), None)
    if link:
        _expect_at_both_ends(site, link)
        return
    need(site.situation.scratch_table, "a term that is linked to a table, or --scratch-table")
    with _scratch_links(site) as (link, _):
        site.links.create(link)
        _expect_at_both_ends(site, link)


@probe("One pair cannot be linked under two IDs", "A term that somebody else linked shows twice", silent=True)
def one_pair_is_linked_once(site: Site) -> None:
    with _scratch_links(site) as (first, second):
        site.links.create(first)
        with suppress(AlreadyThere):
            site.links.create(second)
            raise FailedError("The second link was accepted.")


def _expect_at_both_ends(site: Site, link: TermLink) -> None:
    def is_among(links: list[TermLink]) -> bool:
        return _id(link) in map(_id, links)

    expect(site.eventually(lambda: is_among(site.links.on_entry(link.entry))), "It was not found from its table.")
    from_term = site.eventually(lambda: is_among(_to_term(site, link.term, location_of(link.entry))))
    expect(from_term, "It was not found from its term.")


def _id(link: TermLink) -> str:
    return link.name.rpartition("/")[2]


def _to_term(site: Site, term: str, location: str) -> list[TermLink]:
    """A global glossary's links may be in the table's location or in `global`, and one of the two may refuse."""
    found = []
    refusals = []
    locations = {location, "global"} if location_of(term) == "global" else {location_of(term)}
    for each in sorted(locations):
        try:
            found += site.links.to_term(term, each)
        except Refused as refused:
            refusals.append(refused)
    if len(refusals) == len(locations):
        raise refusals[0]
    return found


def _links_from_tables(site: Site) -> Iterator[TermLink]:
    for table in site.tables:
        with suppress(Absent):
            yield from (link for link in site.links.on_entry(entry_of(table)) if link.term)


def _links_from_terms(site: Site) -> Iterator[TermLink]:
    for term in _glossary_terms(site):
        yield from (link for link in _to_term(site, term, site.tables[0].location) if link.entry)


def _glossary_terms(site: Site) -> list[str]:
    if not site.situation.glossary:
        return []
    _, terms = site.glossary.contents(site.situation.glossary)
    return [term.name for term in terms[:SAMPLED_TERMS]]


@contextmanager
def _scratch_links(site: Site) -> Iterator[tuple[TermLink, TermLink]]:
    """Two links that could tie one term to one place on the scratch table. Both are gone afterwards."""
    table = site.scratch_table()
    entry = entry_of(table)
    terms = _glossary_terms(site) or [link.term for link in _links_from_tables(site)]
    taken = {(link.term, link.column) for link in site.links.on_entry(entry)}
    free = []
    for term in terms:
        if location_of(term) in ("global", table.location):
            free += [(term, column) for column in list(table.descriptions)[:10] if (term, column) not in taken]
    term, column = need(free, "a glossary term that can be linked to the scratch table")[0]
    name = f"{entry.partition('/entries/')[0]}/entryLinks/{LINK_ID}"
    first = TermLink(f"{name}-1", entry, column, term)
    second = replace(first, name=f"{name}-2")
    # These names are ours alone. This clears what a killed run left, and shows that we may delete.
    site.links.delete(first.name)
    site.links.delete(second.name)
    with site.undone_by(lambda: site.links.delete(first.name)), site.undone_by(lambda: site.links.delete(second.name)):
        yield first, second
