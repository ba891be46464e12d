"""What the configuration and the planner need to know about a place that a mapping writes to.

A subclass is one kind of place, and an instance is what one `to:` stands for. Term links and write-backs are not named
by a `to:` and have planners of their own, so their classes stand apart from this one.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from catalog_sync.rules.model.collibra import AttributeValue
from catalog_sync.rules.model.google import AspectType, Field
from catalog_sync.rules.model.observed import ObservedState
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.refs import TableRef
from catalog_sync.rules.model.table_state import Side


class NoSuchDestination(Exception):
    """A `to:` is well formed, but names nothing that can be written. The message is for the user."""


class Obstacle(NamedTuple):
    """Why a destination cannot be used for a table."""

    problem: Problem
    """It is raised only if Collibra has a value. The planner fills in its path."""
    explanation: str


@dataclass(frozen=True)
class Destination(ABC):
    key: str
    """Identifies it in stored state, and is the same however the configuration spells it."""
    name: str
    """The `to:` as users see it."""
    field: Field
    """The type of value that it holds."""
    aspect_type: AspectType | None = None
    """The aspect type that must be read from the catalog to observe it, if there is one."""

    form: ClassVar[str]
    """How a `to:` of this kind is written, for messages."""
    side: ClassVar[Side]
    """Which writer carries out its steps."""
    applies_to_columns: ClassVar[bool]
    applies_outside_bigquery: ClassVar[bool]
    """Whether a catalog entry that is not a BigQuery table or dataset has it."""
    is_removable: ClassVar[bool]
    """Whether a value of ours is removed when Collibra no longer has one."""
    why_ours_stays: ClassVar[str] = "The value that we wrote stays."
    """What an explanation says of a value of ours that Collibra lacks and the plan does not remove."""
    can_write_back: ClassVar[bool]
    """Whether an edit made here may be copied to Collibra."""
    permissions: ClassVar[tuple[str, ...]]
    """What writing it needs in a data project."""
    dataset_permissions: ClassVar[tuple[str, ...]] = ()
    """What writing it on a dataset needs in addition."""

    # Spelling and binding

    @classmethod
    @abstractmethod
    def recognizes(cls, text: str) -> bool:
        """Says whether a `to:` or a stored key is of this kind."""

    @classmethod
    def normalize(cls, text: str) -> str:
        """Returns the usual spelling of a `to:` of this kind. Raises ValueError if Google could never accept it."""
        return text

    @classmethod
    def aspect_type_name(cls, text: str) -> str | None:
        """Returns the aspect type that must be loaded before a `to:` can be bound, or a stored key found."""
        return None

    @classmethod
    def key_for(cls, text: str, aspect_types: Mapping[str, AspectType]) -> str:
        """Returns the key of a `to:`, even of one that cannot be bound."""
        return text

    @classmethod
    @abstractmethod
    def bind(cls, text: str, aspect_types: Mapping[str, AspectType]) -> "Destination":
        """Returns the destination that a `to:` names, or raises NoSuchDestination."""

    # Observing

    @classmethod
    @abstractmethod
    def find(cls, key: str, observed: ObservedState) -> "Destination | None":
        """Returns the destination of a stored key, mapped or not. Returns None if its value has not been read."""

    @classmethod
    def keys_to_explain(cls, observed: ObservedState) -> Iterable[str]:
        """Returns the keys whose values an explanation shows even where no mapping writes them."""
        return ()

    @abstractmethod
    def read(self, observed: ObservedState, column: str) -> Any:
        """Returns Google's value in the form that `convert` gives, or None if it has none."""

    # Converting

    @abstractmethod
    def convert(self, values: Sequence[AttributeValue], is_rich: bool, column: str) -> tuple[Any, Problem | None]:
        """Returns Collibra's values as Google should hold them, or raises Unfit.

        The problem reports text that had to be cut. The planner fills in its path.
        """

    # Where it applies

    def applies_to(self, table: TableRef, is_column: bool) -> bool:
        if is_column and not self.applies_to_columns:
            return False
        return self.applies_outside_bigquery or not table.is_only_in_catalog

    def obstacle_in(self, location: str) -> Obstacle | None:
        """Says why tables in this location cannot have it, if they cannot."""
        return None
