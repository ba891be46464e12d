"""Leases keep two workers from writing to one table at once. They are needed because catalog entries have no etag."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from uuid import uuid4

from catalog_sync.ports.errors import Contended, ServiceError
from catalog_sync.ports.pacing import Lane
from catalog_sync.ports.store import ABSENT, Write
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import LEASES, LeaseNote
from catalog_sync.usecases.state.storage.repository import until_uncontended


class Lease:
    """What is committed through it fails with Contended once somebody else has taken it over."""

    def __init__(self, services: Services, note: LeaseNote, version: str) -> None:
        self._services = services
        self._note = note
        self._version = version
        self._released = False

    def commit(self, writes: Sequence[Write] = ()) -> list[str]:
        """Returns each write's new version."""
        note = _fresh_note(self._services, self._note.name)
        versions = self._services.store.commit([LEASES.put(note, self._version), *writes])
        self._version = versions[0]
        self._note = note
        return versions[1:]

    def keep(self) -> None:
        """Makes sure that the next call's timeout fits inside the lease."""
        if self._note.until - self._services.clock.now() < 2 * self._services.settings.call_timeout_seconds:
            self.commit()

    def release(self, writes: Sequence[Write] = ()) -> None:
        self._services.store.commit([LEASES.delete(self._note, self._version), *writes])
        self._released = True

    def abandon(self) -> None:
        if not self._released:
            # It runs out by itself if this fails.
            with suppress(Contended, ServiceError):
                self.release()


class PretendedLease(Lease):
    """The lease that a plan gets. It keeps nobody out, and stores nothing that is committed through it."""

    def __init__(self) -> None:
        pass

    def commit(self, writes: Sequence[Write] = ()) -> list[str]:
        return [ABSENT] * len(writes)

    def keep(self) -> None:
        pass

    def release(self, writes: Sequence[Write] = ()) -> None:
        pass


@contextmanager
def leasing(services: Services, names: Iterable[str], lane: Lane | None = None) -> Iterator[dict[str, Lease]]:
    """Takes the leases that are free. An edit also takes those of bulk work that has not committed to a write."""
    wanted = list(names)
    leases = until_uncontended(lambda: _take(services, wanted, lane))
    try:
        yield leases
    finally:
        for lease in leases.values():
            lease.abandon()


def is_leased(services: Services, name: str) -> bool:
    note = LEASES.one(services.store, name)
    return note is not None and note.until > services.clock.now()


def _take(services: Services, names: list[str], lane: Lane | None) -> dict[str, Lease]:
    stored = LEASES.get(services.store, names)
    now = services.clock.now()
    notes = []
    puts = []
    for name in names:
        expected = ABSENT
        if held := stored.get(name):
            if not _can_take_over(held.value, now, lane):
                continue
            expected = held.version
        note = _fresh_note(services, name, gives_way=lane == "bulk")
        notes.append(note)
        puts.append(LEASES.put(note, expected))
    if not puts:
        return {}
    versions = services.store.commit(puts)
    return {note.name: Lease(services, note, version) for note, version in zip(notes, versions, strict=True)}


def _can_take_over(held: LeaseNote, now: float, lane: Lane | None) -> bool:
    return held.until <= now or (held.gives_way and lane == "edits")


def _fresh_note(services: Services, name: str, gives_way: bool = False) -> LeaseNote:
    return LeaseNote(name, uuid4().hex, services.clock.now() + services.settings.lease_seconds, gives_way)
