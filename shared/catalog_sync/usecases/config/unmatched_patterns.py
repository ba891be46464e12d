"""Finds the patterns of a configuration that cover no dataset or table in Collibra."""

from dataclasses import replace
from itertools import islice

from catalog_sync.rules.config import scope
from catalog_sync.rules.config.read_config import config_patterns
from catalog_sync.rules.config.resolved import ResolvedConfig, TypeTree
from catalog_sync.rules.model.collibra import SCHEMA_TYPE, TABLE_TYPE
from catalog_sync.usecases.services import Services

_ASSETS_PER_TRY = 1000


def unmatched_patterns(services: Services, config: ResolvedConfig) -> list[str]:
    """Lists only where a pattern could match, and only until each has matched."""
    left = list(dict.fromkeys(config_patterns(config.document)))
    if not left or not config.prefixes:
        return left
    config = with_asset_types(services, config)
    prefixes = []
    for prefix in config.prefixes:
        prefixes += [prefix + beginning for beginning in scope.beginnings(left)]
    assets = services.collibra.names(config.types.under(SCHEMA_TYPE, TABLE_TYPE), prefixes)
    while left and (batch := list(islice(assets, _ASSETS_PER_TRY))):
        left = scope.unmatched(left, [path for asset in batch if (path := config.path_of(asset))])
    return left


def with_asset_types(services: Services, config: ResolvedConfig) -> ResolvedConfig:
    """Adds Collibra's asset types to a configuration that writes nothing, which is bound without them."""
    if config.document.writes_anything:
        return config
    return replace(config, types=TypeTree(services.collibra.vocabulary()))
