"""Reads which catalog term stands for each Collibra term."""

from dataclasses import replace

from catalog_sync.rules.runs.run import Run
from catalog_sync.rules.terms.glossary import Published
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import PLANNED_GLOSSARIES, PUBLISHED


def published_in(services: Services, name: str | None, run: Run | None = None) -> Published:
    """For a plan, the glossary as the sync would leave it."""
    if name is None:
        return Published()
    is_plan = False
    if run and run.dry_run:
        is_plan = True
        if planned := PLANNED_GLOSSARIES.one(services.store, run.id):
            return replace(planned.published.moved_to(name), assumed=True)
    published = PUBLISHED.one(services.store) or Published()
    return replace(published.moved_to(name), assumed=is_plan)
