"""Notes who has edited a table in Google, for whichever sync comes to it next."""

from dataclasses import dataclass
from typing import get_args

from catalog_sync.rules.model.edits.authorship import EditorKind, kind_of_editor
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import audit
from catalog_sync.usecases.state.storage.repository import Repository


@dataclass(frozen=True)
class LatestEdit:
    table: str
    editor: EditorKind
    heard: float
    """By our clock, so an audit entry that comes late or twice can only make us more careful."""


LATEST_EDITS = Repository("changes", LatestEdit, lambda each: _key(each.table, each.editor), kind="latest-edit")


def note_edit(services: Services, table: str, principal: str) -> None:
    edit = LatestEdit(table, kind_of_editor(principal), services.clock.now())
    services.store.commit([LATEST_EDITS.put(edit, expires=audit.expiry(services))])


def editors_since(services: Services, table: str, since: float) -> frozenset[EditorKind]:
    edits = LATEST_EDITS.values(services.store, [_key(table, editor) for editor in get_args(EditorKind)])
    return frozenset(edit.editor for edit in edits.values() if edit.heard >= since)


def _key(table: str, editor: EditorKind) -> str:
    return f"{editor}|{table}"
