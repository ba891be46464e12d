"""The daily repair: a run over every table synced before, which takes no lock."""

from catalog_sync.rules.runs.run import Run
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.services import Services


def start_repair(services: Services) -> Run | None:
    """None where one is still running, or there is nothing to write."""
    config = config_cache.current_config(services)
    if not config.document.writes_anything or any(run.kind == "repair" for run in lifecycle.running(services)):
        return None
    return lifecycle.launch(services, lifecycle.new_run(services, "repair", config.version, "scheduler"))
