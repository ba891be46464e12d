"""An estate with material for every probe that the stand-ins can answer."""

from test_utils.prefixer import Prefixer

SCRATCH_TABLE = f"acme>tmp>{Prefixer('catalog-sync', 'tests/contract').create_prefix()}"
SCRATCH_ASSET = f"BigQuery>{SCRATCH_TABLE}"
ORDERS = "acme>sales>orders"
GOVERNANCE = "acme.global.governance"
CONFIG = {
    "systems": ["BigQuery"],
    "scope": {"include": ["acme>sales"]},
    "mappings": [{"from": "description", "to": "bigquery.description"}],
    "glossary": "acme.global.collibra",
}
NESTED = {"address": {"type": "RECORD"}, "address.city": {}}


def scratch_table():
    columns = {f"c{n}": {} for n in range(101)} | NESTED
    columns["kept"] = {"description": "Typed by hand", "aspects": {GOVERNANCE: {"status": "Theirs"}}}
    return {"description": "Ours to play with", "labels": {"team": "sales"}, "columns": columns}


def estate():
    attributes = {"Regions": ["North, cold", "South"], "Reviewed": "2026-05-01"}
    assets = {f"BigQuery>{ORDERS}>c{n}(column)": {} for n in range(70)}
    assets[f"BigQuery>{ORDERS}"] = {"domain": "Sales", "score": 50, "attributes": attributes}
    assets[f"BigQuery>{ORDERS}>address.city(column)"] = {}
    assets[SCRATCH_ASSET] = {"attributes": {"Steward's note": "Leave this"}}
    return {
        "aspect_types": {GOVERNANCE: {"status": "string"}},
        "glossaries": ["acme.global.collibra"],
        "google": {
            ORDERS: {"columns": {f"c{n}": {} for n in range(70)} | NESTED, "terms": ["Personal.Email"]},
            SCRATCH_TABLE: scratch_table(),
        },
        "lineage": [
            edge for name in "ab" for edge in ([ORDERS, f"acme>m>{name}"], [f"acme>m>{name}", f"acme>n>{name}"])
        ],
        "collibra": {
            "attribute_types": {"Regions": "multi_value", "Reviewed": "date", "Steward's note": "plain_text"},
            "communities": {"Commerce": {}, "Finance": {}},
            "domains": {"Sales": {"community": "Commerce", "responsibilities": [{"role": "Owner", "group": "Ops"}]}},
            "assets": assets,
        },
    }


def make_history(world, wait):
    """A move, and then an import."""
    world.collibra.patch({"collibra": {"domains": {"Sales": {"community": "Finance"}}}})
    wait(1)
    described = {"attributes": {"Description": "Imported"}, "status": "Accepted"}
    world.collibra.patch({"collibra": {"assets": {f"BigQuery>{ORDERS}>c{n}(column)": described for n in range(6)}}})
    wait(1)


def contents(world):
    """All that a probe must leave as it was, even an empty aspect."""
    return world.google.export(keep_empty=True), world.google.links(), world.collibra.export()
