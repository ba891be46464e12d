"""Gives a renamed table the edges of its old name, and tells a rename from a column that has moved to another table."""

from collections.abc import Collection

from catalog_sync.ports.errors import Refused
from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.rules.model.collibra import Needs
from catalog_sync.rules.terms.renames import copy_edges, with_groups
from catalog_sync.usecases.terms.propagation.propagation_state import PropagationState
from catalog_sync.usecases.terms.propagation.respell import learn_spellings
from catalog_sync.usecases.terms.terms_pass import TermsPass

MOVE_SETTLES_SECONDS = 30 * 86400


def follow_renames(stage: TermsPass, state: PropagationState, of_origins: Collection[Rename]) -> None:
    """A table may be renamed in steps, with its columns first. So each run looks at the recent moves again."""
    now = stage.services.clock.now()
    moves = {move: seen for move, seen in state.backlog.column_moves if now - seen < MOVE_SETTLES_SECONDS}
    # Oldest first, since a table may have been renamed twice.
    rounds = [set(moves) if stage.time_slice.run else (), *(each.renames for each in stage.requests), of_origins]
    for candidates in filter(None, rounds):
        found = _moves_among(stage, candidates)
        renames = sorted(set(candidates) - found)
        in_lineage = with_groups(_as_google_spells(stage, renames))
        names = [name for each in in_lineage for name in (each.old, each.new)]
        state.lineage.load_from(names)
        state.lineage.load_into(names)
        copy_edges(state.lineage.graph, in_lineage)
        for move in found:
            moves.setdefault(move, now)
        for rename in renames:
            moves.pop(rename, None)
    state.backlog.column_moves = sorted(moves.items())


def _as_google_spells(stage: TermsPass, renames: list[Rename]) -> list[Rename]:
    learn_spellings(stage, [each.new for each in renames])
    in_google = stage.spellings.in_google
    return [Rename(in_google.get(each.old, each.old), in_google.get(each.new, each.new)) for each in renames]


def _moves_among(stage: TermsPass, candidates: Collection[Rename]) -> set[Rename]:
    """A column has only moved if Collibra has more under the old name, and Google has both tables."""
    of_columns = [each for each in candidates if each.of_column]
    if not of_columns:
        return set()
    old_names = stage.config.full_names({each.old for each in of_columns})
    left_behind = stage.services.collibra.assets(old_names, old_names, Needs())
    inhabited = set(map(stage.config.table_of, left_behind))
    moves = set()
    for each in of_columns:
        if each.old in inhabited and _is_in_google(stage, each.old) and _is_in_google(stage, each.new):
            moves.add(each)
    return moves


def _is_in_google(stage: TermsPass, table: str) -> bool:
    """Where we may not look, it counts as a rename: a term too many does less harm than one too few."""
    stage.time_slice.keep_leases()
    try:
        stage.services.bigquery.read(table)
    except Refused:
        return False
    return True
