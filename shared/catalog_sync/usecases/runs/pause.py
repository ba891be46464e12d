"""Stops all writes to both sides, and starts them again."""

from dataclasses import replace

from catalog_sync.rules.model.table_state import AuditContext
from catalog_sync.usecases.runs import lifecycle
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import audit
from catalog_sync.usecases.state.documents import CONTROL, LEASES, Control
from catalog_sync.usecases.state.storage.repository import until_uncontended

_MAX_WAIT_SECONDS = 3
_CHECK_EVERY_SECONDS = 0.1


def pause(services: Services, caller: str) -> None:
    """Gives the writes that are under way a moment to end, so that none lands after the answer."""
    _set_paused(services, True, caller)
    deadline = services.clock.now() + _MAX_WAIT_SECONDS
    while services.clock.now() < deadline and _any_lease_is_held(services):
        services.clock.sleep(_CHECK_EVERY_SECONDS)


def resume(services: Services, caller: str) -> None:
    _set_paused(services, False, caller)
    lifecycle.release_waiting_work(services)


def _any_lease_is_held(services: Services) -> bool:
    now = services.clock.now()
    return any(lease.until > now for lease in LEASES.each(services.store))


def _set_paused(services: Services, paused: bool, caller: str) -> None:
    def attempt() -> None:
        control, expected = CONTROL.versioned(services.store, Control())
        if control.paused != paused:
            audit_context = AuditContext("pause" if paused else "resume", control.config_version, caller=caller)
            put = CONTROL.put(replace(control, paused=paused), expected)
            audit.commit_event(services, audit_context, "paused", control.paused, paused, [put])

    until_uncontended(attempt)
