"""Finds the datasets and tables that we know by how their name or path begins."""

from collections.abc import Iterator

from catalog_sync.ports.store import Index
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import TABLE_SUMMARIES, TableSummary, name_first
from catalog_sync.usecases.state.paging import Page, Position, page_of
from catalog_sync.usecases.state.repository import Stored

_LONGEST_SEARCH = 250


def search_tables(services: Services, search: str, size: int, token: str) -> Page[str]:
    """The datasets and tables that we know: those whose name begins so, then those whose path does."""
    search = search[:_LONGEST_SEARCH]

    def scan(index: Index, prefix: str, after: Position) -> Iterator[Stored[TableSummary]]:
        return TABLE_SUMMARIES.scan(services.store, index, prefix, after=after, page_size=size + 1)

    def read(position: Position) -> Iterator[tuple[Position, list[str]]]:
        # A position's value starts with a letter that says which of the two scans it is in.
        part, after = (position[0][:1], (position[0][1:], position[1])) if position else ("n", None)
        if search and part == "n":
            for each in scan("second", name_first(search), after):
                yield (f"n{each.cursor[0]}", each.cursor[1]), [each.value.table]
        for each in scan("first", search, after if part == "p" else None):
            if not (search and name_first(each.value.table).startswith(name_first(search))):
                yield (f"p{each.cursor[0]}", each.cursor[1]), [each.value.table]

    return page_of(read, size, token)
