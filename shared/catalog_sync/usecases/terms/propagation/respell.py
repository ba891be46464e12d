"""Gives the tables that Collibra names the spelling under which lineage knows them, which is Google's."""

from collections.abc import Collection
from contextlib import suppress

from catalog_sync.parallel import in_chunks, in_parallel
from catalog_sync.ports.errors import Refused, Throttled, Unavailable
from catalog_sync.rules.model.refs import TableRef, groups_of
from catalog_sync.rules.runs.run import BATCH_TABLES
from catalog_sync.usecases.shard_groups import ShardGroups
from catalog_sync.usecases.terms.terms_pass import TermsPass


def learn_namesakes(stage: TermsPass, nodes: Collection[str]) -> None:
    """Finds the listed tables that these nodes stand for under another spelling, before their first sync does."""
    if not stage.listed_tables:
        return
    tables = []
    groups: list[tuple[str, list[str]]] = []
    for node in nodes:
        ref = TableRef.parse(node)
        listed = stage.listed_by_lower_case.get(node.lower(), [])
        namesakes = [table for table in listed if not table.startswith(ref.prefix)]
        if ref.is_group:
            groups += groups_of(namesakes).items()
        else:
            tables += namesakes
    learn_spellings(stage, tables)
    for group, shards in groups:
        with suppress(Refused):
            in_google = stage.services.cache(ShardGroups).as_google_spells(TableRef.parse(group), shards)
            if in_google.path != group:
                stage.spellings.add(group, in_google.path)


def learn_spellings(stage: TermsPass, tables: Collection[str]) -> set[str]:
    """Adds to the stage's spellings, and returns the tables about which BigQuery told nothing.

    Only the tables of case-insensitive datasets are read. Their datasets are read for their location anyway.
    """
    bigquery = stage.services.bigquery

    def spelling_of(table: str) -> str | None:
        try:
            if bigquery.dataset(TableRef.parse(table).dataset).is_case_insensitive:
                return bigquery.read(table).path
            return table
        except Throttled:
            raise
        except (Refused, Unavailable):
            return None

    unknown = set()
    for chunk in in_chunks(sorted(set(tables) - stage.spellings.in_google.keys()), BATCH_TABLES):
        for table, in_google in zip(chunk, in_parallel(spelling_of, chunk), strict=True):
            if in_google is None:
                unknown.add(table)
            elif in_google != table:
                stage.spellings.add(table, in_google)
        stage.time_slice.keep_leases()
    return unknown
