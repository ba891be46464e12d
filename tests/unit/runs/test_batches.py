"""A run's batch holds 20 tables, or fewer if they have over 2,000 assets."""

import pytest

from catalog_sync.rules.runs.run import in_batches


@pytest.mark.parametrize(
    ("widths", "sizes"),
    [
        ([], []),
        ([1] * 41, [20, 20, 1]),
        ([1000, 1000, 1, 1], [2, 2]),
        ([5000, 1, 5000, 1], [1, 1, 1, 1]),
    ],
)
def test_every_table_is_in_one_batch_that_is_as_full_as_the_limits_allow(widths, sizes):
    tables = [f"acme>sales>t{number}" for number in range(len(widths))]
    batches = list(in_batches(zip(tables, widths, strict=True)))
    assert [len(batch) for batch in batches] == sizes
    assert [table for batch in batches for table in batch] == tables
