"""Migrates the store before a process first uses it.

It takes no lock. Each commit also moves a bookmark, on the condition that nobody else has. So any number of processes
may try at once, any may be killed, and no document is converted twice.
"""

from dataclasses import dataclass
from itertools import islice

from catalog_sync.ports.errors import STORE, Contended, Unavailable
from catalog_sync.ports.store import ABSENT, FORMAT, Store, Write
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import CONTROL, LEASES
from catalog_sync.usecases.state.propagation_documents import PROPAGATION_LEASE
from catalog_sync.usecases.state.repository import Repository
from catalog_sync.usecases.upgrade import from_format_1

WRITES_PER_COMMIT = 400


@dataclass(frozen=True)
class Bookmark:
    format: int = 1
    """The one that the store is wholly in."""
    done_up_to: str = ""
    """The last document that has been converted to the next."""


BOOKMARK = Repository("state", Bookmark, kind="format")


class StoreUpgrade:
    """Remembers that the store is up to date, so that a process looks only once."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._is_done = False

    def ensure(self) -> None:
        while not self._is_done:
            try:
                self._upgrade(self._services.store)
            except Contended:
                continue
            self._is_done = True

    def _upgrade(self, store: Store) -> None:
        bookmark, version = BOOKMARK.versioned(store, Bookmark())
        if bookmark.format == FORMAT:
            return
        if self._services.settings.read_only:
            if from_format_1.has_old_documents(store):
                raise Unavailable(STORE, "it is being upgraded. Try again in a minute, or open the admins' URL.")
            return
        if version == ABSENT:
            version = store.commit([BOOKMARK.put(bookmark, ABSENT), *_shut_out_earlier_versions(store)])[0]
        conversions = from_format_1.conversions(store, after=bookmark.done_up_to)
        while chunk := dict(islice(conversions, WRITES_PER_COMMIT)):
            moved = BOOKMARK.put(Bookmark(bookmark.format, max(chunk)), version)
            version = store.commit([moved, *chunk.values()])[0]
        store.commit([BOOKMARK.put(Bookmark(FORMAT), version), *from_format_1.removals()])


def upgrade_store(services: Services) -> None:
    services.cache(StoreUpgrade).ensure()


def _shut_out_earlier_versions(store: Store) -> list[Write]:
    """Instances of the earlier release may still be running.

    They read the control document before all work, and refuse one in a later format. A pass of theirs that is under
    way can store nothing once its lease is gone.
    """
    writes: list[Write] = [LEASES.delete_key(PROPAGATION_LEASE)]
    for stored in CONTROL.get(store, [""]).values():
        writes.append(CONTROL.put(stored.value, stored.version))
    return writes
