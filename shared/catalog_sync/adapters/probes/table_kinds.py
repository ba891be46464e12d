"""What we assume of date-sharded tables, and of the tables in case-insensitive and linked datasets."""

from catalog_sync.adapters.probes.catalog import INGESTION_SECONDS, expect_aspect_is_taken, free_places
from catalog_sync.adapters.probes.links import scratch_links
from catalog_sync.adapters.probes.probe import ProbeList, expect, need, refusal_fails
from catalog_sync.adapters.probes.site import Site, entry_of
from catalog_sync.ports.errors import CATALOG, Absent
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.google import Table
from catalog_sync.rules.model.refs import TableRef

probe = ProbeList(CATALOG)


@probe(
    "A shard group's entry ID ends in `@BigQueryDateShardedTable`, or is the bare prefix",
    "Shards raise `not_ingested`",
)
def shard_group_has_a_known_entry(site: Site) -> None:
    for table in site.tables:
        if group := table.ref.group:
            names = [each.entry_name(table.location) for each in (group, group.bare_prefix) if each]
            if any(_has_entry(site, name) for name in names):
                return
            # A table with an entry of its own may belong to no group.
            expect(_is_new(site, table) or _has_entry(site, entry_of(table)), "A shard has no entry by any such name.")
    need(None, "a date-sharded table that the catalog has ingested")


@probe(
    "In a case-insensitive dataset, `tables.get` answers in the table's own spelling, which the catalog also uses",
    "Aspects and links stay `not_ingested`",
)
def table_keeps_its_own_spelling(site: Site) -> None:
    for table in site.tables:
        ref = table.ref
        name = paths.levels(ref.path)[-1]
        if ref.is_dataset or ref.group or not site.bigquery.dataset(ref.dataset).is_case_insensitive:
            continue
        with refusal_fails():
            answered = site.bigquery.read(paths.join(ref.dataset, name.swapcase()))
        expect(answered.path == table.path, "BigQuery answered in the spelling that it was asked in.")
        is_ingested = _has_entry(site, entry_of(table))
        expect(is_ingested or _is_new(site, table), "The catalog has no entry in BigQuery's spelling.")
        if is_ingested and name != name.lower():
            return
    need(None, "an ingested table with a capital in its name, in a case-insensitive dataset")


@probe("A linked dataset's tables take aspects and term links", "Each such table raises `refused`")
def linked_table_takes_aspects_and_links(site: Site) -> None:
    dataset = TableRef.parse(need(site.situation.scratch_table, "a --scratch-table in a linked dataset")).dataset
    need(site.bigquery.dataset(dataset).is_linked, "a --scratch-table in a linked dataset")
    table = site.scratch_table()
    place, content = need(list(free_places(site, table).items()), "an aspect type with an optional text")[0]
    expect_aspect_is_taken(site, table, place, content)
    with scratch_links(site) as (link, _), refusal_fails():
        site.links.create(link)


def _has_entry(site: Site, entry: str) -> bool:
    try:
        site.catalog.read(entry, ())
    except Absent:
        return False
    return True


def _is_new(site: Site, table: Table) -> bool:
    return site.clock.now() - table.created < INGESTION_SECONDS
