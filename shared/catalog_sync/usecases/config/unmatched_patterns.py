"""Finds the patterns of a configuration that cover no dataset or table in Collibra."""

from dataclasses import replace
from itertools import islice

from catalog_sync.rules.config import scope
from catalog_sync.rules.config.read_config import config_patterns
from catalog_sync.rules.config.resolved import Rulebook, TypeTree
from catalog_sync.rules.model.collibra import SCHEMA_TYPE, TABLE_TYPE
from catalog_sync.usecases.services import Services

_ASSETS_A_TRY = 1000


def unmatched_patterns(services: Services, book: Rulebook) -> list[str]:
    """Lists only where a pattern could match, and only until each has matched."""
    left = list(dict.fromkeys(config_patterns(book.config)))
    if not left or not book.prefixes:
        return left
    book = with_asset_types(services, book)
    prefixes = [prefix + beginning for prefix in book.prefixes for beginning in scope.beginnings(left)]
    assets = services.collibra.names(book.types.under(SCHEMA_TYPE, TABLE_TYPE), prefixes)
    while left and (batch := list(islice(assets, _ASSETS_A_TRY))):
        left = scope.unmatched(left, [path for asset in batch if (path := book.path_of(asset))])
    return left


def with_asset_types(services: Services, book: Rulebook) -> Rulebook:
    """A configuration that writes nothing is bound without them."""
    if book.config.writes_anything:
        return book
    return replace(book, types=TypeTree(services.collibra.vocabulary()))
