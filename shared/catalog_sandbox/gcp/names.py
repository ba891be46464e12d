"""How Google spells things. A path is `project>dataset[>table]`, or the name of an entry outside BigQuery."""

import re
from typing import NamedTuple

from catalog_sandbox.gcp.rpc import invalid

PROJECT_ID = r"(?:[a-z0-9][a-z0-9.-]*:)?[a-z0-9][a-z0-9-]*"
LOCATION = rf"projects/({PROJECT_ID})/locations/([a-z0-9-]+)"
ENTRY = re.compile(rf"{LOCATION}/entryGroups/([@\w.-]+)/entries/(.{{1,4000}})")
DOTTED = re.compile(rf"({PROJECT_ID})\.([a-z0-9-]+)\.([A-Za-z0-9_-]+)")
COLUMN_PATH = "Schema."

_BIGQUERY_ENTRY_ID = re.compile(r"bigquery\.googleapis\.com/projects/([^/>]+)/datasets/([^/>]+)(?:/tables/([^/>]+))?")
_SHARDED = "bigquery:sharded:"
_SEGMENT = r"(`(?:[^`]|``)+`|[^`.:]+)"
_LINEAGE_TABLE = re.compile(rf"bigquery:{_SEGMENT}\.{_SEGMENT}\.{_SEGMENT}")


class Dotted(NamedTuple):
    """An aspect type or a glossary."""

    project: str
    location: str
    id: str

    def __str__(self) -> str:
        return ".".join(self)


def parse(pattern: str | re.Pattern[str], name: str, what: str) -> tuple[str, ...]:
    match = re.fullmatch(pattern, name)
    if match is None:
        raise invalid(f"Malformed {what}: '{name}'")
    return match.groups("")


def location_in(name: str) -> str:
    return name.partition("/locations/")[2].partition("/")[0]


def bigquery_resource(path: str) -> str:
    levels = zip(("projects", "datasets", "tables"), path.split(">"), strict=False)
    return "/".join(f"{collection}/{name}" for collection, name in levels)


def bigquery_path(entry_id: str) -> str | None:
    match = _BIGQUERY_ENTRY_ID.fullmatch(entry_id)
    return ">".join(filter(None, match.groups())) if match else None


def column_path(column: str) -> str:
    return COLUMN_PATH + column if column else ""


def lineage_name(path: str) -> str:
    parts = []
    for part in path.split(">"):
        if re.search(r"[:.,\s`]", part):
            part = f"`{part.replace('`', '``')}`"
        parts.append(part)
    return "bigquery:" + ".".join(parts)


def sharded_lineage_name(group: str) -> str:
    return _SHARDED + lineage_name(group.removesuffix("*")).removeprefix("bigquery:")


def lineage_path(name: str) -> str | None:
    if name.startswith(_SHARDED):
        prefix = lineage_path("bigquery:" + name.removeprefix(_SHARDED))
        return prefix and f"{prefix}*"
    match = _LINEAGE_TABLE.fullmatch(name)
    if match is None:
        return None
    parts = []
    for part in match.groups():
        if part.startswith("`"):
            part = part[1:-1].replace("``", "`")
        parts.append(part)
    return ">".join(parts)
