"""Tells the probes what the configuration and the store know, and runs them."""

from itertools import islice

from catalog_sync.ports.errors import Busy
from catalog_sync.ports.probes import Findings, Situation
from catalog_sync.rules.config.binding import aspect_type_names
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.scheduling.leases import leasing
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import editors
from catalog_sync.usecases.state.documents import RUNS, TABLE_STATES

SAMPLED_STATES = 30


def try_assumptions(
    services: Services, start: int, by_persons_token: bool, scratch_table: str = "", scratch_asset: str = ""
) -> Findings:
    config = config_cache.current_config(services)
    situation = Situation(
        scratch_table=scratch_table,
        scratch_asset=scratch_asset,
        systems=config.document.systems,
        scope=config.scope,
        glossary=config.glossary,
        aspect_types=sorted(aspect_type_names(config.document)),
        known_since=_known_since(services),
        has_heard_of=lambda table, since: bool(editors.editors_since(services, table, since)),
        latest_run=RUNS.where().head(services.store, descending=True),
        by_persons_token=by_persons_token,
    )
    if not scratch_table:
        return services.probes.run(situation, start)
    # A sync must not take what a probe has written for somebody's edit.
    with leasing(services, [scratch_table]) as leases:
        if not leases:
            raise Busy("The scratch table is being synced or probed. Try again in a moment.")
        return services.probes.run(situation, start)


def _known_since(services: Services) -> dict[str, float]:
    known = {}
    # In small pages, since the state of a wide table is large.
    for stored in islice(TABLE_STATES.where().scan(services.store, page_size=10), SAMPLED_STATES):
        state = stored.value
        if state.linked and state.kind in ("TABLE", "VIEW") and not state.absent:
            known[state.table] = state.linked
    return known
