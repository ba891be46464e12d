"""What the use cases need from Collibra."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, Protocol

from catalog_sync.rules.model.collibra import (
    Activity,
    ActivityPage,
    Asset,
    AssetName,
    AttributeType,
    AttributeValue,
    Bookmark,
    Holder,
    Needs,
    RelationType,
    Term,
    Vocabulary,
)
from catalog_sync.rules.model.term_routes import TermRoutes


class ClockOffset(NamedTuple):
    """Bounds on the seconds by which another clock is ahead of ours."""

    least: float
    most: float


class Collibra(Protocol):
    def vocabulary(self) -> Vocabulary: ...

    def relation_types(self) -> list[RelationType]: ...

    def identify(self, ids: Collection[str]) -> list[AssetName]:
        """The visible assets that have one of these IDs, or hold an attribute that has."""

    def names_by_id(self, ids: Collection[str]) -> list[AssetName]:
        """The visible assets that have one of these IDs. It saves a call where none can be an attribute's."""

    def names(self, type_ids: Collection[str], prefixes: Collection[str] = (), after: str = "") -> Iterator[AssetName]:
        """Assets of these exact types, by ID from `after` on; with prefixes, only those whose name starts with one."""

    def names_outside(
        self, type_ids: Collection[str], prefixes: Collection[str], after: str, limit: int
    ) -> list[AssetName]:
        """The first few assets of these exact types, by ID from `after` on, whose names have none of the prefixes."""

    def names_within(
        self, container_ids: Collection[str], type_ids: Collection[str], after: str = ""
    ) -> Iterator[AssetName]:
        """Assets of these exact types in these domains or communities, at any depth. Other IDs are ignored.

        Those with one of `full_names` count too. They come by ID, from `after` on.
        """

    def assets(self, full_names: Collection[str], parents: Collection[str], needs: Needs) -> list[Asset]:
        """The assets with one of `full_names`, and those whose name is one of `parents`, `>`, and more.

        It tells the current meter of each page.
        """

    def terms(self, type_ids: Collection[str], inheritance_relation_id: str | None) -> list[Term]:
        """Every asset of these exact types. A term's parents are the sources of its incoming relations of that type.

        Its name is its display name, or its full name where it has none; the same goes for a `HeldTerm`.
        """

    def holders(
        self,
        prefixes: Collection[str],
        routes: TermRoutes,
        term_ids: Collection[str] | None,
        after: str = "",
        full_names: Collection[str] = (),
    ) -> Iterator[Holder]:
        """Assets under these name prefixes that hold any of the terms (None: any term), with the ones they hold.

        They come by ID, from `after` on.
        """

    def reached_through(self, ids: Collection[str], prefixes: Collection[str], routes: TermRoutes) -> list[AssetName]:
        """Assets under these name prefixes that get whatever terms these assets in between have, or may be given."""

    def activities(self, start: float, end: float) -> Iterator[list[Activity]]:
        """Page by page. Both ends are included, and all times are by Collibra's clock."""

    def activity_page(self, start: float, end: float, size: int, after: Bookmark | None) -> ActivityPage:
        """One page of `activities`, of 50 to 1,000 rows. A bookmark is good for the same times, at any size."""

    def clock_offset(self) -> ClockOffset | None:
        """As the latest answer of its REST API showed it; None if that did not. It makes no call."""

    def set_attribute(self, asset_id: str, attribute: AttributeType, values: Sequence[AttributeValue]) -> None:
        """Replaces all of the asset's values of that type. Rich text is given as HTML."""
