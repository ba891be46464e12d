"""The routes for conflicts."""

from typing import Annotated, Literal

from catalog_sync.rules.config.schema import lower_case
from catalog_sync.rules.reporting.resolution import Holdings, Kept
from catalog_sync.usecases.tables import conflicts
from catalog_sync_app.api.routing import In, route
from catalog_sync_app.api.shapes import ConflictOut, Paged, PathPaging
from catalog_sync_app.context import caller, services


class ConflictList(Paged):
    conflicts: list[ConflictOut]


class ResolutionRequest(In):
    keep: Annotated[Literal["collibra", "google"], lower_case]


class ResolutionOut(ConflictOut):
    kept: Kept
    now: Holdings
    """What each side holds afterwards."""
    settled: bool
    """Whether the two sides now say the same."""
    refused: bool
    """Whether the write of the kept value was refused, or failed."""
    message: str


@route("GET", "/conflicts")
def get_conflicts(query: PathPaging) -> ConflictList:
    """The values that were edited on both sides."""
    page = conflicts.list_conflicts(services(), query.path, query.page_size, query.page_token)
    return ConflictList(conflicts=[ConflictOut.of(each) for each in page.items], next_page_token=page.next_token)


@route("POST", "/conflicts/<conflict_id>/resolve", errors=(404, 409))
def resolve_conflict(conflict_id: str, body: ResolutionRequest) -> ResolutionOut:
    """Keeps one side, and says what each holds afterwards. Refused if either has changed again."""
    resolved = conflicts.resolve_conflict(services(), conflict_id, body.keep, caller())
    return ResolutionOut.of(resolved, **dict(ConflictOut.of(resolved.conflict)))
