"""Finds the tables that a hint is about, and syncs or queues them."""

from collections import defaultdict

from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model.collibra import AssetName
from catalog_sync.rules.runs.run import BATCH_TABLES
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.scheduling import waiting
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import EXTERNAL_IDS, table_tag
from catalog_sync.usecases.state.jobs import ResolveJob, SyncJob
from catalog_sync.usecases.tables.memory.widths import Widths
from catalog_sync.usecases.triggers.bursts import Bursts
from catalog_sync.usecases.triggers.request_terms_pass import request_terms_pass

MAX_TABLES_AT_ONCE = 4


def resolve_hint(services: Services, job: ResolveJob) -> SyncJob | None:
    """Returns the job that is small enough to be done at once. The others are queued."""
    control = read_control(services)
    if waiting.is_blocked(control):
        waiting.park(services, job)
        return None
    started = services.clock.now()
    config = config_cache.config_at_version(services, control.config_version)
    if not config.document.writes_anything:
        return None
    assets = services.collibra.identify(job.asset_ids) if job.asset_ids else []
    if any(asset.type_id not in config.types for asset in assets):
        config = config_cache.config_at_version(services, control.config_version, loaded_since=started)
    named = {*job.tables, *filter(None, map(config.table_of, assets))}
    ids = {*job.asset_ids, *(asset.id for asset in assets)}
    tables = named | _once_fed_by(services, config, ids, assets) | _linked_to(services, ids, named)
    if config.document.uses_terms:
        request_terms_pass(services, config, job, assets, tables)
    ours = [table for table in tables if config.may_write(table)]
    syncs = jobs.sync_jobs(ours, "hint", verify_links=len(ours) <= BATCH_TABLES)
    if len(ours) > MAX_TABLES_AT_ONCE:
        is_import = len(job.asset_ids) > jobs.MAX_EDITED
        jobs.queue(services, (each.but(lane="bulk") if is_import else each for each in syncs))
        return None
    if syncs and services.cache(Bursts).absorb(syncs[0]):
        return None
    return syncs[0].but(at_once=True) if syncs else None


def _once_fed_by(services: Services, config: ResolvedConfig, asset_ids: set[str], assets: list[AssetName]) -> set[str]:
    """The tables that the assets used to feed. Mostly, those that feed one table now fed one table before."""
    ids_by_table: dict[str | None, list[str]] = defaultdict(list)
    for asset in sorted(assets, key=lambda asset: asset.full_name):
        ids_by_table[config.table_of(asset)].append(asset.id)
    strays = ids_by_table.pop(None, []) + sorted(asset_ids - {asset.id for asset in assets})
    return services.cache(Widths).tables_tagged([*ids_by_table.values(), *([each] for each in strays)])


def _linked_to(services: Services, asset_ids: set[str], own_tables: set[str]) -> set[str]:
    """The tables that users have linked the assets to."""
    tags = [*asset_ids, *(table_tag("from", table) for table in own_tables)]
    return {link.table for link in EXTERNAL_IDS.find(services.store, tags) if link.table}
