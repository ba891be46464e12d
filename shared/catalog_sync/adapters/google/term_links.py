"""Definition links, which tie an entry or one of its columns to a glossary term."""

from contextlib import suppress
from typing import Any

from catalog_sync.adapters.google.catalog import COLUMN_PATH, GoogleCatalog, entry_may_be_absent
from catalog_sync.adapters.google.clients import Caller, GoogleClients, location_of
from catalog_sync.ports.errors import CATALOG, Absent, Forbidden, Refused
from catalog_sync.ports.google import Projects
from catalog_sync.ports.pacing import Clock, Pacer
from catalog_sync.rules.model.google import SYSTEM_TYPES, TermLink
from catalog_sync.rules.model.refs import TableRef

_DEFINITION = f"projects/{SYSTEM_TYPES.id}/locations/global/entryLinkTypes/definition"
_SOURCE, _TARGET = 2, 3  # EntryLink.EntryReference.Type
_LARGEST_PAGE = 10


class GoogleTermLinks:
    """Google answers with project numbers. Links come out of here as the rules spell them: the name of a BigQuery
    entry, and of its links, has the project's ID. That of any other entry, and of a term, has its number.
    """

    def __init__(self, clients: GoogleClients, clock: Clock, pacer: Pacer, projects: Projects) -> None:
        self._clients = clients
        self._call = Caller(CATALOG, clients, clock, pacer)
        self._projects = projects
        self._catalog = GoogleCatalog(clients, clock, pacer, projects)

    def on_entry(self, entry: str) -> list[TermLink]:
        return [self._link(found, entry) for found in self._look_up(entry, "SOURCE", location_of(entry))]

    def to_term(self, term: str, location: str) -> list[TermLink]:
        try:
            links = self._look_up(_term_entry(term), "TARGET", location)
        except Absent as absent:
            if location != location_of(term) and self._has_entry(term):
                raise Refused(CATALOG, absent.detail) from absent
            return []
        return [self._link(found, self._as_we_spell_it(_end(found, _SOURCE).name)) for found in links]

    def create(self, link: TermLink) -> None:
        group, _, link_id = link.name.rpartition("/entryLinks/")
        ends = [
            {"name": link.entry, "path": COLUMN_PATH + link.column if link.column else "", "type_": _SOURCE},
            {"name": _term_entry(link.term), "type_": _TARGET},
        ]
        content = {"entry_link_type": _DEFINITION, "entry_references": ends}
        request = {"parent": group, "entry_link_id": link_id, "entry_link": content}
        try:
            with entry_may_be_absent():
                self._call.once(self._clients.catalog.create_entry_link, request)
        except Refused as refused:
            if type(refused) is Refused and self._lacks_column(link):
                raise Absent(CATALOG, refused.detail) from refused
            raise

    def delete(self, name: str) -> None:
        with suppress(Absent):
            self._call.retried(self._clients.catalog.delete_entry_link, {"name": name})

    def _has_entry(self, term: str) -> bool:
        """A location may refuse a lookup in the words for a term that is not ingested yet. The term's own can tell."""
        try:
            self._look_up(_term_entry(term), "TARGET", location_of(term))
        except Absent:
            return False
        return True

    def _lacks_column(self, link: TermLink) -> bool:
        """A column that is not ingested yet is an invalid argument, like many a lasting mistake."""
        return bool(link.column) and link.column not in self._catalog.read(link.entry, ()).columns

    def _look_up(self, entry: str, mode: str, location: str) -> list[Any]:
        request = {
            "name": f"projects/{self._clients.project(_project_in(entry))}/locations/{location}",
            "entry": entry,
            "entry_mode": mode,
            "entry_link_types": [_DEFINITION],
            "page_size": _LARGEST_PAGE,
        }
        with entry_may_be_absent():
            pages = self._call.pages(self._clients.catalog.lookup_entry_links, request, "link.read", location)
            return [link for page in pages for link in page.entry_links]

    def _link(self, found: Any, entry: str) -> TermLink:
        source = _end(found, _SOURCE)
        target = _end(found, _TARGET)
        name = found.name
        if not _is_redacted(source.name) and _project_in(name) == _project_in(source.name):
            name = _in_project(name, _project_in(entry))
        term = ""
        if not _is_redacted(target.name):
            term = target.name.partition("/entries/")[2]
        return TermLink(name, entry, source.path.removeprefix(COLUMN_PATH), term)

    def _as_we_spell_it(self, entry: str) -> str:
        if _is_redacted(entry):
            return ""
        table = TableRef.from_resource(entry)
        if table and table.is_in_bigquery:
            return _in_project(entry, table.project)
        try:
            return _in_project(entry, self._projects.get(_project_in(entry)).number)
        except Forbidden:  # Anyone may link to our terms, also from a project that we cannot see.
            return entry


def _end(link: Any, kind: int) -> Any:
    return next(reference for reference in link.entry_references if reference.type_ == kind)


def _is_redacted(name: str) -> bool:
    """Google puts stars in place of all or part of a name that the caller may not read."""
    return "*" in name


def _term_entry(term: str) -> str:
    return f"projects/{_project_in(term)}/locations/{location_of(term)}/entryGroups/@dataplex/entries/{term}"


def _project_in(name: str) -> str:
    return name.split("/", 2)[1]


def _in_project(name: str, project: str) -> str:
    return f"projects/{project}/{name.split('/', 2)[2]}"
