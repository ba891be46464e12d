"""What all destinations in BigQuery have in common. `patch.py` puts their changes into one request."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from catalog_sync.rules.destinations.destination import Destination
from catalog_sync.rules.model.google import PLAIN_TEXT, AspectType, Table, TablePatch
from catalog_sync.rules.model.observed import ObservedState
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import Step


class BigQueryDestination(Destination):
    """A text in the metadata of a BigQuery dataset or table. Its `to:` is also its key."""

    plural: ClassVar[str]
    """What messages call values of this kind."""

    side = "bigquery"
    applies_outside_bigquery = False
    permissions = ("bigquery.tables.update",)
    dataset_permissions = ("bigquery.datasets.update",)

    @classmethod
    def bind(cls, text: str, aspect_types: Mapping[str, AspectType]) -> Destination:
        return cls(text, text, PLAIN_TEXT)

    @classmethod
    def find(cls, key: str, observed: ObservedState) -> Destination | None:
        if observed.table is None:
            return None
        return cls(key, key, PLAIN_TEXT)

    @classmethod
    @abstractmethod
    def accepted_steps(cls, table: Table, steps: list[Step]) -> tuple[list[Step], Problem | None]:
        """Leaves out the steps of this kind for which BigQuery would refuse the whole patch, and says why.

        The planner fills in the problem's path.
        """

    @classmethod
    @abstractmethod
    def add_to_patch(cls, patch: TablePatch, step: Step) -> None:
        """Adds the change that a step of this kind makes."""
