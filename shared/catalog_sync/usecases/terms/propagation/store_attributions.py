"""Stores the attributions that have changed, and sees to it that their tables are synced."""

from collections.abc import Mapping

from catalog_sync.parallel import in_chunks
from catalog_sync.ports.store import Write
from catalog_sync.rules.terms.propagation import Attribution
from catalog_sync.rules.terms.spread import Spread
from catalog_sync.usecases.state import jobs
from catalog_sync.usecases.state.documents import ATTRIBUTIONS, ORIGINS, RUNS, SPREAD
from catalog_sync.usecases.terms.propagation.propagate import Propagated
from catalog_sync.usecases.terms.terms_pass import TermsPass

_ATTRIBUTIONS_PER_COMMIT = 500


def store_attributions(stage: TermsPass, found: Propagated) -> set[str]:
    """Returns the tables whose terms have changed. A run syncs them itself; for marks they are queued."""
    origins = found.origins
    stage.commit(ORIGINS.put(origins))
    if found.attributions is None:
        return set()
    changed = _replace(stage, found.attributions)
    if stage.may_retract:
        origins.settled = origins.fingerprint(stage.config.version)
        stage.commit(ORIGINS.put(origins))
    return changed


def _replace(stage: TermsPass, attributions: Mapping[str, Attribution]) -> set[str]:
    """The tables are noted as unfinished first, so that a pass that dies midway is finished by the next."""
    services, run = stage.services, stage.time_slice.run
    spread = SPREAD.one(services.store) or Spread()
    _take_back_from_ended_runs(stage, spread)
    # A table that has left the scope keeps its links, and so it keeps what explains them.
    governed = (table for table in spread.tables if table in stage.config.scope or (run and run.retract))
    stale, due = spread.update(dict.fromkeys(governed) | dict(attributions))
    if not stale:
        return due
    stage.commit(SPREAD.put(spread))
    for chunk in in_chunks(sorted(stale), _ATTRIBUTIONS_PER_COMMIT):
        stage.commit(*(_write(table, attributions.get(table)) for table in chunk))
    if run:
        spread.left_to.setdefault(run.id, set()).update(due)
    else:
        jobs.queue(services, jobs.sync_jobs(due, "propagation"))
    spread.unfinished -= stale
    stage.commit(SPREAD.put(spread))
    return due


def _write(table: str, attribution: Attribution | None) -> Write:
    return ATTRIBUTIONS.put(attribution) if attribution else ATTRIBUTIONS.delete(Attribution(table, "", ()))


def _take_back_from_ended_runs(stage: TermsPass, spread: Spread) -> None:
    """One that was cancelled or failed may not have got to its tables."""
    states = {run_id: run.state for run_id, run in RUNS.values(stage.services.store, spread.left_to).items()}
    ended = [run_id for run_id in spread.left_to if states.get(run_id) != "running"]
    for run_id in ended:
        tables = spread.left_to.pop(run_id)
        if states.get(run_id) in ("cancelled", "failed"):
            spread.unfinished |= tables
    if ended:
        stage.commit(SPREAD.put(spread))
