"""Documents of one kind that are read when they are first needed, changed in memory, and written only if changed."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from catalog_sync.parallel import in_chunks
from catalog_sync.ports.store import Store, Write
from catalog_sync.usecases.state.storage.repository import Repository

T = TypeVar("T")

_KEYS_PER_READ = 1000


class WorkingCopy(Generic[T]):
    """For immutable values whose writer holds a lease, so no write has a precondition."""

    def __init__(self, repository: Repository[T], store: Store, meanwhile: Callable[[], None]) -> None:
        self._repository = repository
        self._store = store
        self._meanwhile = meanwhile
        self._stored: dict[str, T | None] = {}
        self._changed: dict[str, T | None] = {}
        self._has_all = False

    def one(self, key: str) -> T | None:
        return self.values([key]).get(key)

    def values(self, keys: Iterable[str]) -> dict[str, T]:
        """Those that exist."""
        wanted = list(keys)
        self._read([key for key in wanted if key not in self._stored])
        found = {}
        for key in wanted:
            value = self._changed.get(key, self._stored.get(key))
            if value is not None:
                found[key] = value
        return found

    def all(self) -> dict[str, T]:
        if not self._has_all:
            list(self._adopt(self._repository.each(self._store)))
            self._has_all = True
        return self._in_memory()

    def tagged(self, tags: Iterable[str]) -> dict[str, T]:
        return {self._repository.key(value): value for value in self.each_tagged(tags)}

    def each_tagged(self, tags: Iterable[str]) -> Iterator[T]:
        """Reads no further than it is asked."""
        wanted = set(tags)
        if not wanted:
            return
        for value in self._in_memory().values():
            if not wanted.isdisjoint(self._repository.tags(value)):
                yield value
        if not self._has_all:
            yield from self._adopt(self._repository.find(self._store, wanted))

    def set(self, key: str, value: T | None) -> None:
        """None deletes it."""
        if key not in self._stored:
            self._read([key])
        if value == self._stored.get(key):
            self._changed.pop(key, None)
        else:
            self._changed[key] = value

    def take_writes(self) -> list[Write]:
        """From now on the changes count as stored."""
        writes: list[Write] = []
        for key, value in sorted(self._changed.items()):
            if value is not None:
                writes.append(self._repository.put(value))
            else:
                writes.append(self._repository.delete_key(key))
        self._stored |= self._changed
        self._changed.clear()
        return writes

    def _in_memory(self) -> dict[str, T]:
        return {key: value for key, value in (self._stored | self._changed).items() if value is not None}

    def _read(self, keys: list[str]) -> None:
        if self._has_all:
            return
        for chunk in in_chunks(keys, _KEYS_PER_READ):
            self._stored |= dict.fromkeys(chunk) | self._repository.values(self._store, chunk)
            self._meanwhile()

    def _adopt(self, values: Iterable[T]) -> Iterator[T]:
        """Yields those that were not in memory yet."""
        for value in values:
            self._meanwhile()
            key = self._repository.key(value)
            if key not in self._stored:
                self._stored[key] = value
                yield value
