"""Adds, removes and looks up links between assets and external IDs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from catalog_sync.ports.errors import Invalid, Refused, Unknown
from catalog_sync.rules.assets.external_ids import IdLink, automatic_links, canonical
from catalog_sync.rules.assets.linking import direction_by_path
from catalog_sync.rules.config.resolved import Rulebook
from catalog_sync.rules.config.schema import BIGQUERY_ISSUER, CATALOG_ISSUER
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import AssetName
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.mistakes import Mistake, suggestion
from catalog_sync.rules.model.table_state import Record, Why
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import audit, jobs, terms_requests
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import ID_LINKS, RECORDS, identifier_tag

TARGET = "external-id"
_WRITTEN_TO = (BIGQUERY_ISSUER, CATALOG_ISSUER)


@dataclass(frozen=True)
class ShownLink:
    link: IdLink
    automatic: bool
    direction: Direction
    """The one that applies, whether the link sets it or not."""
    last_synchronized: float | None


def canonical_entry(services: Services, name: str) -> str:
    """With the project's number, so that one entry has one record and one lease."""
    project = paths.entry_parts(name)[0]
    return name.replace(f"projects/{project}/", f"projects/{services.projects.get(project).number}/", 1)


def add_link(services: Services, wanted: IdLink, caller: str) -> tuple[ShownLink, bool]:
    """Also says whether the link is new. Posting one again updates it, and keeps its age."""
    book = config_cache.saved_rulebook(services, read_control(services).config_version)
    if wanted.issuer not in book.config.issuers:
        advice = suggestion(wanted.issuer, book.config.issuers) or " Declare it under id_scopes."
        raise _bad("scope", f"There is no scope {wanted.issuer!r}.{advice}")
    asset = next((each for each in services.collibra.identify([wanted.asset_id]) if each.id == wanted.asset_id), None)
    if asset is None:
        raise _bad("asset_id", f"Collibra has no asset {wanted.asset_id} that we can see.")
    table, column = _destination(services, book, wanted, asset)
    link = replace(wanted, asset_name=asset.full_name, own_table=book.table_of(asset) or "", table=table, column=column)
    old = ID_LINKS.one(services.store, link.id)
    link = replace(link, created=old.created if old else services.clock.now())
    if link != old:
        _record(services, book, old, link, caller)
    # Even if nothing has changed: the first post may have failed just here.
    _sync_soon(services, book, link)
    return _shown(services, book, [link], [])[0], old is None


def remove_link(services: Services, link_id: str, caller: str) -> None:
    book = config_cache.rulebook_as_saved(services)
    if link := ID_LINKS.one(services.store, link_id):
        _record(services, book, link, None, caller)
        _sync_soon(services, book, link)
    elif any(each.link.id == link_id for each in links_of_asset(services, link_id.rpartition("-")[0])):
        raise Invalid("That link follows from the asset's name. Exclude its path, or post it with the direction OTHER.")
    else:
        raise Unknown(f"There is no link {link_id!r}.")


def links_of_asset(services: Services, asset_id: str) -> list[ShownLink]:
    if not paths.is_uuid(asset_id):
        return []
    records = list(RECORDS.find(services.store, [asset_id.lower()]))
    automatic = (each for record in records for each in automatic_links(record) if each.asset_id == asset_id.lower())
    made = ID_LINKS.find(services.store, [asset_id.lower()])
    return _shown(services, config_cache.rulebook_as_saved(services), made, automatic, records)


def links_to_identifier(services: Services, issuer: str, identifier: str) -> list[ShownLink]:
    try:
        table, column = _place_of(services, issuer, identifier)
    except (ValueError, Refused):
        return []
    wanted = canonical(table, column) if table else identifier
    records = list(RECORDS.values(services.store, [table]).values()) if issuer == BIGQUERY_ISSUER else []
    automatic = (each for record in records for each in automatic_links(record) if each.canonical == wanted)
    made = ID_LINKS.find(services.store, [identifier_tag(issuer, wanted)])
    return _shown(services, config_cache.rulebook_as_saved(services), made, automatic, records)


def _shown(
    services: Services,
    book: Rulebook,
    made: Iterable[IdLink],
    automatic: Iterable[IdLink],
    known: Iterable[Record] = (),
) -> list[ShownLink]:
    """Oldest first. A user's link stands in for the automatic one to the same place, and takes its age."""
    by_name, by_users = {link.id: link for link in automatic}, {link.id: link for link in made}
    links = (by_name | by_users).values()
    records = {record.table: record for record in known}
    records |= RECORDS.values(services.store, {link.table for link in links if link.table} - records.keys())
    tags = (identifier_tag(issuer, link.table) for link in links if link.column for issuer in _WRITTEN_TO)
    of_tables = list(ID_LINKS.find(services.store, tags))

    def shown(link: IdLink) -> ShownLink:
        followed = [each for each in of_tables if each.table == link.table and each.is_followed_by(link.asset_name)]
        alike = [link, *followed, *([by_name[link.id]] if link.id in by_name else [])]
        direction = next((each.direction for each in alike if each.direction), None) or _by_path(book, link)
        aged = replace(link, created=min(each.created for each in alike))
        return ShownLink(aged, link.id not in by_users, direction, _last_check(records.get(link.table), link))

    return sorted(map(shown, links), key=lambda each: (each.link.created, each.link.id))


def _by_path(book: Rulebook, link: IdLink) -> Direction:
    return direction_by_path(book, link.table, link.own_table) if link.table else book.config.directions.default


def _last_check(record: Record | None, link: IdLink) -> float | None:
    if record and any(each.asset_id == link.asset_id and each.in_google is not None for each in record.sources):
        return record.checked
    return None


def _destination(services: Services, book: Rulebook, link: IdLink, asset: AssetName) -> tuple[str, str]:
    try:
        table, column = _place_of(services, link.issuer, link.identifier)
    except (ValueError, Refused) as wrong:
        raise _bad("identifier", f"{wrong}.") from None
    own_path = book.path_of(asset)
    if table and own_path is None and book.config.writes_anything:
        raise _bad("asset_id", f"{asset.full_name} is not a dataset, table or column under the configured systems.")
    in_bigquery = table and not paths.is_entry(table)
    if in_bigquery and own_path and len(paths.levels(own_path)) != len(paths.levels(paths.join(table, column))):
        raise _bad("identifier", "Link a dataset to a dataset, a table to a table, and a column to a column.")
    return table, column


def _place_of(services: Services, issuer: str, identifier: str) -> tuple[str, str]:
    """The table and column that an identifier names; empty in a scope that is only recorded."""
    if issuer == CATALOG_ISSUER and paths.entry_parts(identifier)[2] != "@bigquery":
        return canonical_entry(services, identifier), ""
    if issuer == CATALOG_ISSUER:
        if table := paths.from_resource(identifier):
            return table, ""
        raise ValueError(f"{identifier!r} is not the entry of a BigQuery dataset or table")
    if issuer != BIGQUERY_ISSUER:
        return "", ""
    table, column = paths.split_column(identifier)
    if fault := paths.naming_fault(table) or ("its column is empty" if identifier.endswith(">") else None):
        raise ValueError(f"{identifier!r} is not a BigQuery path: {fault}")
    return table, column


def _record(services: Services, book: Rulebook, old: IdLink | None, new: IdLink | None, caller: str) -> None:
    link = new or old
    assert link is not None
    write = ID_LINKS.put(link) if new else ID_LINKS.delete(link)
    before, after = (ID_LINKS.plain(each) if each else None for each in (old, new))
    path = link.identifier if link.issuer == BIGQUERY_ISSUER else link.own_table
    audit.commit_event(services, Why("link", book.version, caller=caller), TARGET, before, after, [write], path)


def _sync_soon(services: Services, book: Rulebook, link: IdLink) -> None:
    if link.table:
        jobs.queue(services, jobs.sync_jobs([link.table], "hint"))
        if book.config.propagation:
            terms_requests.mark(services)


def _bad(key: str, message: str) -> Invalid:
    return Invalid(message, [Mistake((key,), message)])
