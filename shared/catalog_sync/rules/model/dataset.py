"""What a BigQuery dataset decides for all of its tables."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dataset:
    is_linked: bool = False
    """Whether it is a subscription to somebody else's dataset. Its tables are then read-only."""
    is_case_insensitive: bool = False
    """Whether it and its tables answer to their names in any letter case."""
