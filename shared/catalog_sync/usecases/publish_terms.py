"""Keeps the glossary true to the Collibra terms that our tables hold."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from catalog_sync.rules import glossary
from catalog_sync.rules.glossary import Contents, Published
from catalog_sync.rules.record import Why
from catalog_sync.rules.rulebook import Rulebook
from catalog_sync.rules.runs import Run
from catalog_sync.usecases import marks, problems, runs
from catalog_sync.usecases.edit_glossary import Editor
from catalog_sync.usecases.errors import CATALOG, Absent, ServiceError, Throttled, Unavailable
from catalog_sync.usecases.run_notes import taking_notes
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.shelves import PLANNED_GLOSSARIES, PUBLISHED, RECORD_SUMMARIES, PlannedGlossary
from catalog_sync.usecases.shift import Shift
from catalog_sync.usecases.terms_pass import TermsPass

GLOSSARY_OWNER = "glossary"


def read_glossary(services: Services, name: str) -> Contents:
    return Contents(name, *services.glossary.contents(name))


def published_in(services: Services, name: str | None, run: Run | None = None) -> Published:
    """For a plan, the glossary as the sync would leave it."""
    if name is None:
        return Published()
    is_plan = run is not None and run.dry_run
    planned = PLANNED_GLOSSARIES.one(services.store, run.id) if run and is_plan else None
    published = planned.published if planned else PUBLISHED.one(services.store) or Published()
    return replace(published.moved_to(name), assumed=is_plan)


def link_locations(services: Services) -> list[str]:
    """Links are stored where their tables are."""
    seen = {summary.location for summary in RECORD_SUMMARIES.each(services.store)}
    return sorted({each.lower() for each in (*services.settings.lineage_locations, *seen) if each})


def publish_terms(stage: TermsPass, name: str, wanted: Collection[str]) -> Published | None:
    """Publishes the wanted terms, and brings those published before up to date. None where the catalog failed."""
    services, terms, before = stage.services, stage.terms, published_in(stage.services, name)
    try:
        editor = Editor(services, read_glossary(services, name), stage.why, stage.shift.with_time_to_work())
        due = {*wanted, *before.tried, *filter(None, map(glossary.own_id, editor.contents.terms))}
        published = editor.publish([terms[each] for each in due if each in terms], before)
    except Throttled:
        raise
    except ServiceError as error:
        if error.service != CATALOG:
            raise
        _note_failure(stage, error, wanted)
        return None
    if (run := stage.shift.run) and run.dry_run:
        planned = PLANNED_GLOSSARIES.put(PlannedGlossary(run.id, published), expires=run.started + runs.SCRATCH_SECONDS)
        services.store.commit([planned])
    else:
        stage.commit(PUBLISHED.put(published))
        problems.report(services, GLOSSARY_OWNER, editor.problems)
    return published


def _note_failure(stage: TermsPass, error: ServiceError, wanted: Collection[str]) -> None:
    if not stage.dry_run:
        problems.report(stage.services, GLOSSARY_OWNER, [problems.from_error(error)])
    if isinstance(error, Unavailable):
        waiting = {table for mark in stage.marks if mark.wanted_terms for table in mark.tables}
        edited = {term for mark in stage.marks for term in mark.changed_terms}
        stage.try_again(error, marks.new_mark(stage.services, waiting, changed_terms=edited, wanted_terms=wanted))


def unpublish_unused(services: Services, book: Rulebook, run: Run, shift: Shift) -> None:
    """After a retraction: deletes the terms and categories of ours that nothing, of anybody's, refers to."""
    published = PUBLISHED.one(services.store)
    if published is None or published.glossary is None:
        return
    locations = link_locations(services)
    linked = {link.term for summary in RECORD_SUMMARIES.each(services.store) for link in summary.links.values()}

    def is_linked(term: str) -> bool:
        if term in linked or term in notes.used_terms:
            return True
        shift.require_time(CATALOG, "looking for links to our terms")
        if not any(services.term_links.to_term(term, each) for each in locations):
            return False
        notes.used_terms.add(term)
        shift.note_progress()
        return True

    left: set[str] = set()
    why = Why("full_sync", book.version, run.id)
    with taking_notes(services, run) as notes:
        for name in (*published.former, published.glossary):
            with suppress(Absent):
                editor = Editor(services, read_glossary(services, name), why, shift)
                editor.delete_unused(is_linked)
                left |= editor.contents.terms.keys()
    services.store.commit([PUBLISHED.put(published.among(left))])
