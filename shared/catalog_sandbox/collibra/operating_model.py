"""The types, roles and statuses that every Collibra has."""

from uuid import NAMESPACE_URL, uuid5


def id_for(kind: str, name: str) -> str:
    """The same in every run, for a resource whose real ID differs by tenant or is not known."""
    return str(uuid5(NAMESPACE_URL, f"collibra:{kind}:{name}"))


def _core(number: int) -> str:
    return f"00000000-0000-0000-0000-{number:012}"


def _catalog(number: int) -> str:
    return f"00000000-0000-0000-0001-{number:012}"


ASSET_TYPES: dict[str, tuple[str, str | None]] = {
    "Asset": (_core(31000), None),
    "Data Asset": (_core(31002), "Asset"),
    "Data Element": (_core(31026), "Data Asset"),
    "Data Structure": (_core(31025), "Data Asset"),
    "Column": (_core(31008), "Data Element"),
    "Data Attribute": (_core(31005), "Data Element"),
    "Table": (_core(31007), "Data Structure"),
    "Schema": (_catalog(400000002), "Data Structure"),
    "Database View": (_catalog(400000009), "Table"),
    "Data Set": (_catalog(400000001), "Data Asset"),
    "Foreign Key": (id_for("AssetType", "Foreign Key"), "Data Asset"),
    "Technology Asset": (_core(31301), "Asset"),
    "Database": (_core(31006), "Technology Asset"),
    "System": (_core(31302), "Technology Asset"),
    "File": (id_for("AssetType", "File"), "Technology Asset"),
    "GCP Project": (_catalog(110000000400), "Technology Asset"),
    "Dataplex Lake": (_catalog(110000000401), "Technology Asset"),
    "Dataplex Zone": (_catalog(110000000402), "Technology Asset"),
    "Business Asset": (_core(31101), "Asset"),
    "Business Term": (_core(11001), "Business Asset"),
    "Acronym": (_core(11003), "Business Term"),
    "Business Dimension": (_core(31105), "Business Asset"),
    "Data Category": (_core(31109), "Business Dimension"),
    "Data Concept": (_core(31113), "Business Dimension"),
    "Data Domain": (_core(31114), "Business Dimension"),
    "Measure": (_core(31104), "Business Asset"),
    "Report": (id_for("AssetType", "Report"), "Business Asset"),
}
"""Each one's ID and parent, parents first."""

ATTRIBUTE_TYPES = {
    "Description": (_core(3114), "rich_text"),
    "Definition": (_core(202), "rich_text"),
    "Note": (_core(3116), "rich_text"),
    "Description from source system": (_catalog(500000074), "plain_text"),
}

REPRESENTS = "BusinessAssetRepresentsDataAsset"
GROUPS = "BusinessAssetGroupsBusinessAsset"
PART_OF = "ColumnIsPartOfTable"
REPRESENTS_COLUMN = "DataAttributeRepresentsColumn"
CATEGORIZES = "DataCategoryCategorizesDataAsset"
_CATEGORIZES_ID = "c0e00000-0000-0000-0000-000000007315"
RELATION_TYPES = {
    REPRESENTS: (_core(7038), "Business Asset", "represents", "represented by", "Data Asset"),
    GROUPS: (_core(7021), "Business Asset", "groups", "is grouped by", "Business Asset"),
    "BusinessTermSynonymBusinessTerm": (_core(7001), "Business Term", "synonym", "synonym of", "Business Term"),
    PART_OF: (_core(7042), "Column", "is part of", "contains", "Table"),
    REPRESENTS_COLUMN: (_core(7094), "Data Attribute", "represents", "represented by", "Column"),
    CATEGORIZES: (_CATEGORIZES_ID, "Data Category", "categorizes", "is categorized by", "Data Asset"),
    "SchemaContainsTable": (_core(7043), "Schema", "contains", "is part of", "Table"),
}

ROLES = {"Owner": _core(5040), "Data Steward": id_for("Role", "Data Steward")}
STATUSES = {"Candidate": _core(5008), "Accepted": _core(5009), "Obsolete": _core(5011)}

DEFAULT_DOMAIN = "Unsorted Assets"
DEFAULT_COMMUNITY = "Unsorted Domains"
DATA_ATTRIBUTES_DOMAIN = "Logical Data Model"
TERM_TYPE = "Business Term"
CATEGORY_TYPE = "Data Category"


def public_id(name: str, *, custom: bool) -> str:
    return "".join(filter(str.isalnum, name.title())) + ("_C" if custom else "")


def type_from_name(full_name: str) -> str:
    if full_name.endswith("(column)"):
        return "Column"
    if full_name.endswith("(foreign key)"):
        return "Foreign Key"
    return ("System", "Database", "Schema", "Table")[min(full_name.count(">"), 3)]


def display_name(full_name: str) -> str:
    return full_name.rpartition(">")[2].removesuffix("(column)").removesuffix("(foreign key)")


def google_path(full_name: str) -> str:
    """The table or dataset that a full name is about; empty if it stops above them."""
    levels = full_name.removesuffix(">").split(">")[1:4]
    return ">".join(levels) if len(levels) > 1 else ""
