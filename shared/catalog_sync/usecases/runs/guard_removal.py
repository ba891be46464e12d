"""Counts what the removal of all that is missing would cost, and says which Collibra domains are held."""

from collections import defaultdict
from collections.abc import Collection

from catalog_sync.parallel import in_chunks
from catalog_sync.rules.assets.table_assets import Missing
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.runs import removal_guard
from catalog_sync.rules.runs.run import BATCH_TABLES, Run
from catalog_sync.rules.runs.term_guard import TermCosts
from catalog_sync.rules.terms.term_selection import SelectedTerms
from catalog_sync.usecases.scheduling.time_slice import TimeSlice
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import TABLE_STATES
from catalog_sync.usecases.state.terms.propagation_documents import ORIGINS, SELECTED_TERMS
from catalog_sync.usecases.terms.outlook import outlook_for_run


def held_domains(
    services: Services,
    config: ResolvedConfig,
    run: Run,
    time_slice: TimeSlice,
    missing: list[Missing],
    missing_from: Collection[str],
) -> dict[str, Problem]:
    """Returns why each domain is held, by its ID. `missing_from` are the tables that miss an asset or a term."""
    counts = removal_guard.count_by_domain(missing)
    at_risk = {domain.id for domain, count in counts.items() if count > removal_guard.MAX_MISSING}
    held = {}
    if at_risk:
        synced = _synced_by_domain(services, config, at_risk, time_slice)
        held = removal_guard.hold(counts, synced)
    if config.document.uses_terms and any(domain.id not in held for domain in counts):
        held |= _term_costs(services, config, run, time_slice, missing, missing_from).hold(already=held)
    return held


def _term_costs(
    services: Services,
    config: ResolvedConfig,
    run: Run,
    time_slice: TimeSlice,
    missing: list[Missing],
    missing_from: Collection[str],
) -> TermCosts:
    """The tables that would lose nothing are read only where the totals matter."""
    outlook = outlook_for_run(services, config, run, time_slice)
    costs = TermCosts(missing, outlook, with_links=config.glossary is not None)
    affected = outlook.losers.union(missing_from)
    for chunk in in_chunks(sorted(affected), BATCH_TABLES):
        for table_state in TABLE_STATES.values(services.store, chunk).values():
            costs.add(table_state)
        time_slice.keep_leases()
    if costs.may_be_too_much:
        for table_state in TABLE_STATES.each(services.store):
            if table_state.table not in affected and config.may_write(table_state.table):
                costs.add(table_state)
            time_slice.keep_leases()
    return costs


def _synced_by_domain(
    services: Services, config: ResolvedConfig, domains: Collection[str], time_slice: TimeSlice
) -> dict[str, int]:
    synced: dict[str, set[str]] = defaultdict(set)

    def count(domain_id: str, member_id: str) -> None:
        if domain_id in domains:
            synced[domain_id].add(member_id)

    for table_state in TABLE_STATES.each(services.store):
        if config.may_write(table_state.table):
            for asset in table_state.sources:
                count(asset.domain.id, asset.asset_id)
                for term in asset.terms:
                    count(term.domain.id, term.id)
                    if term.via:
                        count(term.via.domain.id, term.via.id)
        time_slice.keep_leases()
    terms = (SELECTED_TERMS.one(services.store) or SelectedTerms()).terms
    for origin in ORIGINS.each(services.store):
        for holding in origin.holdings:
            count(holding.domain.id, holding.asset_id)
            if holding.via:
                count(holding.via.domain.id, holding.via.id)
            if held := terms.get(holding.term_id):
                count(held.domain.id, held.id)
        time_slice.keep_leases()
    return {domain_id: len(members) for domain_id, members in synced.items()}
