"""Asks the terms stage to look at something."""

from collections.abc import Iterable
from dataclasses import replace
from uuid import uuid4

from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.documents import TERMS_REQUESTS, TermsRequest
from catalog_sync.usecases.state.jobs import TermsJob

WINDOW_SECONDS = 0.25


def request_pass(
    services: Services,
    tables: Iterable[str] = (),
    look_up: bool = False,
    changed_terms: Iterable[str] = (),
    wanted_terms: Iterable[str] = (),
    renames: Iterable[Rename] = (),
) -> None:
    request = new_request(services, tables, look_up, changed_terms, wanted_terms)
    services.store.commit([TERMS_REQUESTS.put(replace(request, renames=tuple(sorted(renames))))])
    jobs.queue_once(services, [TermsJob()], WINDOW_SECONDS)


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
