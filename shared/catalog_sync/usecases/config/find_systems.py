"""Finds the prefixes under which Collibra keeps datasets and tables, without listing them all."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from catalog_sync.ports.errors import TimedOut
from catalog_sync.rules.config.resolved import TypeTree
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import SCHEMA_TYPE, TABLE_TYPE, AssetName
from catalog_sync.usecases.services import Services

SAMPLE_SIZE = 50
MAX_SAMPLES = 20


@dataclass
class Systems:
    counts: Counter[str] = field(default_factory=Counter)
    """How many datasets and tables were seen under each."""
    sampled: set[str] = field(default_factory=set)
    """Those that may have more than were seen."""
    is_complete: bool = False
    """Whether Collibra has no other system."""


def count_by_system(assets: Iterable[AssetName], types: TypeTree) -> Counter[str]:
    counts: Counter[str] = Counter()
    for asset in assets:
        depth = 3 if TABLE_TYPE in types.ancestry(asset.type_id) else 2
        if system := paths.SEPARATOR.join(asset.full_name.split(paths.SEPARATOR)[:-depth]):
            counts[system] += 1
    return counts


def other_systems(services: Services, types: TypeTree, known: Iterable[str]) -> Systems:
    """Reads a few assets at a time, and leaves out of each read the systems that it has met."""
    found = Systems()
    type_ids = types.under(SCHEMA_TYPE, TABLE_TYPE)
    met = set(known)
    after = ""
    for _ in range(MAX_SAMPLES):
        prefixes = [system + paths.SEPARATOR for system in sorted(met)]
        try:
            sample = services.collibra.names_outside(type_ids, prefixes, after, SAMPLE_SIZE)
        except TimedOut:
            # No filter narrows this query, and nothing that is synced depends on its answer.
            break
        counts = count_by_system(sample, types)
        found.counts.update(counts)
        if len(sample) < SAMPLE_SIZE:
            found.is_complete = True
            break
        found.sampled.update(counts)
        met.update(counts)
        after = sample[-1].id
    return found
