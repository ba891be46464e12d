"""Counts what the removal of all that is missing would cost, and says which Collibra domains are held."""

from collections import defaultdict
from collections.abc import Collection

from catalog_sync.parallel import in_chunks
from catalog_sync.rules.assets.table_assets import Missing
from catalog_sync.rules.config.resolved import Rulebook
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.runs import removal_guard
from catalog_sync.rules.runs.run import BATCH_TABLES, Run
from catalog_sync.rules.runs.term_guard import TermCosts
from catalog_sync.usecases.scheduling.time_slice import Shift
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import ORIGINS, RECORDS
from catalog_sync.usecases.terms.update_terms import outlook_for_run


def held_domains(
    services: Services, book: Rulebook, run: Run, shift: Shift, missing: list[Missing], bereft: Collection[str]
) -> dict[str, Problem]:
    """Why each is held, by its ID. `bereft` are the tables that miss an asset or a term of their own."""
    counts = removal_guard.count_by_domain(missing)
    in_doubt = {domain.id for domain, count in counts.items() if count > removal_guard.MOST_MISSING}
    held = removal_guard.hold(counts, _synced_by_domain(services, book, in_doubt, shift)) if in_doubt else {}
    if book.config.uses_terms and any(domain.id not in held for domain in counts):
        held |= _term_costs(services, book, run, shift, missing, bereft).hold(already=held)
    return held


def _term_costs(
    services: Services, book: Rulebook, run: Run, shift: Shift, missing: list[Missing], bereft: Collection[str]
) -> TermCosts:
    """The tables that would lose nothing are read only where the totals matter."""
    outlook = outlook_for_run(services, book, run, shift)
    costs = TermCosts(missing, outlook, with_links=book.glossary is not None)
    affected = outlook.losers.union(bereft)
    for chunk in in_chunks(sorted(affected), BATCH_TABLES):
        for record in RECORDS.values(services.store, chunk).values():
            costs.add(record)
        shift.keep_leases()
    if costs.may_be_too_much:
        for record in RECORDS.each(services.store):
            if record.table not in affected and book.may_write(record.table):
                costs.add(record)
            shift.keep_leases()
    return costs


def _synced_by_domain(services: Services, book: Rulebook, domains: Collection[str], shift: Shift) -> dict[str, int]:
    synced: dict[str, set[str]] = defaultdict(set)

    def count(domain_id: str, member_id: str) -> None:
        if domain_id in domains:
            synced[domain_id].add(member_id)

    for record in RECORDS.each(services.store):
        for source in record.sources if book.may_write(record.table) else ():
            count(source.domain.id, source.asset_id)
            for term in source.terms:
                count(term.domain.id, term.id)
        shift.keep_leases()
    origins = ORIGINS.one(services.store)
    for holding in origins.holdings if origins else ():
        count(holding.domain.id, holding.asset_id)
        if origins and (held := origins.terms.get(holding.term_id)):
            count(held.domain.id, held.id)
    return {domain_id: len(members) for domain_id, members in synced.items()}
