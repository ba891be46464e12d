"""Tells who may have written the texts that a table has in Google now: a person, or a program such as dbt."""

from dataclasses import dataclass
from typing import Literal

from catalog_sync.rules.model.edits.history import Sign
from catalog_sync.rules.model.google import Table
from catalog_sync.rules.model.table_state import TableState

RECREATED_LATELY_SECONDS = 3600

EditorKind = Literal["person", "program"]


@dataclass(frozen=True)
class Authorship:
    editors: frozenset[EditorKind] = frozenset()
    """The kinds of editor in the audit entries since the table was last compared. An entry names no column."""
    recreated: frozenset[str] = frozenset()
    """The columns in lower case that were created anew lately, and "" if the whole table was."""

    def sign_at(self, column: str) -> Sign | None:
        """Returns what speaks for a program as the author of a new text there."""
        if "program" in self.editors:
            return "service_account"
        if "" in self.recreated:
            return "rebuild"
        if column.lower() in self.recreated:
            return "new_column"
        return None


def kind_of_editor(principal: str) -> EditorKind:
    if principal.lower().endswith(".gserviceaccount.com"):
        return "program"
    return "person"


def notice_new_columns(table_state: TableState, table: Table, now: float) -> None:
    """Stores which columns were created anew.

    A column has no creation time. It is new if its type has changed, or if we saw the table without it.
    """
    types = table.column_types()
    for column, column_type in types.items():
        if table_state.column_types.get(column, column_type) != column_type:
            table_state.recreated[column] = now
    dropped = table_state.column_types.keys() - types.keys()
    if dropped:
        dropped &= {known.column.lower().replace(">", ".") for known in table_state.sources}
    table_state.column_types = dict.fromkeys(dropped, "") | types


def forget_old_recreations(table_state: TableState, now: float) -> None:
    for column, at in list(table_state.recreated.items()):
        if now - at >= RECREATED_LATELY_SECONDS:
            del table_state.recreated[column]
