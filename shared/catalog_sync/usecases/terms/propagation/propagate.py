"""Works out which terms reach which tables."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from catalog_sync.rules.assets.table_assets import Missing, missing_problem
from catalog_sync.rules.config.schema import PropagationSection
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.problems import Problem
from catalog_sync.rules.terms import term_selection
from catalog_sync.rules.terms.origins import Origins, attribute
from catalog_sync.rules.terms.propagation import Attribution, Edges, is_table
from catalog_sync.rules.terms.spread import Spread
from catalog_sync.rules.terms.term_selection import Selection
from catalog_sync.usecases.state.documents import ATTRIBUTIONS, ORIGINS, SPREAD, LinkInventory
from catalog_sync.usecases.terms.propagation.check_origins import check_origins
from catalog_sync.usecases.terms.propagation.explore_lineage import Explorer
from catalog_sync.usecases.terms.propagation.find_origins import find_origins
from catalog_sync.usecases.terms.propagation.follow_renames import table_renames
from catalog_sync.usecases.terms.terms_pass import TermsPass


@dataclass
class Propagated:
    origins: Origins
    attributions: dict[str, Attribution] | None = None
    """Of the tables in scope. None where the stored ones stand."""
    missing: list[Missing] = field(default_factory=list)
    edges: Edges = field(default_factory=Edges)
    """Those that the attributions follow from."""

    @property
    def term_ids(self) -> set[str]:
        return {term.id for each in (self.attributions or {}).values() for term in each.terms}


def propagate(
    stage: TermsPass, inventory: LinkInventory | None = None, purge: Collection[str] = ()
) -> Propagated | None:
    """None where propagation is off. The missing assets and terms whose IDs are in `purge` count as gone."""
    section = stage.config.document.propagation
    if section is None:
        return None
    origins = ORIGINS.one(stage.services.store) or Origins()
    before = origins.by_term()
    selection = _select(stage, section, origins, purge)
    findings = find_origins(stage, origins, inventory, purge if stage.may_retract else ())
    found = Propagated(origins, missing=_note_missing(stage, origins, findings.missing))
    origins.doubt_newcomers(before)
    for request in stage.requests:
        origins.doubt_lineage(request.tables, request.at)
        synced = {
            paths.dataset_of(table) for table in request.tables if is_table(table) and table in stage.config.scope
        }
        origins.unlocated |= synced - origins.locations.keys()
    is_forced = stage.time_slice.run or findings.renames or any(request.is_blank for request in stage.requests)
    if is_forced or origins.unexplored or origins.settled != origins.fingerprint(stage.config.version):
        origins.settled = ""
        explorer = Explorer(stage, origins)
        # Oldest first, since a table may have been renamed twice.
        for renames in filter(None, [*(request.renames for request in stage.requests), findings.renames]):
            explorer.follow(table_renames(stage, renames))
        found.attributions = _attribute(stage, selection, origins, explorer)
        found.edges = explorer.edges
        if not stage.mode.is_rehearsal:
            origins.gone = check_origins(stage, selection, origins, found.edges, found.attributions)
    stage.problems += origins.gone
    if origins.sharded:
        message = f"Terms pass through date-sharded tables, such as {origins.sharded}, but are not written to them."
        stage.problems.append(Problem("sharded_table", "", message))
    return found


def _select(stage: TermsPass, section: PropagationSection, origins: Origins, purge: Collection[str]) -> Selection:
    pinned = stage.config.names.pinned
    if unreadable := Selection(section, pinned, stage.terms).unreadable():
        names = ", ".join(map(repr, unreadable))
        stage.forbid_retraction(f"Collibra no longer returns {names}, which the configuration names.")
    terms = term_selection.with_missing(stage.terms, origins.terms_in_use(), () if unreadable else purge)
    selection = Selection(section, pinned, terms)
    origins.terms = {each: replace(terms[each], definition="") for each in selection.candidates()}
    origins.selected = selection.selected()
    return selection


def _note_missing(stage: TermsPass, origins: Origins, assets: Collection[Missing]) -> list[Missing]:
    """Returns what a closing step may remove."""
    terms = [Missing(term.id, term.domain) for term in origins.terms.values() if term.id not in stage.terms]
    stage.problems += (missing_problem("asset_missing", "", each) for each in assets)
    stage.problems += (missing_problem("term_missing", "", each) for each in terms)
    return [*assets, *terms] if stage.may_retract else []


def _attribute(stage: TermsPass, selection: Selection, origins: Origins, explorer: Explorer) -> dict[str, Attribution]:
    store, scope = stage.services.store, stage.config.scope
    spread = SPREAD.one(store) or Spread()

    def work_out() -> tuple[dict[str, Attribution], dict[str, set[str]]]:
        attributions = attribute(scope, selection, origins, explorer.edges)
        return attributions, {table: lost for table, lost in spread.losses(attributions).items() if table in scope}

    explorer.explore(origins.tables() if stage.time_slice.run else (), since=stage.asked)
    attributions, losses = work_out()
    # Before a term goes: its other origins may have come to feed the table since their lineage was read.
    if explorer.explore(origins.tables(set().union(*losses.values())), since=stage.asked):
        attributions, losses = work_out()
    origins.sharded = explorer.edges.first_sharded(origins.tables())
    if not stage.may_retract:
        for table, old in ATTRIBUTIONS.values(store, losses).items():
            attributions[table] = attributions.get(table, old).keeping(old)
    return attributions
