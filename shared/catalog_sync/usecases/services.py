"""Everything that a use case may touch, as the wiring hands it over."""

from dataclasses import dataclass, field
from typing import Any

from catalog_sync.ports import google
from catalog_sync.ports.collibra import Collibra
from catalog_sync.ports.pacing import Clock, Pacer
from catalog_sync.ports.queue import Publisher, Queue
from catalog_sync.ports.store import Store
from catalog_sync.settings import Settings


@dataclass(frozen=True, eq=False)
class Services:
    settings: Settings
    clock: Clock
    pacer: Pacer
    store: Store
    queue: Queue
    publisher: Publisher
    collibra: Collibra
    bigquery: google.BigQuery
    catalog: google.Catalog
    glossary: google.Glossary
    term_links: google.TermLinks
    lineage: google.Lineage
    projects: google.Projects
    memo: dict[str, Any] = field(default_factory=dict)
    """What this process remembers to save calls. Losing it changes no result."""
