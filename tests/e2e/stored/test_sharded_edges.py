"""Format 1 remembered the edges of a date-sharded table under its lineage name."""

from catalog_sync.ports.store import Put
from catalog_sync.rules.model.digest import digest
from tests.e2e.stored.support import deploy_recorded, new_process
from tests.e2e.terms.support import holders, path

NODE = "bigquery:sharded:acme.sales.events_"
GROUP = path("events_*")


def test_an_edge_that_google_has_forgotten_leads_into_the_group_after_the_upgrade(deploy):
    app = deploy_recorded(deploy, "format-1-lineage")
    app.world.patch({"google": {GROUP: {}, path("events_20240101"): {}}}, False)
    store = new_process(app).store
    key = digest("edges", "")
    edges = store.get("state", [key])[key].body.replace(f'"{path("via_temp")}"'.encode(), f'"{NODE}"'.encode())
    store.commit([Put("state", key, edges)])

    app.clock.skip(app.settings.lease_seconds)
    app.hint(path("raw"))

    assert GROUP in {edge["downstream"] for edge in app.listed("/v1/lineage", "edges", path=NODE)}
    assert "events_*" in holders(app)
