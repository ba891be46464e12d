"""Two scripts that do a first sync's job without the product's loop: `per-column` and `per-table`.

Both write the same values through Google's own clients, on 16 threads, and back off when refused. They keep no
record, lease or audit trail. They borrow the product's Collibra reader and read 20 tables at a time, so that neither
is held back by a slow way of reading.
"""

import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import lxml.html
from google.api_core.exceptions import TooManyRequests
from google.api_core.retry import Retry, if_exception_type
from google.cloud import bigquery, dataplex_v1

from catalog_sync import wiring
from catalog_sync.adapters.google.clients import GoogleClients
from catalog_sync.parallel import in_chunks
from catalog_sync.rules.model.collibra import Needs
from catalog_sync.rules.model.refs import ColumnRef, TableRef
from catalog_sync.settings import Settings
from tests.benchmarks.estates import CLASSIFICATION, HUB_NUMBER, STEWARD, SYSTEM, full_name

THREADS = 16
TABLES_PER_READ = 20
READS_AT_ONCE = 4
ASPECT_KEY = f"{HUB_NUMBER}.global.governance"
ASPECT_TYPE = f"projects/{HUB_NUMBER}/locations/global/aspectTypes/governance"
BACK_OFF = Retry(if_exception_type(TooManyRequests), initial=0.5, maximum=8, timeout=600)


class Collibra:
    def __init__(self, client):
        self._client = client
        vocabulary = client.vocabulary()
        self._ids = {each.name: each.id for each in (*vocabulary.asset_types, *vocabulary.attribute_types)}
        self._needs = Needs(
            attribute_ids=frozenset({self._ids["Description"], self._ids[CLASSIFICATION]}),
            role_ids=frozenset(role.id for role in vocabulary.roles if role.name == STEWARD),
            tags=True,
            scored_type_ids=frozenset({self._ids["Table"], self._ids["Column"]}),
        )

    def tables(self):
        return sorted(each.full_name.removeprefix(f"{SYSTEM}>") for each in self._client.names([self._ids["Table"]]))

    def read(self, tables):
        """By table: its descriptions and its aspects, each by column."""
        names = list(map(full_name, tables))
        found = {table: ({}, {}) for table in tables}
        for asset in self._client.assets(names, names, self._needs):
            place = ColumnRef.parse(asset.full_name.removeprefix(f"{SYSTEM}>").removesuffix("(column)"))
            table, column = place.table.path, place.column
            descriptions, aspects = found[table]
            descriptions[column] = " ".join(lxml.html.fromstring(self._value(asset, "Description")).itertext())
            aspects[column] = self._aspect(asset)
        return found

    def _aspect(self, asset):
        return {
            "classification": self._value(asset, CLASSIFICATION),
            "status": asset.status,
            "tags": ";".join(asset.tags),
            "contact": {"steward": f"{asset.owners[-1].name}:{STEWARD}"},
            "score": asset.score,
            "rating": asset.rating,
        }

    def _value(self, asset, attribute):
        return asset.attributes[self._ids[attribute]][0]


class Google:
    def __init__(self, clients):
        self._bigquery, self._catalog = clients.bigquery, clients.catalog

    def describe(self, path, descriptions):
        """Returns the name of the table's entry."""
        resource = self._bigquery.get_table(path.replace(">", ".")).to_api_repr()
        resource["description"] = descriptions[""]
        for column in resource["schema"]["fields"]:
            column["description"] = descriptions[column["name"]]
        self._bigquery.update_table(bigquery.Table.from_api_repr(resource), ["description", "schema"])
        return TableRef.parse(path).entry_name(resource["location"])

    def annotate(self, entry, aspects):
        """One read and one write, which keep the fields of others."""
        wanted = {f"Schema.{column}" if column else "": data for column, data in aspects.items()}
        read = {"name": entry, "view": "CUSTOM", "aspect_types": [ASPECT_TYPE]}
        held = dataplex_v1.Entry.pb(self._catalog.get_entry(read, retry=BACK_OFF)).aspects
        write = dataplex_v1.UpdateEntryRequest.pb()(entry={"name": entry}, update_mask={"paths": ["aspects"]})
        for path, data in wanted.items():
            key = f"{ASPECT_KEY}@{path}" if path else ASPECT_KEY
            write.aspect_keys.append(key)
            write.entry.aspects[key].data.CopyFrom(held[key].data)
            write.entry.aspects[key].data.update(data)
        self._catalog.update_entry(dataplex_v1.UpdateEntryRequest.wrap(write), retry=BACK_OFF)


def per_table(google, threads, tables):
    def sync(table, descriptions, aspects):
        google.annotate(google.describe(table, descriptions), aspects)

    _wait_for([threads.submit(sync, table, *values) for table, values in tables.items()])


def per_column(google, threads, tables):
    """Tag Engine's pattern: the table and each of its columns is a job of its own."""
    for table, (descriptions, aspects) in tables.items():
        entry = threads.submit(google.describe, table, descriptions).result()
        _wait_for([threads.submit(google.annotate, entry, {column: data}) for column, data in aspects.items()])


def _wait_for(futures):
    for future in as_completed(futures):
        future.result()


def main(pattern):
    settings = Settings(sqlite_path="baseline.sqlite")
    if not settings.google_endpoint:
        sys.exit("The baselines run only against the sandbox: python -m tests.benchmarks quota")
    collibra, google = Collibra(wiring.cloud(settings, "worker").collibra), Google(GoogleClients(settings))
    write = {"per-column": per_column, "per-table": per_table}[pattern]
    with ThreadPoolExecutor(THREADS) as threads, ThreadPoolExecutor(READS_AT_ONCE) as readers:
        batches = in_chunks(collibra.tables(), TABLES_PER_READ)
        list(readers.map(lambda batch: write(google, threads, collibra.read(batch)), batches))


if __name__ == "__main__":
    main(sys.argv[1])
