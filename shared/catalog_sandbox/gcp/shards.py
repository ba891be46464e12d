"""Date-sharded tables. The estate's key `project>dataset>prefix*` declares a group, which is one catalog entry."""

import re
from dataclasses import dataclass
from typing import Literal

KIND = "shard_group"
ENTRY_SUFFIX = "@BigQueryDateShardedTable"

_DATED = re.compile(r"(.+>.+>.+)(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])")


@dataclass
class Sharding:
    """What Google's documents leave open. Set these before the first call."""

    shards_have_entries: bool = False
    entry_suffix: str = ENTRY_SUFFIX
    """What follows the prefix in the ID of the group's entry. Empty for the bare prefix."""
    lineage_name: Literal["sharded", "prefix", "wildcard", "shard"] = "sharded"
    """`bigquery:sharded:p.d.events_`, `bigquery:p.d.events_`, `bigquery:p.d.events_*`, or each shard's own name."""


def is_group(path: str) -> bool:
    return path.endswith("*") and not path.startswith("projects/")


def group_of(path: str) -> str:
    """The key that would declare this table's group, or nothing if its name ends in no date."""
    dated = _DATED.fullmatch(path)
    return f"{dated[1]}*" if dated else ""
