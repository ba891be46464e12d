"""Gives a run a ticket for the group of each date-sharded table among its tables."""

from catalog_sync.parallel import in_chunks, in_parallel
from catalog_sync.ports.errors import Absent, ServiceError
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model.refs import TableRef, groups_of
from catalog_sync.rules.runs.run import BATCH_ASSETS, BATCH_TABLES, Run, Ticket
from catalog_sync.usecases.scheduling.time_slice import TimeSlice
from catalog_sync.usecases.services import Services
from catalog_sync.usecases.shard_groups import ShardGroups


def add_groups(
    services: Services, config: ResolvedConfig, run: Run, time_slice: TimeSlice, tickets: dict[str, Ticket]
) -> None:
    found = services.cache(ShardGroups)
    shards = groups_of(tickets)

    def may_exist(group: str) -> bool:
        """Where that cannot be found out now, the group's own sync does it."""
        if time_slice.is_over:
            return True
        try:
            return found.exists(found.as_google_spells(TableRef.parse(group), shards[group]))
        except Absent:
            return False
        except ServiceError:
            return True

    groups = [group for group in shards if config.may_write(group)]
    for chunk in in_chunks([group for group in groups if group not in tickets], BATCH_TABLES):
        for group, is_due in zip(chunk, in_parallel(may_exist, chunk), strict=True):
            if is_due:
                tickets[group] = Ticket(run.id, group, verify_links=True)
        time_slice.keep_leases()
    for group in tickets.keys() & groups:
        # It reads its shards a batch at a time, so it fills a batch.
        tickets[group].width = max(tickets[group].width, BATCH_ASSETS)
