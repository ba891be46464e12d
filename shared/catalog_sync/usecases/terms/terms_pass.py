"""What the steps of one pass of the terms stage share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from catalog_sync.ports.errors import ServiceError
from catalog_sync.ports.store import Write
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model.collibra import Term
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.model.refs import groups_of
from catalog_sync.rules.model.table_state import AuditContext
from catalog_sync.rules.runs.run import CAUSES
from catalog_sync.rules.terms import term_selection
from catalog_sync.rules.terms.nodes import can_receive
from catalog_sync.usecases.scheduling.time_slice import TimeSlice
from catalog_sync.usecases.scheduling.write_mode import WriteMode
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import TermsRequest
from catalog_sync.usecases.state.spellings import Spellings


@dataclass
class TermsPass:
    """It is for some requests or for a run. The time slice's last lease is the stage's."""

    services: Services
    config: ResolvedConfig
    time_slice: TimeSlice
    requests: Sequence[TermsRequest] = ()
    listed_datasets: Collection[str] = ()
    """Those that the run is about to sync."""
    listed_tables: Collection[str] = ()
    problems: list[Problem] = field(default_factory=list)
    errors: list[ServiceError] = field(default_factory=list)
    undone: list[TermsRequest] = field(default_factory=list)
    """What the errors leave for another pass."""
    may_retract: bool = True
    former_terms: set[str] = field(default_factory=set)
    """The IDs of the selected terms that Collibra still has, but whose type no longer counts as a term."""

    @cached_property
    def terms(self) -> dict[str, Term]:
        """All that Collibra returns now."""
        relation = self.config.names.pinned.get(term_selection.RELATION)
        return {term.id: term for term in self.services.collibra.terms(self.config.types.terms, relation)}

    @cached_property
    def spellings(self) -> Spellings:
        """Lineage's nodes are spelled as Google does."""
        return Spellings(self.services.store)

    @cached_property
    def listed_by_lower_case(self) -> dict[str, list[str]]:
        """A shard is listed under its group's path too."""
        found: dict[str, list[str]] = {}
        for table in sorted(self.listed_tables):
            found.setdefault(table.lower(), []).append(table)
        for group, shards in groups_of(sorted(self.listed_tables)).items():
            found.setdefault(group.lower(), []).extend(shards)
        return found

    def is_in_scope(self, node: str) -> bool:
        return any(table in self.config.scope for table in self.spellings.of([node]))

    def receives(self, node: str) -> bool:
        return can_receive(node) and self.is_in_scope(node)

    @property
    def hinted_tables(self) -> set[str]:
        return {table for request in self.requests for table in request.tables}

    @property
    def mode(self) -> WriteMode:
        return self.time_slice.mode

    @property
    def asked(self) -> float:
        """What was read after this time is fresh, even if an earlier attempt read it."""
        if run := self.time_slice.run:
            return run.started
        return min(request.at for request in self.requests)

    @property
    def why(self) -> AuditContext:
        if run := self.time_slice.run:
            return AuditContext(CAUSES[run.kind], self.config.version, run.id)
        return AuditContext("hint", self.config.version)

    def commit(self, *writes: Write) -> list[str]:
        return self.time_slice.leases[-1].commit(writes)

    def forbid_retraction(self, reason: str) -> None:
        self.may_retract = False
        self.problems.append(Problem("propagation", "", reason))

    def try_again(self, error: ServiceError, *undone: TermsRequest) -> None:
        self.errors.append(error)
        self.undone += undone
