"""Keeps the glossary true to the Collibra terms that our tables hold."""

from collections.abc import Collection
from contextlib import suppress

from catalog_sync.ports.errors import CATALOG, Absent, ServiceError, Throttled, Unavailable
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model.table_state import AuditContext
from catalog_sync.rules.runs.run import SCRATCH_SECONDS, Run
from catalog_sync.rules.terms import glossary
from catalog_sync.rules.terms.glossary import Contents, Published
from catalog_sync.usecases.scheduling.time_slice import TimeSlice
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import problems, terms_requests
from catalog_sync.usecases.state.documents import PLANNED_GLOSSARIES, PUBLISHED, TABLE_SUMMARIES, PlannedGlossary
from catalog_sync.usecases.state.published_terms import published_in
from catalog_sync.usecases.state.run_notes import taking_notes
from catalog_sync.usecases.terms.glossary.edit_glossary import Editor
from catalog_sync.usecases.terms.terms_pass import TermsPass

GLOSSARY_OWNER = "glossary"


def read_glossary(services: Services, name: str) -> Contents:
    return Contents(name, *services.glossary.contents(name))


def link_locations(services: Services) -> list[str]:
    """Term links are stored where their tables are."""
    locations = set(services.settings.lineage_locations)
    for summary in TABLE_SUMMARIES.each(services.store):
        locations.add(summary.location)
    return sorted({each.lower() for each in locations if each})


def publish_terms(stage: TermsPass, name: str, wanted: Collection[str]) -> Published | None:
    """Publishes the wanted terms, and brings those published before up to date. None where the catalog failed."""
    services = stage.services
    terms = stage.terms
    before = published_in(services, name)
    try:
        editor = Editor(services, read_glossary(services, name), stage.why, stage.time_slice.with_time_to_work())
        due = {*wanted, *before.tried}
        for catalog_term in editor.contents.terms:
            if term_id := glossary.own_id(catalog_term):
                due.add(term_id)
        published = editor.publish([terms[each] for each in due if each in terms], before)
    except Throttled:
        raise
    except ServiceError as error:
        if error.service != CATALOG:
            raise
        _note_failure(stage, error, wanted)
        return None
    if (run := stage.time_slice.run) and stage.mode.is_rehearsal:
        planned = PLANNED_GLOSSARIES.put(PlannedGlossary(run.id, published), expires=run.started + SCRATCH_SECONDS)
        services.store.commit([planned])
    else:
        stage.commit(PUBLISHED.put(published))
        problems.report(services, GLOSSARY_OWNER, editor.problems)
    return published


def _note_failure(stage: TermsPass, error: ServiceError, wanted: Collection[str]) -> None:
    stage.mode.report(GLOSSARY_OWNER, [problems.from_error(error)])
    if isinstance(error, Unavailable):
        waiting: set[str] = set()
        edited: set[str] = set()
        for request in stage.requests:
            if request.wanted_terms:
                waiting.update(request.tables)
            edited.update(request.changed_terms)
        again = terms_requests.new_request(stage.services, waiting, changed_terms=edited, wanted_terms=wanted)
        stage.try_again(error, again)


def unpublish_unused(services: Services, config: ResolvedConfig, run: Run, time_slice: TimeSlice) -> None:
    """After a retraction: deletes the terms and categories of ours that nothing, of anybody's, refers to."""
    published = PUBLISHED.one(services.store)
    if published is None or published.glossary is None:
        return
    locations = link_locations(services)
    linked: set[str] = set()
    for summary in TABLE_SUMMARIES.each(services.store):
        linked.update(link.term for link in summary.links.values())

    def is_linked(term: str) -> bool:
        if term in linked or term in notes.used_terms:
            return True
        time_slice.require_time("looking for links to our terms")
        if not any(services.term_links.to_term(term, each) for each in locations):
            return False
        notes.used_terms.add(term)
        time_slice.note_progress()
        return True

    left: set[str] = set()
    audit_context = AuditContext("full_sync", config.version, run.id)
    with taking_notes(services, run) as notes:
        for name in (*published.former, published.glossary):
            with suppress(Absent):
                editor = Editor(services, read_glossary(services, name), audit_context, time_slice)
                editor.delete_unused(is_linked)
                left |= editor.contents.terms.keys()
    services.store.commit([PUBLISHED.put(published.among(left))])
