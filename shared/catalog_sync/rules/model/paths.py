"""Paths (`project>dataset>table>column`) and the other names that the same things go by.

Work is done a *table* at a time. That word covers views, datasets (tables without columns) and linked catalog
entries outside BigQuery, whose entry name stands in for the path.
"""

import re
import unicodedata
from collections.abc import Iterable

SEPARATOR = ">"
COLUMN_SUFFIX = "(column)"

_PROJECT = re.compile(r"([a-z0-9][a-z0-9.-]{0,252}:)?[a-z0-9][a-z0-9-]{0,62}")
_DATASET = re.compile(r"\w{1,1024}", re.ASCII)
_TABLE_CATEGORIES = ("L", "M", "N", "Pc", "Pd", "Zs")
_ENTRY = re.compile(
    r"projects/([a-z0-9.:-]+)/locations/([a-z0-9-]+)/entryGroups/([@\w.-]+)/entries/([^\x00-\x1f\ud800-\udfff]{1,4000})"
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_LINEAGE_SEGMENT = r"(`(?:[^`]|``)+`|[^`.:]+)"
_LINEAGE_TABLE = re.compile(rf"bigquery:{_LINEAGE_SEGMENT}\.{_LINEAGE_SEGMENT}\.{_LINEAGE_SEGMENT}")


def is_uuid(text: str) -> bool:
    return _UUID.fullmatch(text) is not None


def is_project(text: str) -> bool:
    return _PROJECT.fullmatch(text) is not None


def is_entry(table: str) -> bool:
    return _ENTRY.fullmatch(table) is not None


def entry_parts(name: str) -> tuple[str, str, str, str]:
    """Project, location, entry group and ID."""
    match = _ENTRY.fullmatch(name)
    if match is None:
        raise ValueError(f"{name!r} is not of the form projects/P/locations/L/entryGroups/G/entries/E")
    return match[1], match[2], match[3], match[4]


def levels(path: str) -> list[str]:
    # A column's name may hold the separator; no other level's can.
    return path.split(SEPARATOR, 3)


def join(*parts: str) -> str:
    return SEPARATOR.join(part for part in parts if part)


def split_column(path: str) -> tuple[str, str]:
    """The table or dataset, and the column (empty if the path names none)."""
    if is_entry(path):
        return path, ""
    parts = levels(path)
    return SEPARATOR.join(parts[:3]), "".join(parts[3:])


def project_of(table: str) -> str:
    return entry_parts(table)[0] if is_entry(table) else levels(table)[0]


def dataset_of(table: str) -> str:
    return SEPARATOR.join(levels(table)[:2])


def is_dataset(table: str) -> bool:
    return not is_entry(table) and len(levels(table)) == 2


def covers(outer: str, path: str) -> bool:
    return path == outer or path.startswith(outer + SEPARATOR)


def common_parent(several: Iterable[str]) -> str:
    shared = []
    for names in zip(*map(levels, several), strict=False):
        if len(set(names)) > 1:
            break
        shared.append(names[0])
    return join(*shared)


def naming_fault(table: str) -> str | None:
    """Why BigQuery can hold no dataset or table of this path. Such a name must never reach a URL."""
    parts = table.split(SEPARATOR)
    if len(parts) not in (2, 3):
        return "a path is project>dataset or project>dataset>table"
    if not is_project(parts[0]):
        return f"{parts[0]!r} is not a project ID"
    if not _DATASET.fullmatch(parts[1]):
        return f"{parts[1]!r} is not a dataset name"
    if len(parts) == 3 and not _is_table_name(parts[2]):
        return f"{parts[2]!r} is not a table name"
    return None


def _is_table_name(name: str) -> bool:
    fits = 0 < len(name.encode(errors="replace")) <= 1024
    return fits and all(unicodedata.category(letter).startswith(_TABLE_CATEGORIES) for letter in name)


def from_full_name(full_name: str, systems: Iterable[str]) -> str | None:
    """The path in a Collibra full name, or None where the name is under no system or above a dataset."""
    prefix = max((system for system in systems if full_name.startswith(system + SEPARATOR)), key=len, default=None)
    if prefix is None:
        return None
    parts = levels(full_name[len(prefix) + 1 :])
    if len(parts) == 4:
        parts[3] = parts[3].removesuffix(COLUMN_SUFFIX)
    return SEPARATOR.join(parts) if len(parts) > 1 and all(parts) else None


def entry_name(table: str, location: str) -> str:
    """The catalog entry of a BigQuery dataset or table."""
    project, dataset, *name = levels(table)
    resource = "/".join([f"projects/{project}/datasets/{dataset}", *(f"tables/{each}" for each in name)])
    group = f"projects/{project}/locations/{location.lower()}/entryGroups/@bigquery"
    return f"{group}/entries/bigquery.googleapis.com/{resource}"


def from_resource(name: str) -> str | None:
    """The path in a BigQuery resource name, or in the name of such a resource's catalog entry."""
    resource = name.rpartition("/entryGroups/@bigquery/entries/bigquery.googleapis.com/")[2]
    match = re.fullmatch(r"projects/([^/>]+)/datasets/([^/>]+)(?:/tables/([^/>]+))?", resource)
    path = join(*match.groups("")) if match else ""
    return None if naming_fault(path) else path


def to_lineage_name(table: str) -> str:
    quoted = (f"`{part.replace('`', '``')}`" if re.search(r"[:.,\s`]", part) else part for part in levels(table))
    return "bigquery:" + ".".join(quoted)


def from_lineage_name(name: str) -> str | None:
    """The path of a BigQuery table; None for anything else that lineage knows, such as a dashboard."""
    match = _LINEAGE_TABLE.fullmatch(name)
    if match is None:
        return None
    path = SEPARATOR.join(part[1:-1].replace("``", "`") if part[0] == "`" else part for part in match.groups())
    return None if naming_fault(path) else path
