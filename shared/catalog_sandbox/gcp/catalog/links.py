"""CatalogService's entry links. Only definition links are modelled."""

import re
from collections.abc import Collection

from google.cloud import dataplex_v1
from grpc import StatusCode

from catalog_sandbox.gcp import names
from catalog_sandbox.gcp.catalog import entries
from catalog_sandbox.gcp.model import Link, Node, Resource
from catalog_sandbox.gcp.names import Dotted
from catalog_sandbox.gcp.projects import SYSTEM_NUMBER, SYSTEM_PROJECT
from catalog_sandbox.gcp.rpc import Message, Methods, Refused, denied, invalid, not_found, page, set_time
from catalog_sandbox.gcp.world import World

_GROUP = re.compile(rf"{names.LOCATION}/entryGroups/([@\w.-]+)")
_LINK = re.compile(rf"{_GROUP.pattern}/entryLinks/([^/]+)")
_LINK_ID = re.compile(r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?")
_LINK_TYPE = re.compile(
    rf"projects/(?:{SYSTEM_PROJECT}|{SYSTEM_NUMBER})/locations/global"
    r"/entryLinkTypes/(definition|synonym|related|schema-join)"
)
_TERM_ENTRY_ID = re.compile(r"projects/(\d+)/locations/([^/]+)/glossaries/([^/]+)/terms/([^/]+)")
_Reference = dataplex_v1.EntryLink.EntryReference.Type
_Mode = dataplex_v1.LookupEntryLinksRequest.EntryMode


class Links:
    def __init__(self, world: World) -> None:
        self._world = world

    def add_to(self, methods: Methods) -> None:
        for method, call, answer, about in (
            ("CreateEntryLink", "link.write", self._create, self._about_new),
            ("DeleteEntryLink", "link.write", self._delete, self._about_stored),
            ("GetEntryLink", "link.read", self._get, self._about_stored),
            ("LookupEntryLinks", "link.read", self._lookup, self._about_lookup),
        ):
            methods.add(method, getattr(dataplex_v1, f"{method}Request").pb(), call, answer, about)

    def _about_new(self, request: Message) -> tuple[Collection[str], str]:
        paths = [self._world.path_of(reference.name) for reference in request.entry_link.entry_references]
        return list(filter(None, paths)), names.location_in(request.parent)

    def _about_stored(self, request: Message) -> tuple[Collection[str], str]:
        link = self._stored(request.name) if _LINK.fullmatch(request.name) else None
        return [link.resource.path] if link else [], names.location_in(request.name)

    def _about_lookup(self, request: Message) -> tuple[Collection[str], str]:
        return entries.about(self._world, request.entry)[0], names.location_in(request.name)

    def _create(self, request: Message) -> Message:
        project, location, group = names.parse(_GROUP, request.parent, "parent")
        for permission in ("entryLinks.create", "entryGroups.useDefinitionEntryLink", "entries.link"):
            project = self._world.projects.require(project, f"dataplex.{permission}", request.parent)
        names.parse(_LINK_ID, request.entry_link_id, "entry link ID")
        source, target = _ends(request.entry_link)
        resource = self._world.entry(source.name)
        term = self._term(target.name)
        if resource is None or term is None:
            raise _no_entry(source.name if resource is None else target.name)
        self._world.projects.require(term.glossary.key.project, "dataplex.glossaryTerms.use", target.name)
        if (project, location, group) != (resource.project, resource.region, resource.group):
            raise invalid("A definition link must be created in the entry group of its source entry.")
        is_abroad = term.glossary.key.location not in ("global", resource.region)
        if is_abroad and not self._world.quirks.links_cross_regions:
            raise invalid("The term must be global or in the location of the source entry.")
        column = self._column(resource, source.path)
        is_linked = any(link.term is term for link in resource.links.get(column, ()))
        is_refused = is_linked and not self._world.quirks.allows_duplicate_links
        if is_refused or (project, location, group, request.entry_link_id) in self._world.links:
            raise Refused(StatusCode.ALREADY_EXISTS, f"Entry link '{request.entry_link_id}' already exists.")
        return self._shown(self._world.link(request.entry_link_id, resource, column, term))

    def _column(self, resource: Resource, path: str) -> str:
        column = path.removeprefix(names.COLUMN_PATH)
        if path and (column == path or not resource.has_ingested(column, self._world.now())):
            raise invalid(f"Path '{path}' is not in the entry's schema.")
        return column

    def _get(self, request: Message) -> Message:
        return self._shown(self._find(request.name, "dataplex.entryLinks.get"))

    def _delete(self, request: Message) -> Message:
        link = self._find(request.name, "dataplex.entryLinks.delete")
        self._world.unlink(link)
        return self._shown(link)

    def _lookup(self, request: Message) -> Message:
        _, location = names.parse(names.LOCATION, request.name, "name")
        if location == "-":
            raise invalid("Entry links are looked up in one location at a time.")
        if len(request.entry_link_types) > 10:
            raise invalid("At most 10 entry link types can be specified.")
        types = {names.parse(_LINK_TYPE, name, "entry link type")[0] for name in request.entry_link_types}
        mode, links = self._links_of(request.entry)
        if mode == _Mode.TARGET:
            self._check_location(request.entry, location)
        if request.entry_mode not in (_Mode.ENTRY_MODE_UNSPECIFIED, mode) or (types and "definition" not in types):
            links = []
        found, token = page(links, request, 10, 10, lambda link: link.resource.region == location)
        return dataplex_v1.LookupEntryLinksResponse.pb()(entry_links=map(self._redacted, found), next_page_token=token)

    def _check_location(self, term_entry: str, location: str) -> None:
        switches = self._world.catalog_switches
        if location in switches.refused_link_locations:
            raise Refused(switches.refused_link_locations[location], f"Entry links cannot be looked up in {location}.")
        if switches.refuses_lookups_outside_region and names.location_in(term_entry) not in ("global", location):
            raise invalid(f"The entry is not in the location {location}.")

    def _redacted(self, link: Link) -> Message:
        """A lookup hides each end that the caller may not read."""
        projects = self._world.projects
        shown = self._shown(link)
        source, target = shown.entry_references
        if not projects.allows(link.resource.project, _permission_to_see(link.resource)):
            source.name = self._world.catalog_switches.redacted_name
            source.path = ""
        if not projects.allows(link.term.glossary.key.project, "dataplex.glossaryTerms.get"):
            target.name = self._world.catalog_switches.redacted_name
        return shown

    def _links_of(self, entry_name: str) -> tuple[int, list[Link]]:
        """Which end of its links an entry is, and the links."""
        if term := self._term(entry_name):
            return _Mode.TARGET, [] if self._world.quirks.term_lookup_finds_no_links else term.links
        resource = self._world.entry(entry_name)
        if resource is None:
            raise _no_entry(entry_name)
        permission = _permission_to_see(resource)
        if not self._world.projects.allows(resource.project, permission):
            raise denied(permission, entry_name)
        if self._world.quirks.entry_lookup_finds_no_links:
            return _Mode.SOURCE, []
        return _Mode.SOURCE, sorted(resource.all_links(), key=lambda link: link.serial)

    def _find(self, name: str, permission: str) -> Link:
        self._world.projects.require(names.parse(_LINK, name, "entry link name")[0], permission, name)
        link = self._stored(name)
        if link is None:
            raise not_found(name)
        return link

    def _stored(self, name: str) -> Link | None:
        project, location, group, link_id = names.parse(_LINK, name, "entry link name")
        return self._world.links.get((self._world.projects.id_of(project), location, group, link_id))

    def _term(self, entry_name: str) -> Node | None:
        """A term's entry goes by the project's number, in both places."""
        project, location, group, entry_id = names.parse(names.ENTRY, entry_name, "entry name")
        inner = _TERM_ENTRY_ID.fullmatch(entry_id)
        if group != "@dataplex" or inner is None or (inner[1], inner[2]) != (project, location):
            return None
        glossary = self._world.glossaries.get(Dotted(self._world.projects.id_of(project), location, inner[3]))
        term = glossary.terms.get(inner[4]) if glossary else None
        return term if term and term.ingested_at <= self._world.now() else None

    def _shown(self, link: Link) -> Message:
        world = self._world
        project, location, _ = link.term.glossary.key
        term_group = f"{world.projects.location_name(project, location)}/entryGroups/@dataplex"
        shown = dataplex_v1.EntryLink.pb()(
            name=f"{world.group_name(link.resource)}/entryLinks/{link.id}",
            entry_link_type=f"projects/{SYSTEM_NUMBER}/locations/global/entryLinkTypes/definition",
        )
        path = names.column_path(link.column)
        shown.entry_references.add(name=world.entry_name(link.resource), path=path, type_=_Reference.SOURCE)
        shown.entry_references.add(name=f"{term_group}/entries/{world.node_name(link.term)}", type_=_Reference.TARGET)
        set_time(shown.create_time, link.created)
        set_time(shown.update_time, link.created)
        return shown


def _permission_to_see(resource: Resource) -> str:
    return "dataplex.entries.get" if resource.kind == "entry" else "bigquery.tables.get"


def _ends(link: Message) -> tuple[Message, Message]:
    if names.parse(_LINK_TYPE, link.entry_link_type, "entry link type") != ("definition",):
        raise Refused(StatusCode.UNIMPLEMENTED, "The stand-in holds only definition links.")
    ends = {reference.type_: reference for reference in link.entry_references}
    if len(link.entry_references) != 2 or ends.keys() != {_Reference.SOURCE, _Reference.TARGET}:
        raise invalid("A definition link has exactly two references: one SOURCE and one TARGET.")
    source = ends[_Reference.SOURCE]
    target = ends[_Reference.TARGET]
    if target.path or "/entryGroups/@dataplex/" not in target.name:
        raise invalid("The TARGET of a definition link is a glossary term, with no path.")
    if link.aspects:
        raise invalid("A definition link takes no aspects.")
    return source, target


def _no_entry(name: str) -> Refused:
    return Refused(StatusCode.NOT_FOUND, f"Entry `{name}` does not exist.")
