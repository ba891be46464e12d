"""BigQuery's tables.get, tables.patch, datasets.get and datasets.patch."""

import base64
import copy
import hashlib
from collections import deque
from collections.abc import Iterator
from typing import Any

import json_merge_patch

from catalog_sandbox.gcp import audit, shards
from catalog_sandbox.gcp.bigquery import kinds, labels, schemas
from catalog_sandbox.gcp.model import TABLE_TYPES, Json, Resource
from catalog_sandbox.gcp.world import World

_MAX_DESCRIPTION = 16_384
_MAX_COLUMN_DESCRIPTION = 1024
_MAX_UPDATES = 5
_UPDATE_WINDOW_S = 10
_OUTPUT_ONLY = {"kind", "id", "etag", "selfLink", "type", "location", "creationTime", "lastModifiedTime"}
_NOT_PROPERTIES = {*_OUTPUT_ONLY, "schema", "tableReference", "datasetReference", *kinds.ESTATE_KEYS}
_BLANKS: list[tuple[str, Any]] = [("description", ""), ("labels", {})]


class BigQueryError(Exception):
    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason


def invalid(message: str) -> BigQueryError:
    return BigQueryError(400, "invalid", message)


class BigQuery:
    def __init__(self, world: World) -> None:
        self._world = world

    def get(self, path: str, dataset_view: str | None) -> Json:
        resource = self._find(path, "get")
        if resource.kind == "dataset" and dataset_view != "METADATA":
            # Any other view has the access list, which takes this right wherever fine-grained ACLs are switched on.
            raise _access_denied(path, "bigquery.datasets.getIamPolicy")
        return _shown(resource)

    def patch(self, path: str, body: Json, etag: str | None, update_mode: str | None) -> Json:
        resource = self._find(path, "update")
        if resource.kind == "dataset" and update_mode != "UPDATE_METADATA":
            # Any other mode covers the access list as well.
            raise _access_denied(path, "bigquery.datasets.setIamPolicy")
        self._check_kind(resource, body)
        if etag not in (None, "*", _etag(resource)) and not self._world.quirks.ignores_etags:
            raise BigQueryError(412, "conditionNotMet", "Precondition check failed.")
        _check_description(body.get("description"), _MAX_DESCRIPTION, _label(path))
        if fault := labels.patch_fault(resource.properties.get("labels", {}), body.get("labels")):
            raise invalid(fault)
        columns = resource.columns
        if "schema" in body:
            columns = _patched_columns(resource, body["schema"])
        self._count_update(resource)

        for name in [name for name in columns if name not in resource.columns]:
            self._world.add_column(resource, name, columns[name])
        resource.columns = columns
        sent = {key: value for key, value in body.items() if key not in _NOT_PROPERTIES}
        if "labels" in sent and self._world.quirks.label_patch_replaces_all:
            resource.properties.pop("labels", None)
        resource.properties = without_blank(json_merge_patch.merge(copy.deepcopy(resource.properties), sent))
        self._world.touch(resource)
        self._world.own_writes.append(audit.of_bigquery(self._world, resource, "Change", audit.OWN_PRINCIPAL))
        return _shown(resource)

    def _find(self, path: str, verb: str) -> Resource:
        project, _, *table = path.split(">")
        permission = f"bigquery.{'tables' if table else 'datasets'}.{verb}"
        if not self._world.projects.allows(project, permission):
            raise _access_denied(path, permission)
        path = self._world.as_bigquery_spells(path)
        for level in (">".join(path.split(">")[:2]), path):
            if level not in self._world.resources or shards.is_group(level):
                raise BigQueryError(404, "notFound", f"Not found: {_label(level)}")
        return self._world.resources[path]

    def _check_kind(self, resource: Resource, body: Json) -> None:
        """A linked dataset's own description and labels are the subscriber's. All that it holds is the publisher's."""
        if resource.kind == "dataset":
            return
        if self._world.resources[resource.path.rpartition(">")[0]].properties.get("linked"):
            # The real wording is not known, so this is the one that misleads most.
            raise _access_denied(resource.path, "bigquery.tables.update")
        refusals = self._world.kind_refusals
        if resource.kind in refusals.updates or (resource.kind in refusals.schemas and "schema" in body):
            raise invalid(f"This update is not supported for {_label(resource.path)}.")

    def _count_update(self, resource: Resource) -> None:
        recent = resource.recent_updates = resource.recent_updates or deque(maxlen=_MAX_UPDATES)
        if len(recent) == _MAX_UPDATES and recent[0] > self._world.now() - _UPDATE_WINDOW_S:
            what = "dataset metadata" if resource.kind == "dataset" else "table"
            message = f"Exceeded rate limits: too many {what} update operations for this {what.split()[0]}."
            raise BigQueryError(403, "rateLimitExceeded", message)
        recent.append(self._world.now())


def without_blank(keys: Json) -> Json:
    """BigQuery keeps no empty description, and no empty map of labels."""
    return {key: value for key, value in keys.items() if value is not None and (key, value) not in _BLANKS}


def _shown(resource: Resource) -> Json:
    project, dataset, *table = resource.path.split(">")
    reference = {"projectId": project, "datasetId": dataset}
    common = {
        "id": _id(resource.path),
        "etag": _etag(resource),
        "location": resource.location,
        "creationTime": str(resource.created_ms),
        "lastModifiedTime": str(resource.modified_ms),
    }
    properties = kinds.own_keys(resource)
    properties.update((key, value) for key, value in resource.properties.items() if key not in kinds.ESTATE_KEYS)
    if not table:
        return {**properties, **common, "kind": "bigquery#dataset", "datasetReference": reference}
    shown: Json = {"type": TABLE_TYPES[resource.kind], **properties, **common, "kind": "bigquery#table"}
    shown["tableReference"] = reference | {"tableId": table[0]}
    if resource.columns:
        shown["schema"] = {"fields": schemas.for_bigquery(resource)}
    return shown


def _patched_columns(table: Resource, schema: Any) -> dict[str, Json]:
    if table.kind == "dataset":
        raise invalid('Invalid JSON payload received. Unknown name "schema": Cannot find field.')
    if table.kind == "materialized_view":
        raise invalid("Schema field shouldn't be used as input with a materialized view")
    spelling = {name.lower(): name for name in table.columns}
    columns: dict[str, Json] = {}
    for sent_name, keys in _flattened(schema if isinstance(schema, dict) else {}, ""):
        parent, dot, leaf = sent_name.rpartition(".")
        name = spelling.setdefault(sent_name.lower(), spelling.get(parent.lower(), "") + dot + leaf)
        if name in columns:
            raise invalid(f"Field {sent_name} already exists in schema")
        columns[name] = _patched_column(table, name, keys)
    keys_now = kinds.partition_keys(table)
    keys_sent = [key for key in keys_now if key in columns]
    if keys_sent != keys_now:
        raise invalid(
            "Partition keys modification is not allowed. The update will add or remove partition keys. "
            f"Current partitions are: [{', '.join(keys_now)}], updated partitions are: [{', '.join(keys_sent)}]."
        )
    for name in table.columns:
        if name not in columns:
            raise _mismatch(table, f"Field {name} is missing in new schema")
    return columns


def _flattened(record: Json, prefix: str) -> Iterator[tuple[str, Json]]:
    fields = record.get("fields") or []
    for field in fields if isinstance(fields, list) else [None]:
        if not isinstance(field, dict) or not all(isinstance(field.get(key), str) for key in ("name", "type")):
            raise invalid("Every field of a schema needs a name and a type")
        if not field["name"] or "." in field["name"]:
            raise invalid(f'Invalid field name "{field["name"]}".')
        yield prefix + field["name"], {key: value for key, value in field.items() if key not in ("name", "fields")}
        yield from _flattened(field, f"{prefix}{field['name']}.")


def _patched_column(table: Resource, name: str, sent: Json) -> Json:
    _check_description(sent.get("description"), _MAX_COLUMN_DESCRIPTION, f"field {name}")
    if isinstance(sent.get("policyTags"), dict) and sent["policyTags"].get("names"):
        raise _access_denied(table.path, "bigquery.tables.setCategory")
    old = table.columns.get(name)
    mode = str(sent.get("mode") or "NULLABLE").upper()
    if old is None:
        if mode == "REQUIRED":
            raise _mismatch(table, f"Cannot add required fields to an existing schema. (field: {name})")
        return without_blank(sent)
    if schemas.legacy_type(sent["type"]) != schemas.legacy_type(old["type"]):
        raise _mismatch(table, f"Field {name} has changed type from {old['type']} to {sent['type']}")
    old_mode = str(old.get("mode", "NULLABLE")).upper()
    if mode != old_mode and (old_mode, mode) != ("REQUIRED", "NULLABLE"):
        raise _mismatch(table, f"Field {name} has changed mode from {old_mode} to {mode}")

    # Only these two outlive being left out; sent empty, they are cleared.
    policy_tags = None if "policyTags" in sent else old.get("policyTags")
    governance_tags = sent.get("dataGovernanceTagsInfo", old.get("dataGovernanceTagsInfo")) or None
    kept = {"policyTags": policy_tags, "dataGovernanceTagsInfo": governance_tags}
    stored_mode = old.get("mode") if mode == old_mode else mode
    return without_blank(sent | kept | {"type": old["type"], "mode": stored_mode})


def _check_description(text: Any, limit: int, owner: str) -> None:
    if text is None:
        return
    if not isinstance(text, str):
        raise invalid(f"The description for {owner} is not a string.")
    if len(text.encode("utf-16-le", "surrogatepass")) > 2 * limit:
        raise invalid(f"The description for {owner} is too long. The maximum length is {limit} characters.")


def _etag(resource: Resource) -> str:
    return base64.b64encode(hashlib.sha256(f"{resource.path}@{resource.modified_ms}".encode()).digest()[:16]).decode()


def _id(path: str) -> str:
    return path.replace(">", ":", 1).replace(">", ".")


def _label(path: str) -> str:
    return f"{'Table' if path.count('>') == 2 else 'Dataset'} {_id(path)}"


def _mismatch(table: Resource, cause: str) -> BigQueryError:
    return invalid(f"Provided Schema does not match {_label(table.path)}. {cause}")


def _access_denied(path: str, permission: str) -> BigQueryError:
    cause = f"Permission {permission} denied on {_label(path)[0].lower()}{_label(path)[1:]} (or it may not exist)."
    return BigQueryError(403, "accessDenied", f"Access Denied: {_label(path)}: {cause}")
