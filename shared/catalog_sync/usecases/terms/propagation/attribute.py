"""Works out the attributions below the nodes in the backlog, and leaves all others unread."""

from dataclasses import dataclass
from itertools import islice

from catalog_sync.rules.terms.propagation import Arriving, Attribution, arrivals
from catalog_sync.rules.terms.term_selection import Selection
from catalog_sync.usecases.scheduling.continue_later import Interrupted
from catalog_sync.usecases.state.documents import term_tag
from catalog_sync.usecases.terms.propagation.lineage.explore_lineage import Explorer
from catalog_sync.usecases.terms.propagation.lineage.forgotten_tables import NODES_PER_SEARCH
from catalog_sync.usecases.terms.propagation.propagation_state import PropagationState
from catalog_sync.usecases.terms.propagation.respell import learn_namesakes
from catalog_sync.usecases.terms.terms_pass import TermsPass


@dataclass(frozen=True)
class Reattribution:
    old: Attribution
    new: Attribution

    @property
    def lost_term_ids(self) -> set[str]:
        return self.old.term_names.keys() - self.new.term_names.keys()


def attribute(
    stage: TermsPass, state: PropagationState, selection: Selection, explorer: Explorer
) -> dict[str, Reattribution]:
    """Before a term goes, its other origins may have come to feed the table since their lineage was read."""
    found = _work_out(stage, state, selection)
    losses = {}
    for node, each in found.items():
        if each.lost_term_ids and node not in state.collapsed and stage.is_in_scope(node):
            losses[node] = each.lost_term_ids
    if losses:
        _look_for_other_routes(stage, state, explorer, losses)
    if state.lineage.graph.rerouted:
        found = _work_out(stage, state, selection)
    return found


def _work_out(stage: TermsPass, state: PropagationState, selection: Selection) -> dict[str, Reattribution]:
    state.note_rerouted()
    lineage = state.lineage
    roots = set(state.backlog.nodes)
    if state.backlog.everything:
        roots |= state.origins.all().keys() | state.attributions.all().keys()
    nodes = lineage.below(roots)
    lineage.load_into(nodes)
    learn_namesakes(stage, nodes)
    feeders = set().union(*map(lineage.graph.feeders_of, nodes)) - nodes

    held = {table: origin.term_ids for table, origin in state.origins.values(nodes | feeders).items()}
    passed_on = {node: each.arriving for node, each in state.attributions.values(feeders).items()}
    stored = state.attributions.values(nodes)
    found = {}
    for node, arriving in arrivals(lineage.graph, nodes, held, passed_on, selection.stops_for).items():
        old = stored.get(node) or Attribution(node)
        found[node] = Reattribution(old, _attribution(stage, state, selection, old, arriving))
    return found


def _attribution(
    stage: TermsPass, state: PropagationState, selection: Selection, old: Attribution, arriving: Arriving
) -> Attribution:
    new = Attribution(old.node, arriving)
    run = stage.time_slice.run
    if stage.receives(new.node):
        return new.giving(state.selected.terms, selection.section.name)
    if (run and run.retract) or new.node in state.collapsed:
        return new
    # A table that has left the scope keeps its links, and so it keeps what explains them.
    return new.keeping(old)


def _look_for_other_routes(
    stage: TermsPass, state: PropagationState, explorer: Explorer, losses: dict[str, set[str]]
) -> None:
    """From whichever end takes fewer searches: down from the origins, or up from the tables."""
    term_ids = set().union(*losses.values())
    enough = max(len(losses), NODES_PER_SEARCH) + 1

    def unread_origins(limit: int | None = None) -> list[str]:
        origins = state.origins.each_tagged(map(term_tag, term_ids))
        unread = (
            each.table for each in origins if each.term_ids & term_ids and not each.was_explored_since(stage.asked)
        )
        return list(islice(unread, limit))

    origins = unread_origins(enough)
    if len(origins) < enough:
        state.explore_again(origins, stage.asked)
        explorer.explore(is_before_a_loss=True)
        return
    try:
        explorer.look_above(losses)
    except Interrupted:
        # Only the walk down from the origins can go on where it stopped.
        state.explore_again(unread_origins(), stage.asked)
        state.save()
        raise
