"""Asks the terms stage to look at something."""

from collections.abc import Iterable
from uuid import uuid4

from catalog_sync.ports.store import Write
from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.documents import TERMS_REQUESTS, TermsRequest
from catalog_sync.usecases.state.jobs import TermsJob

WINDOW_SECONDS = 0.25
_COMMIT_SECONDS = 1


def request_pass(
    services: Services,
    tables: Iterable[str] = (),
    look_up: bool = False,
    changed_terms: Iterable[str] = (),
    wanted_terms: Iterable[str] = (),
) -> None:
    services.store.commit([TERMS_REQUESTS.put(new_request(services, tables, look_up, changed_terms, wanted_terms))])
    jobs.queue_once(services, [TermsJob()], WINDOW_SECONDS)


def announce_renames(services: Services, renames: Iterable[Rename]) -> Write:
    """Returns the mark, which a plan does not commit. The pass is due once it can have been."""
    jobs.queue_once(services, [TermsJob()], WINDOW_SECONDS, delay=_COMMIT_SECONDS)
    return TERMS_REQUESTS.put(TermsRequest(uuid4().hex, services.clock.now(), renames=tuple(sorted(renames))))


def new_request(
    services: Services,
    tables: Iterable[str] = (),
    look_up: bool = False,
    changed_terms: Iterable[str] = (),
    wanted_terms: Iterable[str] = (),
) -> TermsRequest:
    return TermsRequest(
        uuid4().hex, services.clock.now(), tuple(tables), look_up, tuple(changed_terms), tuple(wanted_terms)
    )
