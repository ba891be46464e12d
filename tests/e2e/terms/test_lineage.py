"""Reading, remembering and dropping edges."""

from itertools import pairwise

import pytest
from grpc import StatusCode

from tests.e2e.estates import STATUS, config
from tests.e2e.terms.support import (
    EMAIL,
    SECRET,
    assign,
    holders,
    kinds,
    links,
    path,
    set_lineage,
    spreading,
    synced,
    world,
)


def remembered(app, **query):
    return {
        (each["upstream"], each["downstream"]): each["last_seen"]
        for each in app.listed("/v1/lineage", "edges", **query)
    }


def drop(app, upstream, downstream):
    response = app.api.delete("/v1/lineage", query_string={"upstream": path(upstream), "downstream": path(downstream)})
    app.settle()
    return response.status_code


@pytest.fixture(params=[None, StatusCode.PERMISSION_DENIED], ids=["streaming", "preview refused"])
def start(request, deploy):
    def started(estate):
        app = deploy(estate, spreading())
        app.world.google.lineage.streaming_refusal = request.param
        assert app.sync()["state"] == "succeeded"
        return app

    return started


def test_terms_cross_locations_and_names_that_need_backticks(start):
    chain = ["acme>sales>a", "acme>europe>café orders", "example.com:shop>raw>my table", "acme>tokyo>z"]
    google = {"acme>europe": {"location": "EU"}, "acme>tokyo": {"location": "asia-northeast1"}}
    app = start(world(pairwise(chain), {"a": [SECRET]}, google=google))
    assert (holders(app), kinds(app)) == ({"a", *chain[1:]}, [])
    assert set(remembered(app, path=chain[1])) == {(chain[0], chain[1]), (chain[1], chain[2])}

    assign(app, "a")
    assert holders(app) == set()


def test_an_edge_is_remembered_after_google_forgets_it_and_its_table_is_deleted(start):
    app = start(world("a b c", {"a": [SECRET]}, google={"d": {"kind": "view"}}))
    before = remembered(app)
    app.edit_google(path("b"), None)
    app.clock.skip(31 * 86400)
    set_lineage(app, "c d")
    assign(app, "a", SECRET, EMAIL)
    app.repair()

    assert links(app) == {each: {SECRET, EMAIL} for each in "acd"}
    assert before.items() < remembered(app).items()


def test_a_dropped_edge_stays_dropped_until_google_reports_it_later(start):
    app = start(world("a b c", {"a": [SECRET]}))
    assert drop(app, "a", "b") == 204
    assert holders(app) == {"a"}
    assert (app.changes()[2]["target"], app.changes()[2]["cause"]) == ("lineage", "edge_dropped")

    app.repair()
    assert (holders(app), set(remembered(app))) == ({"a"}, {(path("b"), path("c"))})
    assert drop(app, "a", "b") == 404
    app.world.google.touch_edge(path("a"), path("b"))
    app.repair()
    assert holders(app) == {"a", "b", "c"}


def test_an_edge_dropped_while_lineage_is_read_stays_dropped(deploy):
    app = synced(deploy, world("a b", {"a": [SECRET]}))
    drops = [{"upstream": path("a"), "downstream": path("b")}]
    app.world.gate.before.append(
        lambda call, _: call == "lineage.read" and drops and app.api.delete("/v1/lineage", query_string=drops.pop())
    )
    app.hint(path("a"))

    assert (holders(app), remembered(app)) == ({"a"}, {})


def test_a_shard_group_that_the_catalog_lacks_passes_terms_on_and_is_a_lasting_problem(deploy):
    app = synced(deploy, world("a bigquery:sharded:acme.sales.events_ b", {"a": [SECRET]}))
    app.hint(path("b"))

    assert (holders(app), kinds(app)) == ({"a", "b"}, ["sharded_table"])


def test_lineage_is_read_where_an_origin_is_although_the_settings_do_not_list_that_location(deploy):
    estate = world("a b", google={"acme>sales": {"location": "europe-west2"}})
    app = deploy(estate, spreading(), lineage_locations=("us", "eu"))

    assign(app, "a", SECRET)

    assert links(app) == {"a": {SECRET}, "b": {SECRET}}


def across_regions(edges, held):
    far = {"acme>london": {"location": "europe-west2"}}
    return world(edges, held, google=far)


def test_the_first_plan_and_sync_read_lineage_where_the_tables_that_they_sync_are(deploy):
    estate = across_regions("a acme>london>b acme>london>c", {"a": [SECRET], "acme>london>b": []})
    app = deploy(estate, spreading(), lineage_locations=("us", "eu"))

    assert len(app.plan()) == 3
    app.sync()
    assert holders(app) == {"a", "acme>london>b", "acme>london>c"}


@pytest.mark.parametrize("propagating", [True, False], ids=["with propagation", "before propagation"])
def test_a_hint_reads_lineage_where_tables_were_synced_before(deploy, propagating):
    estate = across_regions("a acme>london>b acme>london>c, other d", {"other": [SECRET], "acme>london>b": []})
    app = deploy(estate, spreading(STATUS) if propagating else config(STATUS), lineage_locations=("us", "eu"))
    app.hint(path("other"))
    app.hint("acme>london>b")
    app.save(spreading(STATUS))

    assign(app, "a", SECRET)

    assert holders(app) >= {"a", "acme>london>b", "acme>london>c"}


@pytest.mark.parametrize("by", ["path", "asset"])
def test_the_first_hint_about_a_table_in_a_new_location_has_lineage_read_there(deploy, by):
    estate = across_regions("a acme>london>b acme>london>c", {"a": [SECRET], "acme>london>b": []})
    app = deploy(estate, spreading(STATUS), lineage_locations=("us", "eu"))
    app.hint(path("a"))

    app.hint("acme>london>b") if by == "path" else app.edit_asset("acme>london>b", {"status": "Obsolete"})

    assert holders(app) == {"a", "acme>london>b", "acme>london>c"}


def test_each_edge_shows_its_source(deploy):
    app = synced(deploy, world("a b", {"a": [SECRET]}))

    assert [(each["sources"], each["collapsed"]) for each in app.listed("/v1/lineage", "edges")] == [
        (["google"], False)
    ]
