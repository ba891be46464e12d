"""An index of the stored attributions, so that finding the ones that have changed takes one read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from catalog_sync.rules.model.digest import digest
from catalog_sync.rules.terms.propagation import Attribution


@dataclass(frozen=True)
class Gist:
    """Of one table's attribution."""

    digest: str = ""
    terms: dict[str, str] = field(default_factory=dict)
    """Each term's name by its ID. The table needs a sync only when these change."""

    @classmethod
    def of(cls, attribution: Attribution | None) -> "Gist":
        if attribution is None:
            return cls()
        return cls(digest(attribution), {term.id: term.name for term in attribution.terms})


@dataclass
class Spread:
    gists: dict[str, Gist] = field(default_factory=dict)
    unfinished: set[str] = field(default_factory=set)
    """Tables whose attribution may not be stored yet, or whose sync may not be queued yet."""
    left_to: dict[str, set[str]] = field(default_factory=dict)
    """By run: the changed tables that it is to sync."""

    @property
    def tables(self) -> set[str]:
        return self.gists.keys() | self.unfinished

    def losses(self, attributions: Mapping[str, Attribution]) -> dict[str, set[str]]:
        """The IDs of the terms that each table would lose."""
        now = {table: {term.id for term in each.terms} for table, each in attributions.items()}
        lost = {table: gist.terms.keys() - now.get(table, set()) for table, gist in self.gists.items()}
        return {table: term_ids for table, term_ids in lost.items() if term_ids}

    def receivers_of(self, term_ids: set[str]) -> set[str]:
        return {table for table, gist in self.gists.items() if not term_ids.isdisjoint(gist.terms)}

    def update(self, attributions: Mapping[str, Attribution | None]) -> tuple[set[str], set[str]]:
        """Returns the tables whose attribution is to be stored, and those of them that need a sync."""
        stale, due = set(), set()
        for table, attribution in attributions.items():
            old, new = self.gists.pop(table, Gist()), Gist.of(attribution)
            if attribution:
                self.gists[table] = new
            if table in self.unfinished or new.terms != old.terms:
                due.add(table)
            if table in due or new != old:
                stale.add(table)
        self.unfinished |= stale
        return stale, due
