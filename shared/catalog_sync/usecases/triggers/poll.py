"""Collibra has no webhooks, so each minute we read its activities and publish them as hints."""

import base64
import gzip
import json
from collections.abc import Iterable, Iterator

import structlog

from catalog_sync.parallel import in_chunks
from catalog_sync.ports.errors import Invalid, Outdated, ServiceError, TooLarge
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.messages import MAX_NAMES
from catalog_sync.rules.model.collibra import Activity
from catalog_sync.rules.model.problems import Problem
from catalog_sync.usecases.config import config_cache
from catalog_sync.usecases.config.save_config import save_config
from catalog_sync.usecases.runs.watchdog import watch_overdue_runs
from catalog_sync.usecases.scheduling.leases import leasing
from catalog_sync.usecases.scheduling.time_slice import TimeSlice
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state import jobs, problems
from catalog_sync.usecases.state.checkpoint import CHECKPOINT, Checkpoint
from catalog_sync.usecases.state.control import read_control
from catalog_sync.usecases.state.documents import WAITING
from catalog_sync.usecases.state.jobs import DrainJob

log = structlog.get_logger()

LEASE = OWNER = "poller"
WINDOW_SECONDS = 900


def poll(services: Services) -> bool:
    """Says whether it worked. Being called each minute, it also restarts whatever a lost task has left waiting."""
    watch_overdue_runs(services)
    if WAITING.head(services.store):
        jobs.queue(services, [DrainJob()])
    with leasing(services, [LEASE]) as leases:
        if LEASE not in leases:
            return True
        try:
            _save_initial_config(services)
            reached = _catch_up(services, TimeSlice.begin(services, leases[LEASE]))
        except ServiceError as error:
            log.warning("poll failed", error=str(error))
            problems.report(services, OWNER, [problems.from_error(error)])
            return False
    problems.report(services, OWNER, [])
    log.info("poll finished", lag_seconds=round(services.clock.now() - reached, 1))
    return True


def _catch_up(services: Services, time_slice: TimeSlice) -> float:
    """Returns how far it got, by our clock."""
    now = services.clock.now()
    stored = CHECKPOINT.one(services.store)
    writes_anything = config_cache.current_config(services).document.writes_anything
    if stored is None or not writes_anything:
        start = Checkpoint(first=now, reached=now, offset=stored.offset if stored else 0)
        _save(time_slice, start)
        if writes_anything:
            # Only for the time in the answer.
            next(services.collibra.activities(now, now), None)
            _save(time_slice, start.started_by(services.collibra.clock_offset()))
        return now
    config = config_cache.config_at_version(services, read_control(services).config_version)
    checkpoint = stored.not_after(now)
    is_first_window = True
    while (is_first_window or checkpoint.reached < now) and not time_slice.is_over:
        end = min(now, checkpoint.reached + WINDOW_SECONDS)
        seen = _read_window(services, config, checkpoint, end, time_slice)
        # The offset is taken once a poll, or servers that disagree on the time could keep the loop going for ever.
        measured = None
        if is_first_window:
            measured = services.collibra.clock_offset()
        checkpoint = checkpoint.after_reading(end, seen, measured)
        _save(time_slice, checkpoint)
        is_first_window = False
    return checkpoint.reached


def _save(time_slice: TimeSlice, checkpoint: Checkpoint) -> None:
    time_slice.leases[0].commit([CHECKPOINT.put(checkpoint)])


def _read_window(
    services: Services, config: ResolvedConfig, checkpoint: Checkpoint, end: float, time_slice: TimeSlice
) -> dict[str, float]:
    """Publishes what is new, and returns all the activities seen."""
    seen = dict(checkpoint.seen)
    # A dict keeps the order in which they came, so that a table's columns tend to share a message.
    ids: dict[str, None] = {}
    containers: set[str] = set()
    for page in services.collibra.activities(checkpoint.resume_at, end + checkpoint.offset):
        fresh: list[Activity] = [each for each in page if each.id not in seen]
        for activity in fresh:
            seen[activity.id] = activity.at
            for asset_id in sorted(activity.mentioned_ids):
                ids[asset_id] = None
            containers.update(activity.owners_changed_on)
        time_slice.keep_leases()
    services.publisher.publish(_messages("asset_ids", ids))
    if containers and config.needs.inherited_owners:
        heirs = config.tables_in_scope(services.collibra.names_within(containers, config.types.synced))
        services.publisher.publish(_messages("paths", sorted(heirs)))
    return seen


def _messages(key: str, names: Iterable[str]) -> Iterator[bytes]:
    for chunk in in_chunks(list(names), MAX_NAMES):
        yield json.dumps({key: chunk}).encode()


def _save_initial_config(services: Services) -> None:
    if not services.settings.initial_config or read_control(services).config_version:
        return
    try:
        document = gzip.decompress(base64.b64decode(services.settings.initial_config))
        save_config(services, document, "deployment", 0)
    except Outdated:
        return
    except Invalid as invalid:
        _refuse_initial_config(services, (f"{each.at}: {each.message}" for each in invalid.mistakes))
    except TooLarge as too_large:
        _refuse_initial_config(services, [str(too_large)])


def _refuse_initial_config(services: Services, reasons: Iterable[str]) -> None:
    found = (Problem("configuration", "", f"The initial configuration was not saved. {each}") for each in reasons)
    problems.report(services, config_cache.OWNER, found)
