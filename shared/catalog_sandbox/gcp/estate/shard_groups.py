"""Keeps the entry of each shard group as its shards make it."""

from collections.abc import Collection
from math import inf

from catalog_sandbox.gcp import shards
from catalog_sandbox.gcp.model import Resource
from catalog_sandbox.gcp.world import World


def follow_shards(world: World, edited: Collection[str]) -> None:
    """A group has the schema of its newest shard. Its entry goes with its last shard, and comes back with the next."""
    for path in {shards.group_of(each) or each for each in edited}:
        group = world.resources.get(path)
        if group is None or group.kind != shards.KIND:
            continue
        dataset = world.resources[path.rpartition(">")[0]]
        members = [table for name, table in sorted(dataset.tables.items()) if shards.group_of(name) == path]
        for member in members:
            if not world.has_entry(member):
                world.strip(member)
        if members:
            if group.ingested_at == inf:
                world.renew(group)
            _take_schema(world, group, members[-1])
        elif path not in edited:
            world.strip(group)
            group.ingested_at = inf


def _take_schema(world: World, group: Resource, newest: Resource) -> None:
    for name in group.columns.keys() - newest.columns.keys():
        world.remove_column(group, name)
    for name, keys in newest.columns.items():
        if name not in group.columns:
            world.add_column(group, name, {key: keys[key] for key in ("type", "mode") if key in keys})
