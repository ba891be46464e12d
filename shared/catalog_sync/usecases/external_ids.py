"""Adds, removes and looks up links between assets and external IDs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from catalog_sync.ports.errors import Invalid, Refused, Unknown
from catalog_sync.rules.assets.external_ids import ExternalId, automatic_links, canonical
from catalog_sync.rules.assets.linking import direction_by_path
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.config.schema import BIGQUERY_ISSUER, CATALOG_ISSUER
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import AssetName
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.mistakes import Mistake, suggestion
from catalog_sync.rules.model.refs import ColumnRef, TableRef
from catalog_sync.rules.model.table_state import AuditContext, TableState
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import audit, jobs
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import EXTERNAL_IDS, TABLE_STATES, identifier_tag, table_tag
from catalog_sync.usecases.state.terms import terms_requests

TARGET = "external-id"
_WRITTEN_TO = (BIGQUERY_ISSUER, CATALOG_ISSUER)


@dataclass(frozen=True)
class ShownExternalId:
    link: ExternalId
    automatic: bool
    direction: Direction
    """The one that applies, whether the link sets it or not."""
    last_synchronized: float | None


def canonical_table(services: Services, table: TableRef) -> TableRef:
    """Gives a name from outside the one spelling that the store knows."""
    return table.canonical(lambda project: services.projects.get(project).number)


def add_link(services: Services, wanted: ExternalId, caller: str) -> tuple[ShownExternalId, bool]:
    """Also says whether the link is new. Posting one again updates it, and keeps its age."""
    config = config_cache.config_at_version(services, read_control(services).config_version)
    if wanted.issuer not in config.document.issuers:
        advice = suggestion(wanted.issuer, config.document.issuers) or " Declare it under id_scopes."
        raise _bad("scope", f"There is no scope {wanted.issuer!r}.{advice}")
    found = {each.id: each for each in services.collibra.names_by_id([wanted.asset_id])}
    asset = found.get(wanted.asset_id)
    if asset is None:
        raise _bad("asset_id", f"Collibra has no asset {wanted.asset_id} that we can see.")
    table, column = _destination(services, config, wanted, asset)
    link = replace(
        wanted, asset_name=asset.full_name, own_table=config.table_of(asset) or "", table=table, column=column
    )
    old = EXTERNAL_IDS.one(services.store, link.id)
    link = replace(link, created=old.created if old else services.clock.now())
    if link != old:
        _commit(services, config, old, link, caller)
    # Even if nothing has changed: the first post may have failed just here.
    _sync_soon(services, config, link)
    return _shown(services, config, [link], [])[0], old is None


def remove_link(services: Services, link_id: str, caller: str) -> None:
    config = config_cache.current_config(services)
    if link := EXTERNAL_IDS.one(services.store, link_id):
        _commit(services, config, link, None, caller)
        _sync_soon(services, config, link)
    elif any(each.link.id == link_id for each in links_of_asset(services, link_id.rpartition("-")[0])):
        raise Invalid("That link follows from the asset's name. Exclude its path, or post it with the direction OTHER.")
    else:
        raise Unknown(f"There is no link {link_id!r}.")


def links_of_asset(services: Services, asset_id: str) -> list[ShownExternalId]:
    if not paths.is_uuid(asset_id):
        return []
    table_states = list(TABLE_STATES.find(services.store, [asset_id.lower()]))
    automatic = []
    for table_state in table_states:
        automatic += [each for each in automatic_links(table_state) if each.asset_id == asset_id.lower()]
    made = EXTERNAL_IDS.find(services.store, [asset_id.lower()])
    return _shown(services, config_cache.current_config(services), made, automatic, table_states)


def links_to_identifier(services: Services, issuer: str, identifier: str) -> list[ShownExternalId]:
    try:
        table, column = _place_of(services, issuer, identifier)
    except (ValueError, Refused):
        return []
    wanted = canonical(table, column) if table else identifier
    table_states = []
    automatic = []
    if issuer == BIGQUERY_ISSUER and (table_state := TABLE_STATES.one(services.store, table)):
        table_states = [table_state]
        automatic = [each for each in automatic_links(table_state) if each.canonical == wanted]
    made = EXTERNAL_IDS.find(services.store, [identifier_tag(issuer, wanted)])
    return _shown(services, config_cache.current_config(services), made, automatic, table_states)


def _shown(
    services: Services,
    config: ResolvedConfig,
    made: Iterable[ExternalId],
    automatic: Iterable[ExternalId],
    known: Iterable[TableState] = (),
) -> list[ShownExternalId]:
    """Oldest first. A user's link stands in for the automatic one to the same place, and takes its age."""
    by_name = {link.id: link for link in automatic}
    by_users = {link.id: link for link in made}
    links = (by_name | by_users).values()
    table_states = {table_state.table: table_state for table_state in known}
    table_states |= TABLE_STATES.values(
        services.store, {link.table for link in links if link.table} - table_states.keys()
    )
    tags = []
    for link in links:
        if link.column:
            tags += [identifier_tag(issuer, link.table) for issuer in _WRITTEN_TO]
    of_tables = list(EXTERNAL_IDS.find(services.store, tags))

    def shown(link: ExternalId) -> ShownExternalId:
        followed = [each for each in of_tables if each.table == link.table and each.is_followed_by(link.asset_name)]
        alike = [link, *followed]
        if link.id in by_name:
            alike.append(by_name[link.id])
        direction = next((each.direction for each in alike if each.direction), None) or _by_path(config, link)
        aged = replace(link, created=min(each.created for each in alike))
        return ShownExternalId(
            aged, link.id not in by_users, direction, _last_check(table_states.get(link.table), link)
        )

    return sorted(map(shown, links), key=lambda each: (each.link.created, each.link.id))


def _by_path(config: ResolvedConfig, link: ExternalId) -> Direction:
    if link.table:
        return direction_by_path(config, link.table, link.own_table)
    return config.document.directions.default


def _last_check(table_state: TableState | None, link: ExternalId) -> float | None:
    if table_state and any(
        each.asset_id == link.asset_id and each.in_google is not None for each in table_state.sources
    ):
        return table_state.checked
    return None


def _destination(services: Services, config: ResolvedConfig, link: ExternalId, asset: AssetName) -> tuple[str, str]:
    try:
        table, column = _place_of(services, link.issuer, link.identifier)
    except (ValueError, Refused) as wrong:
        raise _bad("identifier", f"{wrong}.") from None
    own_path = config.path_of(asset)
    if table and own_path is None and config.document.writes_anything:
        raise _bad("asset_id", f"{asset.full_name} is not a dataset, table or column under the configured systems.")
    in_bigquery = table and TableRef.parse(table).is_in_bigquery
    if in_bigquery and own_path and len(paths.levels(own_path)) != len(paths.levels(paths.join(table, column))):
        raise _bad("identifier", "Link a dataset to a dataset, a table to a table, and a column to a column.")
    return table, column


def _place_of(services: Services, issuer: str, identifier: str) -> tuple[str, str]:
    """The table and column that an identifier names; empty in a scope that is only recorded."""
    if issuer == CATALOG_ISSUER:
        if TableRef.parse(identifier).is_in_bigquery:
            raise ValueError(f"{identifier!r} is not of the form projects/P/locations/L/entryGroups/G/entries/E")
        table = TableRef.from_resource(identifier)
        if table is None:
            raise ValueError(f"{identifier!r} is not the entry of a BigQuery dataset or table")
        return canonical_table(services, table).path, ""
    if issuer != BIGQUERY_ISSUER:
        return "", ""
    place = ColumnRef.parse(identifier)
    if place.table.fault:
        raise ValueError(f"{identifier!r} is not a BigQuery path: {place.table.fault}")
    if identifier.endswith(">"):
        raise ValueError(f"{identifier!r} is not a BigQuery path: its column is empty")
    return place.table.path, place.column


def _commit(
    services: Services, config: ResolvedConfig, old: ExternalId | None, new: ExternalId | None, caller: str
) -> None:
    link = new or old
    assert link is not None
    write = EXTERNAL_IDS.put(link) if new else EXTERNAL_IDS.delete(link)
    before = old and EXTERNAL_IDS.plain(old)
    after = new and EXTERNAL_IDS.plain(new)
    path = link.identifier if link.issuer == BIGQUERY_ISSUER else link.own_table
    audit.commit_event(
        services, AuditContext("link", config.version, caller=caller), TARGET, before, after, [write], path
    )


def _sync_soon(services: Services, config: ResolvedConfig, link: ExternalId) -> None:
    if link.table:
        jobs.queue(services, jobs.sync_jobs([link.table], "hint"))
        if config.document.propagation:
            terms_requests.submit(services, terms_requests.new_request(services, [link.table]))


def _bad(key: str, message: str) -> Invalid:
    return Invalid(message, [Mistake((key,), message)])


def named_by_external_ids(services: Services, asset_ids: set[str], own_tables: set[str]) -> set[str]:
    """The tables that the assets' external IDs name."""
    tags = list(asset_ids)
    tags += [table_tag("from", table) for table in own_tables]
    external_ids = EXTERNAL_IDS.find(services.store, tags)
    return {each.table for each in external_ids if each.table}
