"""The services as one request's probes call them: unpaced, since the calls are few, but against a deadline."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from catalog_sync.adapters.collibra.session import Json, Session
from catalog_sync.adapters.google.bigquery import GoogleBigQuery
from catalog_sync.adapters.google.catalog import GoogleCatalog
from catalog_sync.adapters.google.clients import Caller, GoogleClients
from catalog_sync.adapters.google.glossary import GoogleGlossary
from catalog_sync.adapters.google.projects import GoogleProjects
from catalog_sync.adapters.google.term_links import GoogleTermLinks
from catalog_sync.adapters.probes.probe import FailedError, need
from catalog_sync.adapters.retries import with_retries
from catalog_sync.ports.errors import ServiceError, Throttled
from catalog_sync.ports.pacing import Clock, Quota
from catalog_sync.ports.store import Store

T = TypeVar("T")

LAST_CALL_SECONDS = 45
"""Of the API's 120 s, this leaves enough for a last slow call, and for undoing what a probe wrote."""
MARK = "catalog_sync_doctor"
"""In every label, text and link that a probe writes."""


class Deadline:
    """Stands in for the pacer, which the adapters ask before each read."""

    def __init__(self, clock: Clock) -> None:
        self.is_lifted = False
        self._clock = clock
        self._last_call = clock.now() + LAST_CALL_SECONDS

    def check(self) -> None:
        if not self.is_lifted and self._clock.now() > self._last_call:
            raise Throttled("The probe", "its time ran out")

    def take(self, quota: Quota, location: str = "") -> bool:
        self.check()
        return False


class ProbedServices:
    def __init__(self, clients: GoogleClients, session: Session | None, store: Store, clock: Clock) -> None:
        self.clients = clients
        self.settings = clients.settings
        self.store = store
        self.clock = clock
        self._session = session
        self._deadline = deadline = Deadline(clock)
        projects = GoogleProjects(clients, clock)
        self.bigquery = GoogleBigQuery(clients, clock, deadline)
        self.catalog = GoogleCatalog(clients, clock, deadline, projects)
        self.glossary = GoogleGlossary(clients, clock, deadline)
        self.links = GoogleTermLinks(clients, clock, deadline, projects)

    @property
    def collibra(self) -> Session:
        self._deadline.check()
        return need(self._session, "CATALOG_SYNC_COLLIBRA_URL")

    def caller(self, service: str) -> Caller:
        return Caller(service, self.clients, self.clock, self._deadline)

    def eventually(self, read: Callable[[], T]) -> T:
        """Gives what was just written a few seconds to show."""
        for _ in range(4):
            if found := read():
                return found
            self.clock.sleep(2)
        return read()

    @contextmanager
    def undone_by(self, undo: Callable[[], None]) -> Iterator[None]:
        """Entered before the write, since one that fails may have landed. `undo` must be safe to repeat."""
        try:
            yield
        finally:
            self._deadline.is_lifted = True
            try:
                with_retries(self.clock, undo)
            except ServiceError as error:
                left = "What this probe wrote may be left behind. Look at the scratch table or asset, and remove it."
                raise FailedError(left) from error
            finally:
                self._deadline.is_lifted = False

    def rest_rows(self, path: str, **parameters: object) -> list[Json]:
        found: list[Json] = self.collibra.page(path, {"limit": 1000, "countLimit": 0} | parameters)["results"]
        return found
