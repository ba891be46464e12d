import pytest

from catalog_sync.rules.config.scope import Scope
from catalog_sync.rules.model.refs import TableRef
from catalog_sync.usecases.state.jobs import SyncJob, read_job

GROUP = TableRef.parse("acme>ga>events_*")


@pytest.mark.parametrize(
    ("name", "group"),
    [
        ("events_20240131", "events_*"),
        ("events20240131", "events*"),
        ("events_intraday_20240131", "events_intraday_*"),
        ("events_20241301", None),
        ("events_202401", None),
        ("20240131", None),
    ],
)
def test_a_table_may_be_a_shard_if_a_date_follows_a_prefix(name, group):
    expected = group and TableRef.parse(f"acme>ga>{group}")

    assert TableRef.parse(f"acme>ga>{name}").group == expected


def test_each_of_googles_names_for_a_group_gives_its_one_path():
    assert GROUP.lineage_name == "bigquery:sharded:acme.ga.events_"
    assert GROUP.entry_name("US").endswith("/datasets/ga/tables/events_@BigQueryDateShardedTable")
    assert TableRef.from_lineage_name(GROUP.lineage_name) == GROUP
    assert TableRef.from_lineage_name("bigquery:acme.ga.events_*") == GROUP
    assert TableRef.from_resource(GROUP.entry_name("US")) == GROUP


@pytest.mark.parametrize(
    ("last_level", "covers_some", "covers_all"),
    [
        ("events_*", True, True),
        ("*", True, True),
        ("events_20*", True, True),
        ("events_????????", True, True),
        ("events_2024*", True, False),
        ("events_20240131", True, False),
        ("events_?", False, False),
        ("events_intraday_*", False, False),
    ],
)
def test_a_group_is_included_with_any_shard_and_excluded_only_with_all(last_level, covers_some, covers_all):
    pattern = f"acme>ga>{last_level}"

    assert (GROUP.path in Scope([pattern], [])) == covers_some
    assert (GROUP.path not in Scope([], [pattern])) == covers_all


def test_only_a_groups_job_mentions_shards_so_that_parked_jobs_keep_their_identity():
    of_group = SyncJob(tables=(GROUP.path,), cause="hint", shards=("acme>ga>events_20240131",))

    assert read_job(of_group.task().body) == of_group
    assert b"shards" not in of_group.but(shards=()).task().body
