"""What we remember of one table.

A *slot* is one value's place in it: a target's key, `@`, and the column in lower case.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field

from catalog_sync.rules.model.collibra import HeldTerm, Named
from catalog_sync.rules.model.digest import digest
from catalog_sync.rules.model.history import History

Side = Literal["bigquery", "catalog", "link", "collibra"]


def slot_of(target_key: str, column: str) -> str:
    return f"{target_key}@{column.lower()}"


def split_slot(slot: str) -> tuple[str, str]:
    target_key, _, column = slot.partition("@")
    return target_key, column


@dataclass(slots=True)
class LastAgreed:
    """The last agreement on one value. While its `google` is not blank, the value is ours."""

    asset_id: str
    source: str
    collibra: Any
    google: Any
    original: Any = None
    """What was there before our first write."""
    sends: bool = True
    rebuilt: bool = False
    """The table was created anew since."""
    received: bool = False
    """Somebody wrote it in Google, and we copied it to Collibra. That stays true when we refill it after a rebuild."""
    reimported: bool = False
    """The agreement was with the asset that had this one's name before."""

    @property
    def is_empty(self) -> bool:
        return self.google is None and self.original is None

    def owns(self, google: Any) -> bool:
        """An edit in Google does not change whose a value is, unless the table was rebuilt or Collibra has let go."""
        if self.google is None:
            return False
        if google == self.google:
            return True
        is_typed_since_clearing = self.collibra is None and google is not None
        return not self.rebuilt and not is_typed_since_clearing

    def is_as_written(self, google: Any) -> bool:
        """Whether Google's value is one that we put there, as opposed to one that we found."""
        return google is not None and google == self.google and google != self.original and not self.received


@dataclass(slots=True)
class KnownTermLink:
    """A term link as we last saw it."""

    name: str
    column: str
    term: str
    term_id: str = ""
    label: str = ""


@dataclass(slots=True)
class KnownAsset:
    """An asset that fed the table when we last looked."""

    asset_id: str
    full_name: str
    domain: Named
    column: str = ""
    by_link: bool = False
    in_google: str | None = None
    """Google's spelling of the column, once we have seen it there."""
    terms: tuple[HeldTerm, ...] = ()


@dataclass(slots=True)
class Step:
    """One change, and what to remember once it has landed."""

    side: Side
    slot: str
    """For a term link, its ID."""
    column: str
    target: str
    old: Any
    new: Any
    last_agreed: Annotated[LastAgreed | None, Field(alias="memory")] = None
    link: KnownTermLink | None = None

    @property
    def key(self) -> str:
        """The key of the destination whose value it changes."""
        return self.slot.partition("@")[0]


@dataclass(frozen=True)
class AuditContext:
    cause: str
    config_version: int = 0
    run_id: str | None = None
    caller: str | None = None


@dataclass
class Intent:
    """Steps that were about to be written. Only a look at the destination tells whether they were."""

    steps: list[Step]
    why: AuditContext
    at: float


@dataclass(frozen=True)
class Conflict:
    table: str
    slot: str
    asset_id: str
    asset_name: str
    path: str
    target: str
    agreed: Any
    collibra: Any
    google: Any
    reason: str = ""
    """Why Google's value was not simply written back, and what keeping it would lose."""

    @property
    def key(self) -> str:
        return digest(self.table, self.slot)

    @property
    def id(self) -> str:
        """Changes with the values, so that nobody resolves a conflict they have not seen."""
        return f"{self.key}-{digest(self.collibra, self.google)[:8]}"


@dataclass
class TableState:
    table: str
    synced: bool = False
    """Whether its mapped values were ever due. A table that only gets propagated terms is not."""
    config_version: int = 0
    width: int = 0
    """How many assets feed it, for readers that skip `sources`."""
    linked: float | None = None
    checked: float | None = None
    created: float | None = None
    location: str = ""
    kind: str = ""
    absent: bool = False
    never_found: bool = False
    """It has been absent for as long as we have known of it, like a job's temporary table that lineage still names."""
    sources: list[KnownAsset] = field(default_factory=list)
    renamed_away: list[str] = field(default_factory=list)
    """The IDs of the assets that last left it for another name."""
    values: dict[str, LastAgreed] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    """How each target was spelled, for when its mapping is gone."""
    links: dict[str, KnownTermLink] = field(default_factory=dict)
    """Ours and other people's, by ID."""
    conflicts: list[Conflict] = field(default_factory=list)
    intents: list[Intent] = field(default_factory=list)
    patched: list[float] = field(default_factory=list)
    """When our latest BigQuery updates were."""
    histories: dict[str, History] = field(default_factory=dict)
    """By slot. A history outlasts the agreements, and a column that is dropped and added again."""
    column_types: dict[str, str] = field(default_factory=dict)
    """By column in lower case, while the table is synced both ways. Empty for a column that was dropped."""
    recreated: dict[str, float] = field(default_factory=dict)
    """When the table ("") or a column was created anew, for as long as that is recent."""
    editors_checked: float = 0
    """Whoever edited the table before this time has had their edits looked at."""

    @property
    def is_empty(self) -> bool:
        if self.synced or self.absent:
            return False
        return not (self.sources or self.values or self.links or self.conflicts or self.intents)

    @property
    def is_dormant(self) -> bool:
        """No asset feeds it any more. It stays on the repair's list, since its assets may only be hidden."""
        return self.synced and not self.sources

    @property
    def named_by(self) -> set[str]:
        """The IDs of the assets that have this table's name, or had it until a rename."""
        return {each.asset_id for each in self.sources if not each.by_link}.union(self.renamed_away)

    @property
    def intended_steps(self) -> list[Step]:
        steps = []
        for intent in self.intents:
            steps += intent.steps
        return steps

    def forget(self) -> None:
        self.synced = self.absent = False
        self.sources = []
        self.conflicts = []
        self.values = {}
        self.links = {}
        self.histories = {}

    def land(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if step.link and step.new is not None:
                self.links[step.slot] = step.link
            elif step.link:
                self.links.pop(step.slot, None)
            elif step.last_agreed:
                self.values[step.slot] = step.last_agreed
            else:
                self.values.pop(step.slot, None)

    def notice_creation(self, created: float) -> bool:
        """BigQuery recycles names: a new creation time means a new table."""
        rebuilt = self.created not in (None, created)
        self.created = created
        if rebuilt:
            self.recreated[""] = created
            intended = (step.last_agreed for intent in self.intents for step in intent.steps if step.last_agreed)
            for last_agreed in (*self.values.values(), *intended):
                last_agreed.rebuilt = True
        return rebuilt
