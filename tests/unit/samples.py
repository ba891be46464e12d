"""Sample types, configurations, assets and terms for the tests of the rules."""

from dataclasses import replace

from catalog_sync.rules.assets.external_ids import ExternalId
from catalog_sync.rules.assets.linking import Linker
from catalog_sync.rules.config import binding
from catalog_sync.rules.config.resolved import Names
from catalog_sync.rules.config.schema import Config, PropagationSection
from catalog_sync.rules.model import collibra, google
from catalog_sync.rules.model.collibra import AttributeKind, Named
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.google import Field
from catalog_sync.rules.model.table_state import Conflict, TableState

BOTH = "BOTH_DIRECTIONS"
TO_GOOGLE = "TO_THIRD_PARTY"
FROM_GOOGLE = "FROM_THIRD_PARTY"
NEITHER = "OTHER"

ORDERS = "acme>sales>orders"
GLOSSARY = "projects/111/locations/global/glossaries/collibra"
PERSON = "ana@example.com"
DBT = "dbt@acme.iam.gserviceaccount.com"
DAY = 24 * 3600

# What Collibra and the catalog have

ASSET_TYPES = {
    "Schema": collibra.AssetType(collibra.SCHEMA_TYPE, "Schema"),
    "Table": collibra.AssetType(collibra.TABLE_TYPE, "Table"),
    "View": collibra.AssetType("view-type", "View", collibra.TABLE_TYPE),
    "Column": collibra.AssetType(collibra.COLUMN_TYPE, "Column"),
    "Foreign Key": collibra.AssetType("key-type", "Foreign Key"),
}
ATTRIBUTES = {
    "description": collibra.AttributeType(collibra.DESCRIPTION_ATTRIBUTE, "Description", AttributeKind.RICH_TEXT),
    "note": collibra.AttributeType("note-id", "Note", AttributeKind.PLAIN_TEXT),
    "security": collibra.AttributeType("security-id", "Security", AttributeKind.SINGLE_VALUE),
    "regions": collibra.AttributeType("regions-id", "Regions", AttributeKind.MULTI_VALUE),
    "rows": collibra.AttributeType("rows-id", "Rows", AttributeKind.NUMERIC),
}
VOCABULARY = collibra.Vocabulary(
    tuple(ASSET_TYPES.values()), tuple(ATTRIBUTES.values()), (Named("Steward", "Steward"), Named("Owner", "Owner"))
)

_GOVERNANCE_FIELDS = {
    "note": Field("string"),
    "security": Field("string"),
    "html": Field("richText"),
    "level": Field("enum", enum_values=("Public", "Secret")),
    "number": Field("double"),
    "list": Field("array", item=Field("string")),
    "contact": Field("record"),
    "contact.steward": Field("string"),
}
_STRICT_FIELDS = {"key": Field("string", required=True), "extra": Field("string")}
_GOVERNANCE = google.AspectType("acme", "111", "global", "governance", "Governance", _GOVERNANCE_FIELDS)
ASPECT_TYPES = {
    "acme.global.governance": _GOVERNANCE,
    "111.global.governance": _GOVERNANCE,
    "acme.global.strict": google.AspectType("acme", "111", "global", "strict", "Strict", _STRICT_FIELDS),
    "acme.eu.local": google.AspectType("acme", "111", "eu", "local", "Local", {"note": Field("string")}),
}


def target(name):
    """`description`, a field of the governance aspect, or any other target in full."""
    if name == "description":
        return "bigquery.description"
    return name if ">" in name else f"acme.global.governance>{name}"


def mapping(source, to=None, **keys):
    """From an attribute or another source, to the target of the same name unless `to` is given."""
    keys["to"] = target(to or source)
    if source in ATTRIBUTES and source != "description":
        return {"from": "attribute", "attribute": ATTRIBUTES[source].name, **keys}
    return {"from": source, **keys}


def bound(*mappings, direction=TO_GOOGLE, overrides=(), vocabulary=VOCABULARY, **keys):
    """A configuration with its names looked up, and its mistakes. A mapping may be given by its source alone."""
    directions = {"default": direction, "description": "By ticket"}
    directions["overrides"] = [{"path": path, "direction": name} for path, name in overrides]
    mappings = [mapping(each) if isinstance(each, str) else each for each in mappings]
    config = Config.model_validate({"systems": ["BigQuery"], "mappings": mappings, "directions": directions, **keys})
    names = Names(
        vocabulary,
        aspect_types=ASPECT_TYPES,
        unreadable={"acme.global.gone": "There is no such aspect type."},
        glossary=GLOSSARY if config.glossary else None,
    )
    return binding.bind(config, 1, names)


def configuration(*mappings, **keys):
    config, mistakes = bound(*mappings, **keys)
    assert not mistakes
    return config


def propagation(**keys):
    return PropagationSection.model_validate(keys)


def asset(path, kind=None, asset_id=None, system="BigQuery"):
    """Its ID is its path, unless one is given."""
    kind = kind or {1: "Schema", 2: "Table"}.get(path.count(">"), "Column")
    return collibra.Asset(asset_id or path, f"{system}>{path}", ASSET_TYPES[kind].id, Named("sales-id", "Sales"))


def owners(*names, role="Steward"):
    return tuple(collibra.Owner(role, name) for name in names)


def term(name, group="Privacy", parents=(), communities=(), definition="", term_id=None):
    """Its ID is its name in lower case, unless one is given."""
    above = tuple(Named(f"{each}-id", each) for each in communities)
    return collibra.Term(term_id or name.lower(), name, Named(f"{group}-id", group), above, definition, tuple(parents))


def relation_type(public_id):
    return collibra.RelationType("relation-id", public_id)


def glossary_item(name, display_name, parent=""):
    """The names are relative to the glossary, as in `terms/email`."""
    return google.GlossaryItem(f"{GLOSSARY}/{name}", display_name, f"{GLOSSARY}/{parent}".rstrip("/"))


def external_id(linked_asset, table, column="", created=1, direction=None):
    own_table = ">".join(linked_asset.full_name.split(">")[1:4])
    identifier = f"{table}>{column}" if column else table
    link = ExternalId(linked_asset.id, linked_asset.full_name, "bigquery", identifier, created)
    return replace(link, table=table, column=column, own_table=own_table, direction=direction and Direction(direction))


def assets_by_table(config, assets, external_ids, tables, first_synced=None):
    """`first_synced` says when each table was first synced, if it was."""
    table_states = {table: TableState(table, linked=at) for table, at in (first_synced or {}).items()}
    return Linker(config, external_ids, table_states).assets_by_table(assets, tables)


def conflict(in_collibra, in_google, table=ORDERS):
    label = target("description")
    return Conflict(table, f"{label}@", ORDERS, f"BigQuery>{ORDERS}", table, label, "Agreed", in_collibra, in_google)
