"""Finds the systems of a configuration that Collibra has only in another letter case."""

from catalog_sync.ports.errors import ServiceError
from catalog_sync.rules.config.resolved import ResolvedConfig, TypeTree
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.mistakes import Mistake
from catalog_sync.usecases.config.find_systems import other_systems
from catalog_sync.usecases.config.unmatched_patterns import with_asset_types
from catalog_sync.usecases.services import Services


def misspelled_systems(services: Services, config: ResolvedConfig) -> list[Mistake]:
    systems = config.document.systems
    if not systems:
        return []
    try:
        types = with_asset_types(services, config).types
        empty = {system for system in set(systems) if not _has_assets(services, types, system)}
        spellings = _spellings(services, types, empty, set(systems) - empty)
    except ServiceError:
        # Switching all writes off must work in an outage. The save that switches them on is checked.
        if config.document.writes_anything:
            raise
        return []
    mistakes = []
    for index, system in enumerate(systems):
        if system in empty and (right := spellings.get(system.casefold())):
            message = f"Collibra has nothing under {system!r}, and letter case counts. Write {right!r}."
            mistakes.append(Mistake(("systems", index), message))
    return mistakes


def _has_assets(services: Services, types: TypeTree, system: str) -> bool:
    """Says whether Collibra has anything under the system. It reads one page at most."""
    return next(services.collibra.names(types.synced, [system + paths.SEPARATOR]), None) is not None


def _spellings(services: Services, types: TypeTree, systems: set[str], sound: set[str]) -> dict[str, str]:
    """Returns Collibra's spelling of each system by its folded name."""
    if not systems:
        return {}
    wanted = {system.casefold() for system in systems}
    depths = {system.count(paths.SEPARATOR) + 1 for system in systems}
    found: dict[str, str] = {}
    for other in other_systems(services, types, sound).counts:
        for depth in depths:
            prefix = paths.SEPARATOR.join(other.split(paths.SEPARATOR)[:depth])
            if prefix.casefold() in wanted:
                found.setdefault(prefix.casefold(), prefix)
    return found
