"""What we assume of the streaming lineage search."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from catalog_sync.adapters.google.clients import raw
from catalog_sync.adapters.probes.probe import ProbeList, expect, need
from catalog_sync.adapters.probes.site import Site
from catalog_sync.ports.errors import LINEAGE
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.google import Table
from catalog_sync.rules.model.refs import TableRef

probe = ProbeList(LINEAGE)

MAX_LINKS = 10_000


@probe("The streaming search finds what a search by node does", "Terms miss downstream tables", silent=True)
def streaming_search_finds_every_link(site: Site) -> None:
    sources = list(islice(_with_targets(site), 3))
    for table, targets in need(sources, "a table that a job has read in the last 30 days"):
        streamed = {link.target.fully_qualified_name for link in _stream(site, table, 1, MAX_LINKS)}
        expect(targets <= streamed, "It left out a link that a search by node finds.")


@probe(
    "A full lineage answer is cut only in its last level",
    "Past 10,000 links, terms miss downstream tables",
    silent=True,
    safeguard="A full answer is not trusted, and its tables are asked about again",
)
def full_answer_is_cut_in_its_last_level(site: Site) -> None:
    for table, _ in _with_targets(site):
        whole = _stream(site, table, 2, MAX_LINKS)
        # With fewer branches, a search that goes deep first might give the same answer.
        branches = {link.source.fully_qualified_name for link in whole if link.depth == 2}
        if len(branches) >= 2:
            first_level = sum(link.depth == 1 for link in whole)
            cut = _stream(site, table, 2, first_level)
            expect(all(link.depth == 1 for link in cut), "It went on to the second level with the first unfinished.")
            return
    need(None, "a table that feeds two others, each of which feeds another")


@probe(
    "Lineage knows a shard group by its sharded, wildcard or bare-prefix name, or by a shard's own",
    "Terms do not cross the group",
)
def shard_group_has_a_known_lineage_name(site: Site) -> None:
    groups = need({table.ref.group for table in site.tables} - {None}, "a date-sharded table")
    names = {name for _, targets in _with_targets(site) for name in targets if name.startswith("bigquery:")}
    is_known = False
    for group in filter(None, groups):
        for name in names:
            if all(level in name for level in paths.levels(group.prefix)):
                ref = TableRef.from_lineage_name(name)
                expect(ref, "Lineage has a name for it that we cannot read.")
                is_known = is_known or bool(ref and (group.has_shard(ref.path) or ref == group.bare_prefix))
    need(is_known, "a date-sharded table that a job has written from another table in the last 30 days")


def _parent(site: Site, table: Table) -> str:
    return f"projects/{site.clients.project(table.ref.project)}/locations/{table.location}"


def _with_targets(site: Site) -> Iterator[tuple[Table, set[str]]]:
    for table in site.tables:
        request = {"parent": _parent(site, table), "source": {"fully_qualified_name": table.ref.lineage_name}}
        page = next(site.caller(LINEAGE).pages(site.clients.lineage.search_links, request, "lineage.read", ""))
        between_tables = [link for link in page.links if not link.source.field and not link.target.field]
        if between_tables:
            yield table, {link.target.fully_qualified_name for link in between_tables}


def _stream(site: Site, table: Table, depth: int, limit: int) -> list[Any]:
    def read(request: dict[str, Any], **options: Any) -> list[Any]:
        links = []
        for part in map(raw, site.clients.lineage.search_lineage_streaming(request, **options)):
            need(not part.unreachable, "an answer from the table's location")
            links += part.links
        return links

    request = {
        "parent": _parent(site, table),
        "locations": [table.location],
        "root_criteria": {"entities": {"entities": [{"fully_qualified_name": table.ref.lineage_name}]}},
        "direction": "DOWNSTREAM",
        "filters": {"entity_set": "ENTITIES"},
        "limits": {"max_depth": depth, "max_results": limit},
    }
    found: list[Any] = site.caller(LINEAGE).retried(read, request, "lineage.read")
    return found
