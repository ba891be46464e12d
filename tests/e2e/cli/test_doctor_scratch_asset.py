"""What a probe writes to a scratch asset must not be synced anywhere."""

from dataclasses import replace

import pytest

from catalog_sync.adapters.probes import PROBES, runner
from catalog_sync.usecases.scheduling.leases import is_leased, leasing
from tests.e2e.estates import DESCRIPTION, ORDERS, config, estate
from tests.e2e.two_way.support import link

COPY = "acme>mart>copy"
SHARD = "acme>ga>events_20240101"


@pytest.mark.parametrize(
    ("asset", "tables"),
    [(ORDERS, [ORDERS, COPY]), (f"{ORDERS}>x(column)", [ORDERS, COPY]), (SHARD, [SHARD, "acme>ga>events_*"])],
)
def test_no_table_that_the_scratch_asset_feeds_is_synced_while_it_is_probed(remote, cli, monkeypatch, asset, tables):
    google = {table: {"columns": {"x": {}}} for table in (ORDERS, COPY, SHARD)}
    app = remote(estate(google, {ORDERS: {}, asset: {}}), config(DESCRIPTION))
    link(app, ORDERS, COPY)
    services = app.functions.services("worker")
    leased = []

    def note_leases(site):
        leased.extend(table for table in tables if is_leased(services, table))

    monkeypatch.setattr(runner, "PROBES", [replace(PROBES[0], trial=note_leases)])

    assert (cli("doctor", "--scratch-asset", f"BigQuery>{asset}").code, leased) == (0, tables)
    with leasing(services, tables[-1:]):
        cli("doctor", "--scratch-asset", app.asset(asset)["id"]).fails_with("being synced", code=1)
