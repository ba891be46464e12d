"""The description of a BigQuery dataset, table or column."""

from collections.abc import Iterable, Sequence
from typing import Any

from catalog_sync.rules.destinations.bigquery import BigQueryDestination
from catalog_sync.rules.model.collibra import AttributeValue
from catalog_sync.rules.model.google import Table, TablePatch
from catalog_sync.rules.model.observed import ObservedState
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.table_state import Step
from catalog_sync.rules.values import conversions

MAX_COLUMN_CHARACTERS = 1024
MAX_TABLE_CHARACTERS = 16384


class Description(BigQueryDestination):
    form = "bigquery.description"
    plural = "descriptions"
    applies_to_columns = True
    is_removable = False
    why_ours_stays = "BigQuery keeps its text."
    can_write_back = True

    @classmethod
    def recognizes(cls, text: str) -> bool:
        return text.lower() == cls.form

    @classmethod
    def normalize(cls, text: str) -> str:
        return cls.form

    @classmethod
    def keys_to_explain(cls, observed: ObservedState) -> Iterable[str]:
        return [cls.form]

    def read(self, observed: ObservedState, column: str) -> Any:
        assert observed.table is not None
        text = observed.table.descriptions.get(column, "")
        if not text.strip():
            return None
        return text

    def convert(self, values: Sequence[AttributeValue], is_rich: bool, column: str) -> tuple[Any, Problem | None]:
        text = conversions.to_google(values, self.field, rich=is_rich)
        if not isinstance(text, str):
            return None, None
        limit = MAX_COLUMN_CHARACTERS if column else MAX_TABLE_CHARACTERS
        fitted = conversions.cut(text, limit)
        if fitted == text:
            return text, None
        message = f"The description is over BigQuery's limit of {limit:,} characters, and was cut."
        return fitted, Problem("description_too_long", "", message)

    @classmethod
    def accepted_steps(cls, table: Table, steps: list[Step]) -> tuple[list[Step], Problem | None]:
        if table.kind != "MATERIALIZED_VIEW" or not any(step.column for step in steps):
            return steps, None
        own_steps = [step for step in steps if not step.column]
        message = "BigQuery takes no descriptions for the columns of a materialized view."
        return own_steps, Problem("materialized_view", "", message, cause="columns")

    @classmethod
    def add_to_patch(cls, patch: TablePatch, step: Step) -> None:
        if step.column:
            patch.columns.setdefault(step.column, {})["description"] = step.new
        else:
            patch.properties["description"] = step.new
