"""What we assume of Collibra's answers about assets."""

from collections import defaultdict
from collections.abc import Callable
from uuid import UUID

from catalog_sync.adapters.collibra import rows
from catalog_sync.adapters.collibra.graph import KNOWN_TO_FIT, VALUES_PER_FILTER, id_in
from catalog_sync.adapters.collibra.organization import LEVELS_PER_QUERY
from catalog_sync.adapters.collibra.session import Json
from catalog_sync.adapters.probes.collibra.graph_rows import graph_rows
from catalog_sync.adapters.probes.probe import FailedError, ProbeList, expect, need, refusal_fails
from catalog_sync.adapters.probes.site import Site
from catalog_sync.ports.errors import COLLIBRA, Throttled, Unavailable
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.refs import ColumnRef

probe = ProbeList(COLLIBRA)

LONG_LIST = 1000


@probe(
    "Any cap of the server's own on a GraphQL list is at least 70, and the same for every query",
    "A cut read is taken for absence, and values are removed",
    silent=True,
    safeguard="A list that ends at a round number below 70 is read on from there",
)
def lists_are_not_cut_short(site: Site) -> None:
    def assets(fields: str) -> Callable[[int], list[Json]]:
        return lambda offset: graph_rows(site.collibra, fields, limit=LONG_LIST, offset=offset)

    def relations(offset: int) -> list[Json]:
        fields = f"incomingRelations(order: {{id: asc}}, limit: {LONG_LIST}, offset: {offset}) {{id}}"
        found = graph_rows(site.collibra, fields, id_in([site.table_assets[0]["id"]]), limit=1)
        return list(found[0]["incomingRelations"]) if found else []

    reads = [assets(""), assets("type {id} domain {id} tags(limit: 20) {id}")]
    if site.table_assets:
        reads.append(relations)
    lengths = [len(read(0)) for read in reads]
    for read, length in zip(reads, lengths, strict=True):
        if length < LONG_LIST and read(length):
            expect(length >= KNOWN_TO_FIT, f"A list was cut at {length} rows.")
            expect(length == max(lengths), f"One list was cut at {length} rows, and another was longer.")
    need(max(lengths) >= KNOWN_TO_FIT, "70 assets")


@probe("An `in` filter takes 1,000 values, within the call timeout", "Large imports wait for the daily repair")
def filter_takes_1000_ids(site: Site) -> None:
    real = need(graph_rows(site.collibra, "", limit=1), "an asset")[0]["id"]
    made_up = [str(UUID(int=number, version=4)) for number in range(VALUES_PER_FILTER - 1)]
    try:
        with refusal_fails():
            found = graph_rows(site.collibra, "", {"id": {"in": [*made_up, real]}})
    except Unavailable as error:
        if isinstance(error, Throttled) or "time" not in error.detail.lower():
            raise
        raise FailedError("The query timed out.") from error
    expect({"id": real} in found, "The last value in the filter was passed over.")


@probe("`parent` can be nested six deep", "Inherited owners and terms cannot be read")
def parent_nests_six_deep(site: Site) -> None:
    need(graph_rows(site.collibra, "", limit=1, root="domains"), "a domain")
    fields = ""
    for _ in range(LEVELS_PER_QUERY):
        fields = f"parent {{id {fields}}}"
    with refusal_fails():
        graph_rows(site.collibra, fields, limit=1, root="domains")


@probe("`Asset.responsibilities` holds only direct owners", "Inherited owners are written as direct ones", silent=True)
def responsibilities_are_direct(site: Site) -> None:
    owners = "responsibilities(limit: 20) {role {id} asset {id}}"
    fields = f"{owners} domain {{{owners} parent {{{owners}}}}}"
    has_owners = {"responsibilities": {"empty": False}}
    where = {"domain": {"_or": [has_owners, {"parent": has_owners}]}}
    inherits = False
    for asset in graph_rows(site.collibra, fields, where, limit=100):
        for owner in asset["responsibilities"]:
            expect(owner["asset"] == {"id": asset["id"]}, "An asset listed an owner that is not its own.")
        above = _roles(asset["domain"]) | _roles(asset["domain"]["parent"])
        inherits = inherits or bool(above - _roles(asset))
    need(inherits, "an asset that inherits an owner from its domain or community")


@probe(
    "`stringValues` is a list, or CSV with the usual quoting",
    "A choice with a comma is split in two",
    silent=True,
)
def choices_keep_their_commas(site: Site) -> None:
    fields = "attributes: multiValueAttributes(limit: 10) {id createdOn type {id} stringValues}"
    assets = graph_rows(site.collibra, fields, {"multiValueAttributes": {"empty": False}}, limit=200)
    # A comma in a choice is mostly followed by a space.
    assets.sort(key=lambda asset: not any(", " in str(each["stringValues"]) for each in asset["attributes"]))
    has_comma = False
    for asset in assets[:8]:
        by_rest = {each["id"]: each["value"] for each in site.rest_rows("/attributes", assetId=asset["id"])}
        for attribute in asset["attributes"]:
            if choices := by_rest.get(attribute["id"]):
                read = rows.attributes({"attributes": [attribute]}).get(attribute["type"]["id"], ())
                expect(set(read) == set(choices), "The choices differ from those that REST gives.")
                has_comma = has_comma or any("," in choice for choice in choices)
    need(has_comma, "a multi-value attribute with a comma in one of its choices")


@probe(
    "`%`, `_` and `\\` in a name match themselves, whatever else they match",
    "Such a table's columns are taken for absent",
    silent=True,
    safeguard="A column that is known to hold a propagated term is also asked for by its full name",
)
def special_characters_match_themselves(site: Site) -> str:
    assets = site.table_assets + graph_rows(site.collibra, "fullName")
    tried = []
    for character in "%_\\":
        if asset := next((each for each in assets if character in each["fullName"]), None):
            where = id_in([asset["id"]]) | {"fullName": {"startsWith": asset["fullName"]}}
            expect(graph_rows(site.collibra, "", where), f"A name with {character} in it did not match itself.")
            tried.append(character)
    need(tried, "an asset with one of those characters in its name")
    return f"Tried with {' and '.join(tried)}."


@probe("REST leaves out the score of an unscored asset", "0 is written where there is no score", silent=True)
def unscored_asset_has_no_score(site: Site) -> None:
    by_type = defaultdict(list)
    for asset in site.rest_rows("/assets", sortField="ID"):
        if asset.get("articulationScore") is None:
            return
        by_type[asset["type"]["id"]].append(asset["articulationScore"])
    # Scoring rules belong to a type, so a type that scores nothing but 0 is taken to have none.
    for scores in by_type.values():
        expect(len(scores) < 3 or any(scores), "Every asset has a score, and for one whole type it is 0.")
    need(None, "three assets of a type that has no scoring rules")


@probe("REST counts no ratings for an unrated asset", "0 is written where there is no rating", silent=True)
def unrated_asset_has_no_ratings(site: Site) -> None:
    at_zero = [asset for asset in site.rest_rows("/assets", sortField="ID") if not asset.get("avgRating")]
    if all(asset.get("ratingsCount") for asset in at_zero):
        need(len(at_zero) >= 3, "three assets that nobody has rated")
        raise FailedError("Every asset with an average of 0 is said to have ratings.")


@probe(
    "A nested BigQuery column is named `table>a.b(column)` or `table>a>b(column)`",
    "Nested columns are not synced",
)
def nested_columns_have_known_names(site: Site) -> None:
    for table in site.tables:
        nested = {column.lower() for column in table.descriptions if "." in column}
        if not nested or table.path not in site.full_names:
            continue
        full_name = site.full_names[table.path]
        system = full_name.removesuffix(paths.SEPARATOR + table.path)
        where = {"fullName": {"startsWith": full_name + paths.SEPARATOR}}
        columns = set()
        for asset in graph_rows(site.collibra, "fullName", where):
            columns.add(ColumnRef.parse(paths.from_full_name(asset["fullName"], [system]) or "").column.lower())
        if columns & nested:
            return
        leaves = tuple(column.rpartition(".")[2] for column in nested)
        strangers = columns - {column.lower() for column in table.descriptions}
        expect(not any(name.endswith(leaves) for name in strangers), "A nested column is named in another way.")
    need(None, "a table with a RECORD whose fields Collibra has ingested")


def _roles(holder: Json | None) -> set[str]:
    return {owner["role"]["id"] for owner in holder["responsibilities"]} if holder else set()
