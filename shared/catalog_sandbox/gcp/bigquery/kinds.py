"""What sets external and snapshot tables, and linked and case-insensitive datasets, apart on BigQuery's wire."""

from datetime import UTC, datetime

from catalog_sandbox.gcp.model import Json, Resource

ESTATE_KEYS = ("linked", "case_insensitive", "hive_partition_keys")
"""An estate's short words for what `own_keys` spells out. They never cross the wire."""

_PUBLISHER_NUMBER = "731540286419"


def own_keys(resource: Resource) -> Json:
    """Returns the keys that only this kind of dataset or table has."""
    match resource.kind:
        case "dataset":
            return _of_dataset(resource)
        case "view":
            return {"view": {"query": "SELECT 1"}}
        case "materialized_view":
            return {"materializedView": {"query": "SELECT 1"}}
        case "external":
            return {"externalDataConfiguration": _external_data(resource)}
        case "snapshot":
            return {"snapshotDefinition": _snapshot_definition(resource)}
    return {}


def partition_keys(table: Resource) -> list[str]:
    """The columns of an external table that come from its files' paths."""
    if table.kind != "external":
        return []
    return [key for key in table.properties.get("hive_partition_keys", ()) if key in table.columns]


def _of_dataset(dataset: Resource) -> Json:
    keys: Json = {"type": "DEFAULT"}
    if dataset.properties.get("case_insensitive"):
        keys["isCaseInsensitive"] = True
    if dataset.properties.get("linked"):
        source = {"projectId": _PUBLISHER_NUMBER, "datasetId": dataset.path.partition(">")[2]}
        keys["type"] = "LINKED"
        keys["linkedDatasetSource"] = {"sourceDataset": source}
        keys["linkedDatasetMetadata"] = {"linkState": "LINKED"}
    return keys


def _external_data(table: Resource) -> Json:
    folder = "gs://" + table.path.replace(">", "/")
    configuration: Json = {"sourceFormat": "PARQUET", "sourceUris": [f"{folder}/*"], "autodetect": True}
    if keys := partition_keys(table):
        configuration["hivePartitioningOptions"] = {"mode": "AUTO", "sourceUriPrefix": folder, "fields": keys}
    return configuration


def _snapshot_definition(table: Resource) -> Json:
    project, dataset, name = table.path.split(">")
    taken = datetime.fromtimestamp(table.created_ms / 1000, UTC)
    return {
        "baseTableReference": {"projectId": project, "datasetId": dataset, "tableId": f"{name}_base"},
        "snapshotTime": taken.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    }
