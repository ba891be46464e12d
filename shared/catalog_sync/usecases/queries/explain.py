"""Answers "why does this table have, or lack, this value?" by making the table's plan, and writing nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from catalog_sync.ports.errors import Absent, Invalid, ServiceError
from catalog_sync.rules.assets.table_assets import Feed
from catalog_sync.rules.config.resolved import Rulebook
from catalog_sync.rules.config.schema import BIGQUERY_ISSUER, CATALOG_ISSUER
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.problems import Listed
from catalog_sync.rules.model.table_state import Conflict, Record
from catalog_sync.rules.planning.plan import Plan, make_plan
from catalog_sync.rules.planning.snapshot import Aim, Case
from catalog_sync.rules.reporting.explanation import ExplainedValue, explain_values
from catalog_sync.rules.terms import glossary
from catalog_sync.rules.terms.origins import Origins, stops_for
from catalog_sync.rules.terms.propagation import Attribution, Edges, routes
from catalog_sync.rules.terms.term_selection import Selection
from catalog_sync.usecases import external_ids
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.external_ids import ShownLink
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import audit, problems
from catalog_sync.usecases.state.audit import AuditLine
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import ATTRIBUTIONS, EDGES, ORIGINS, RECORDS
from catalog_sync.usecases.state.published_terms import published_in
from catalog_sync.usecases.tables.read_collibra import read_collibra
from catalog_sync.usecases.tables.read_google import Look

RECENT = 20
MOST_ROUTES = 10


@dataclass(frozen=True)
class ExplainedTerm:
    term: str
    direct: bool
    origins: list[str] = field(default_factory=list)
    """All of them, nearest first."""
    pipeline: str | None = None
    routes: list[list[str]] = field(default_factory=list)
    """From the nearest few."""
    columns: list[str] = field(default_factory=list)
    """The columns that hold it."""


@dataclass(frozen=True)
class Explanation:
    path: str
    in_scope: bool
    scope_reason: str
    direction: Direction
    last_synchronized: float | None
    notes: list[str]
    links: list[ShownLink]
    values: list[ExplainedValue]
    terms: list[ExplainedTerm]
    conflicts: list[Conflict]
    problems: list[Listed]
    changes: list[AuditLine]
    columns: list[str]
    """Of a table, as Google has them."""


@dataclass
class _Findings:
    case: Case
    notes: list[str] = field(default_factory=list)
    obstacle: str = ""
    """Why the two sides cannot be compared."""

    def blocked(self, obstacle: str, detail: object = "") -> None:
        self.obstacle = self.obstacle or obstacle
        self.notes.append(f"{obstacle} {detail}".strip())


def explain(services: Services, path: str) -> Explanation:
    table, column = _checked(services, path)
    book, is_entry = config_cache.rulebook_as_saved(services), paths.is_entry(table)
    record = RECORDS.one(services.store, table) or Record(table)
    attribution = ATTRIBUTIONS.one(services.store, table)
    found = _look_at_both_sides(services, book, record, attribution)
    case, plan = found.case, make_plan(found.case)
    spelled = case.path_of(case.columns.get(case.key_of(column), column))
    raised = problems.list_problems(services, "", spelled, RECENT, "").items
    if not found.obstacle:
        found.notes += _notes_on(case, column)
        found.notes += _foreseen(plan, spelled, raised)
    return Explanation(
        path=path,
        in_scope=is_entry or table in book.scope,
        scope_reason="The scope governs the assets linked to it." if is_entry else book.scope.reason(table),
        direction=book.direction_at(table),
        last_synchronized=record.checked,
        notes=found.notes,
        links=external_ids.links_to_identifier(services, CATALOG_ISSUER if is_entry else BIGQUERY_ISSUER, spelled),
        values=explain_values(case, plan, column, found.obstacle),
        terms=list(_terms(services, case, column, attribution)),
        conflicts=[each for each in record.conflicts if paths.covers(spelled.lower(), each.path.lower())],
        problems=raised,
        changes=audit.recent_changes(services, spelled, RECENT),
        columns=[] if column else [name for name in case.columns.values() if name],
    )


def _checked(services: Services, path: str) -> tuple[str, str]:
    table, column = paths.split_column(path)
    if paths.is_entry(table):
        return external_ids.canonical_entry(services, table), column
    if fault := paths.naming_fault(table):
        raise Invalid(f"{path!r} is not a path: {fault}.")
    return table, column


def _look_at_both_sides(
    services: Services, book: Rulebook, record: Record, attribution: Attribution | None
) -> _Findings:
    propagated = [supply.term for supply in attribution.supplies] if attribution else []
    aim = Aim(describe_datasets=services.settings.dataset_descriptions)
    published = published_in(services, book.glossary)
    found = _Findings(Case(book, record, Feed(kept=record.sources), aim, propagated, published))
    if not book.may_write(record.table):
        cause = "It is out of scope" if book.config.writes_anything else "No mapping or glossary is saved"
        found.blocked(f"{cause}, so nothing is written to it or removed from it.")
        return found
    if read_control(services).paused:
        found.notes.append("Syncing is paused.")
    found.notes += (f"A mapping is suspended. {fault}" for fault in book.faults)
    try:
        feeds = read_collibra(services, book, {record.table: record}, {}).feeds
        found.case = replace(found.case, feed=feeds[record.table])
    except ServiceError as error:
        found.blocked("Collibra could not be read, so its side is unknown.", error)
    if not record.synced and (found.case.feed.live or found.obstacle):
        found.notes.append("Its values were never synced. An edit in Collibra, a hint or a full sync will do that.")
    try:
        _look_at_google(services, found)
    except Absent:
        record.absent = True
        found.blocked("Google does not have it, and we never create it.")
    except ServiceError as error:
        found.blocked("Google could not be read, so its side is shown as we last saw it.", error)
    return found


def _look_at_google(services: Services, found: _Findings) -> None:
    look = Look(services, found.case)
    case = look.at_google()
    # A sync skips what it has nothing to write to, but somebody may have typed a value there.
    if not case.sight.table and not paths.is_entry(case.table):
        table = services.bigquery.read(case.table)
        entry_name = paths.entry_name(table.path, table.location)
        case = replace(case, sight=replace(case.sight, location=table.location, entry_name=entry_name, table=table))
    mapped = (target.aspect_type for target in case.book.targets.values())
    here = {each.key: each for each in mapped if each and each.location in ("global", case.sight.location)}
    if case.sight.entry_name and here.keys() - case.sight.aspect_types.keys() and not look.errors:
        look.case = case
        case = look.at_entry({**case.sight.aspect_types, **here})
    found.case = case
    found.notes += (f"This is incomplete. {error}" for error in look.errors)
    if look.entry_absent:
        found.notes.append("Knowledge Catalog has not ingested it yet.")


def _notes_on(case: Case, column: str) -> Iterator[str]:
    key = case.key_of(column)
    if not any(case.key_of(each.column) == key for each in case.feed.live):
        yield f"Collibra returns no asset for it under {', '.join(case.book.config.systems)}."
    if case.knows_columns and key not in case.columns:
        yield "Google does not have this column, and we never create it."


def _foreseen(plan: Plan, path: str, raised: list[Listed]) -> Iterator[str]:
    """The problems that the next sync would raise."""
    messages = dict.fromkeys(each.message for each in plan.problems if each.path.lower() == path.lower())
    return (message for message in messages if not any(each.message.startswith(message) for each in raised))


def _terms(services: Services, case: Case, column: str, attribution: Attribution | None) -> Iterator[ExplainedTerm]:
    held = [(each.column, each.asset.terms) for each in case.feed.live] + [
        (each.column, each.terms) for each in case.feed.kept
    ]
    labels, places = {}, dict[str, list[str]]()
    for name, terms in held:
        for term in terms if not column or case.key_of(name) == case.key_of(column) else ():
            labels[term.id] = glossary.label(term)
            places.setdefault(term.id, []).append(name)
    origins = (ORIGINS.one(services.store) if not column and case.book.config.uses_terms else None) or Origins()
    by_term = origins.by_term(origins.terms)
    for term_id in (each for each, tables in by_term.items() if case.table in tables):
        labels.setdefault(term_id, glossary.label(origins.terms[term_id]))
        places.setdefault(term_id, [])
    supplies = {each.term.id: each for each in attribution.supplies} if attribution and not column else {}
    labels = {term_id: glossary.label(each.term) for term_id, each in supplies.items()} | labels
    edges = (EDGES.one(services.store) if supplies else None) or Edges()
    for term_id, label in sorted(labels.items(), key=lambda item: item[1]):
        found = _routes(case, origins, edges, term_id, by_term.get(term_id, set())) if term_id in supplies else {}
        yield ExplainedTerm(
            term=label,
            direct=term_id in places,
            origins=list(found or (supplies[term_id].nearest if term_id in supplies else ())),
            pipeline=attribution.pipeline if attribution and term_id in supplies else None,
            routes=list(found.values())[:MOST_ROUTES],
            columns=[name for name in places.get(term_id, []) if name],
        )


def _routes(case: Case, origins: Origins, edges: Edges, term_id: str, tables: set[str]) -> dict[str, list[str]]:
    section = case.book.config.propagation
    if section is None:
        return {}
    is_stop = stops_for(section, Selection(section, case.book.names.pinned, origins.terms), term_id)
    return routes(edges, tables, is_stop, case.table)
