"""Lists a glossary's links from the terms' side, which takes far fewer calls than asking table by table."""

from collections.abc import Iterable
from itertools import product

from catalog_sync.parallel import in_parallel
from catalog_sync.ports.errors import CATALOG, Refused
from catalog_sync.rules.config.resolved import Rulebook
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.google import TermLink
from catalog_sync.rules.model.table_state import KnownLink
from catalog_sync.rules.planning import plan_links
from catalog_sync.rules.runs.run import SCRATCH_SECONDS, Run
from catalog_sync.usecases.scheduling.time_slice import Shift
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import problems
from catalog_sync.usecases.state.documents import SURVEYS, Survey
from catalog_sync.usecases.state.published_terms import published_in
from catalog_sync.usecases.terms.glossary.publish_terms import link_locations, read_glossary

OWNER = "survey"
_LOOKUPS_AT_ONCE = 8


def survey_links(services: Services, book: Rulebook, run: Run, shift: Shift) -> None:
    """Where the catalog refuses, the run goes on without: it syncs the rest, and finds no hand-made origins."""
    refusals = []
    if book.glossary:
        survey = SURVEYS.one(services.store, run.id)
        try:
            survey = survey or _begin(services, book, book.glossary, run)
            _read(services, survey, shift)
        except Refused as refused:
            if refused.service != CATALOG:
                raise
            survey = Survey(run.id, run.started, [], [], failure=str(refused))
            refusals.append(problems.from_error(refused))
        finally:
            if survey:
                services.store.commit([SURVEYS.put(survey, expires=run.started + SCRATCH_SECONDS)])
    if not run.dry_run:
        problems.report(services, OWNER, refusals)


def differs(survey: Survey, table: str, known: Iterable[KnownLink]) -> bool:
    found = {(column, survey.terms[number], is_ours) for column, number, is_ours in survey.links.get(table, ())}
    believed = {(link.column.lower(), link.term, plan_links.is_ours(link.name)) for link in known}
    return found != {(column, term, is_ours) for column, term, is_ours in believed if is_ours or term in survey.terms}


def _begin(services: Services, book: Rulebook, glossary: str, run: Run) -> Survey:
    started, contents = services.clock.now(), read_glossary(services, glossary)
    # Those published before include the ones whose Collibra term is missing now.
    terms = {*contents.own_terms(), *published_in(services, glossary).among(contents.terms).terms.values()}
    if len(terms) < len(contents.terms):
        known = services.collibra.terms(book.types.terms, None)
        terms.update(name for term in known for name in contents.standing_for(term))
    locations = link_locations(services) if terms else []
    return Survey(run.id, started, sorted(terms), list(product(range(len(terms)), locations)))


def _read(services: Services, survey: Survey, shift: Shift) -> None:
    def links_to(unit: tuple[int, str]) -> list[TermLink]:
        return services.term_links.to_term(survey.terms[unit[0]], unit[1])

    while units := survey.to_read[-_LOOKUPS_AT_ONCE:]:
        shift.require_time(CATALOG, "listing the term links")
        for (number, _), links in zip(units, in_parallel(links_to, units), strict=True):
            for link in links:
                found = link.column.lower(), number, plan_links.is_ours(link.name)
                survey.links.setdefault(paths.from_resource(link.entry) or link.entry, set()).add(found)
        del survey.to_read[-len(units) :]
        shift.note_progress()
