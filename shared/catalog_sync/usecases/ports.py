"""What the use cases need from the world.

Every method raises only the service errors of `errors.py`. A read is complete or it raises: it never returns part
of an answer. Reads retry by themselves. A write is sent once, because only its caller can read again first.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from catalog_sync.rules.collibra import (
    Activity,
    Asset,
    AssetName,
    AttributeType,
    AttributeValue,
    Holder,
    Needs,
    RelationType,
    Term,
    Vocabulary,
)
from catalog_sync.rules.google import AspectPlace, AspectType, Edge, Entry, GlossaryItem, Project, Table, TermLink

Lane = Literal["edits", "bulk"]
Pace = Literal["edits", "bulk", "alone"]
current_lane: ContextVar[Pace] = ContextVar("lane", default="edits")
"""Whose work this thread is doing. Bulk work leaves room for edits; a full sync is alone, since they wait for it."""

Quota = Literal[
    "catalog.read",
    "catalog.write",
    "aspect_type.read",
    "glossary.read",
    "glossary.write",
    "link.read",
    "link.write",
    "lineage.read",
    "bigquery.read",
    "bigquery.write",
]


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since the epoch."""

    def sleep(self, seconds: float) -> None: ...


class Pacer(Protocol):
    def take(self, quota: Quota, location: str = "") -> bool:
        """Waits for room for one call, and says whether it had to. Raises Throttled rather than wait long."""


class Meter(Protocol):
    """Hears how wide the tables of a batch turn out to be, while they are being read."""

    def hold_assets(self, count: int) -> None:
        """So many have been read so far. What it raises ends the read, and reaches the reader's caller."""

    def fits_columns(self, table: str, count: int) -> bool: ...


current_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


class ClockOffset(NamedTuple):
    """Bounds on the seconds by which another clock is ahead of ours."""

    least: float
    most: float


class Collibra(Protocol):
    def vocabulary(self) -> Vocabulary: ...

    def relation_types(self) -> list[RelationType]: ...

    def identify(self, ids: Collection[str]) -> list[AssetName]:
        """The visible assets that have one of these IDs, or hold an attribute that has."""

    def names(self, type_ids: Collection[str], prefixes: Collection[str] = (), after: str = "") -> Iterator[AssetName]:
        """Assets of these exact types, by ID from `after` on; with prefixes, only those whose name starts with one."""

    def names_within(self, container_ids: Collection[str], type_ids: Collection[str]) -> Iterator[AssetName]:
        """Assets of these exact types in these domains or communities, at any depth. Other IDs are ignored."""

    def assets(self, full_names: Collection[str], parents: Collection[str], needs: Needs) -> list[Asset]:
        """The assets with one of `full_names`, and those whose name is one of `parents`, `>`, and more.

        It tells the current meter of each page.
        """

    def terms(self, type_ids: Collection[str], inheritance_relation_id: str | None) -> list[Term]:
        """Every asset of these exact types. A term's parents are the sources of its incoming relations of that type.

        Its name is its display name, or its full name where it has none; the same goes for a `HeldTerm`.
        """

    def holders(self, prefixes: Collection[str], term_ids: Collection[str] | None, after: str = "") -> Iterator[Holder]:
        """Assets under these name prefixes that hold any of the terms (None: any term), with the ones they hold.

        They come by ID, from `after` on.
        """

    def activities(self, start: float, end: float) -> Iterator[list[Activity]]:
        """Page by page. Both ends are included, and all times are by Collibra's clock."""

    def clock_offset(self) -> ClockOffset | None:
        """As the latest answer of its REST API showed it; None if that did not. It makes no call."""

    def set_attribute(self, asset_id: str, attribute: AttributeType, values: Sequence[AttributeValue]) -> None:
        """Replaces all of the asset's values of that type. Rich text is given as HTML."""


class BigQuery(Protocol):
    def read(self, table: str) -> Table:
        """A table or a dataset. Raises Absent or DatasetAbsent, or Throttled if the current meter has no room."""

    def location(self, dataset: str) -> str:
        """In lower case. Remembered for some minutes, also from `read`. Raises DatasetAbsent."""

    def describe(self, table: Table, descriptions: Mapping[str, str | None]) -> None:
        """One patch, keyed like `Table.descriptions`; None clears. Raises Stale if the table changed since the read."""


class Catalog(Protocol):
    def aspect_type(self, project: str, location: str, type_id: str) -> AspectType:
        """Never cached. The project is an ID or a number."""

    def aspect_types(self, project: str) -> list[AspectType]:
        """In every location."""

    def read(self, entry: str, aspect_types: Collection[str]) -> Entry:
        """Every aspect of these types (`number.location.id`), on the entry and its columns.

        One call while there are fewer than 100. Raises Absent where the catalog has no such entry, or none yet.
        """

    def write(self, entry: str, aspects: Mapping[AspectPlace, dict[str, Any] | None]) -> None:
        """One call that replaces these aspects, or deletes them (None). The caller takes the quota."""


class Glossary(Protocol):
    """Names in and out carry the project's number."""

    def contents(self, glossary: str) -> tuple[list[GlossaryItem], list[GlossaryItem]]:
        """Categories and terms. Raises Absent where there is no such glossary."""

    def create(self, item: GlossaryItem) -> None:
        """A category or a term, as its name says. Raises AlreadyThere."""

    def update(self, item: GlossaryItem) -> None:
        """Sets the display name, description and parent, and nothing else."""

    def delete(self, name: str) -> None:
        """Does nothing where it is gone already."""


class TermLinks(Protocol):
    def on_entry(self, entry: str) -> list[TermLink]:
        """The definition links of an entry and its columns. Raises Absent."""

    def to_term(self, term: str, location: str) -> list[TermLink]:
        """The definition links to a term that are stored in one location. Empty while the term has no entry yet."""

    def create(self, link: TermLink) -> None:
        """Raises AlreadyThere, or Absent where an end is not ingested yet. The caller takes the quota."""

    def delete(self, name: str) -> None:
        """Does nothing where it is gone already. The caller takes the quota."""


class Lineage(Protocol):
    def also_in(self, locations: Iterable[str]) -> "Lineage":
        """One that searches these locations as well."""

    def downstream(self, roots: Collection[str], meanwhile: Callable[[], None] = ...) -> Iterator[Edge]:
        """Every table-level edge that can be reached from these lineage names, at any depth, in any of our locations.

        Where part cannot be read it yields all that can, and then raises. `meanwhile` follows each round of calls.
        """

    def last_seen(self, upstream: str, downstream: str) -> float | None:
        """When Google last saw the job that makes this edge. None if it reports no such edge."""


class Projects(Protocol):
    def get(self, id_or_number: str) -> Project:
        """Remembered for good. Google answers Forbidden for a project that does not exist, too."""

    def lacking(self, project: str, permissions: Collection[str]) -> list[str]:
        """Those of the permissions that we do not hold on the project."""


@dataclass(frozen=True)
class Task:
    body: bytes
    """JSON, for the worker."""
    lane: Lane
    due: float | None = None
    name: str | None = None
    """Any text. Of tasks with one name only the first is kept, for up to a day."""


class Queue(Protocol):
    def add(self, tasks: Iterable[Task]) -> None:
        """Returns once all are durably queued. Each is delivered at least once."""


class Publisher(Protocol):
    def publish(self, messages: Iterable[bytes]) -> None:
        """Returns once all are accepted."""
