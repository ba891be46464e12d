"""Works out which terms propagate now, and notes in the backlog what that changes."""

from collections.abc import Collection
from dataclasses import replace

from catalog_sync.rules.config.schema import PropagationSection
from catalog_sync.rules.model.collibra import Term
from catalog_sync.rules.terms import term_selection
from catalog_sync.rules.terms.term_selection import SelectedTerms, Selection
from catalog_sync.usecases.state.documents import term_tag
from catalog_sync.usecases.terms.propagation.propagation_state import PropagationState
from catalog_sync.usecases.terms.terms_pass import TermsPass


def select_terms(
    stage: TermsPass, state: PropagationState, section: PropagationSection, purge: Collection[str]
) -> Selection:
    pinned = stage.config.names.pinned
    if unreadable := Selection(section, pinned, stage.terms).unreadable():
        names = ", ".join(map(repr, unreadable))
        stage.forbid_retraction(f"Collibra no longer returns {names}, which the configuration names.")
        purge = ()
    terms = term_selection.with_missing(stage.terms, _worth_remembering(stage, state), purge)
    selection = Selection(section, pinned, terms)

    before = state.selected
    candidates = {term_id: replace(terms[term_id], definition="") for term_id in selection.candidates()}
    state.selected = SelectedTerms(stage.config.version, candidates, frozenset(selection.selected()))
    state.backlog.terms |= before.changed_in(state.selected)
    if stage.time_slice.run or before.config_version != stage.config.version:
        state.backlog.everything = True
    # Before any holder is read, since a hint goes by the stored selection to tell whether it matters.
    state.save_backlog()
    return selection


def _worth_remembering(stage: TermsPass, state: PropagationState) -> dict[str, Term]:
    """A term that Collibra stops returning is forgotten unless it has an origin or an heir."""
    known = state.selected.terms
    unreturned = known.keys() - stage.terms.keys()
    in_use = set().union(*(term.parent_ids for term in known.values()))
    for origin in state.origins.tagged(map(term_tag, unreturned)).values():
        in_use |= origin.term_ids
    return {term_id: term for term_id, term in known.items() if term_id in in_use or term_id not in unreturned}
