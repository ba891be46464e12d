"""Where terms go, and when they leave."""

from tests.e2e.terms.support import (
    EMAIL,
    SECRET,
    assign,
    edit_terms,
    explained,
    holders,
    kinds,
    linking,
    links,
    path,
    set_lineage,
    spreading,
    synced,
    world,
)


def test_a_columns_term_reaches_every_table_below_at_table_level(deploy):
    app = deploy(world("above a b c d", {"a.x": []}), spreading())
    assign(app, "a.x", EMAIL)

    assert links(app) == {"a.x": {EMAIL}, "b": {EMAIL}, "c": {EMAIL}, "d": {EMAIL}}
    assert kinds(app) == []


def test_terms_pass_through_whatever_gets_nothing(deploy):
    edges = "out1 looker:dashboard.7 gcs:bucket.file acme>_script1>temp deleted out2 z"
    estate = world(edges, {"out1": [SECRET]}, google={"deleted": None})
    app = synced(deploy, estate, spreading(scope={"exclude": [path("out*")]}))

    assert (holders(app), kinds(app)) == ({"z"}, [])
    app.edit_google(path("deleted"), {"description": "Back again"})
    assert holders(app) == {"z", "deleted"}


def test_a_term_stays_while_another_column_has_it(deploy):
    app = synced(deploy, world("a b", {"a.x": [SECRET], "a.y": [SECRET]}))
    assign(app, "a.x")
    assert holders(app) == {"a.y", "b"}

    assign(app, "a.y")
    assert holders(app) == set()


def test_a_term_goes_with_its_last_origin(deploy):
    app = synced(deploy, world("a c d, b c, a only", {"a": [SECRET], "b": [SECRET]}))
    assign(app, "a")
    assert holders(app) == {"b", "c", "d"}

    assign(app, "b")
    assert holders(app) == set()


def test_an_origin_that_has_come_to_feed_a_table_keeps_its_term(deploy):
    app = synced(deploy, world("a c", {"a": [SECRET], "b": [SECRET]}))
    set_lineage(app, "a c, b c")
    assign(app, "a")

    assert holders(app) == {"b", "c"}
    assert len(app.changes(path=path("c"))) == 1


def test_a_table_that_holds_the_term_keeps_it_for_all_below(deploy):
    app = synced(deploy, world("a b c d", {"a": [SECRET], "c": [SECRET]}))
    assign(app, "c")
    assert holders(app) == {"a", "b", "c", "d"}

    assign(app, "c", SECRET)
    assign(app, "a")
    assert holders(app) == {"c", "d"}


def test_a_cycle_cannot_keep_a_term_alive(deploy):
    app = synced(deploy, world("a b c a a, c c", {"a.x": [SECRET]}))
    assert holders(app) == {"a.x", "b", "c"}

    assign(app, "a.x")
    assert holders(app) == set()


def test_two_origins_changing_at_once_end_right(deploy):
    app = synced(deploy, world("a c, b c, a left, b right", {"a": [SECRET], "b": []}))
    edits = [{"collibra": {"assets": {f"BigQuery>{path('b')}": {"terms": [SECRET, EMAIL]}}}}]
    # b changes in the middle of the pass that a's change has started.
    app.world.gate.before.append(lambda call, _: call == "lineage.read" and edits and app.world.patch(edits.pop()))
    assign(app, "a", EMAIL)

    both = {SECRET, EMAIL}
    assert links(app) == {"a": {EMAIL}, "left": {EMAIL}, "b": both, "c": both, "right": both}


def test_renaming_the_pipeline_orphans_nothing(deploy):
    app = synced(deploy, world("a b", {"a": [SECRET]}), spreading(name="first"))
    app.save(spreading(name="second"))
    assert app.sync()["counts"]["changed"] == 0
    assert explained(app, "b")[SECRET]["pipeline"] == "second"

    app.save(spreading(name="third"))
    assign(app, "a")
    assert holders(app) == set()


def test_a_stop_neither_receives_nor_passes_on_but_other_routes_and_its_own_terms_count(deploy):
    estate = world("a mask b, mask c, a c, a sum d", {"a": [SECRET, EMAIL], "mask.x": [EMAIL]})
    app = synced(deploy, estate, spreading(stop=[{"path": path("mask*")}, {"path": path("sum"), "terms": [SECRET]}]))

    assert holders(app, SECRET) == {"a", "c"}
    assert holders(app, EMAIL) == {"a", "mask.x", "b", "c", "sum", "d"}
    assert explained(app, "b")[EMAIL]["origins"] == [path("mask")]


def test_a_repair_picks_up_new_edges_tables_origins_and_stops(deploy):
    app = synced(deploy, world("a b c, d e", {"a": [SECRET]}))
    app.patch({"google": {path("new"): {}}}, announce=False)
    set_lineage(app, "a b c, d e, a new")
    assign(app, "d", SECRET, announce=False)
    app.save(spreading(stop=[{"path": path("c")}]))
    app.repair()

    assert holders(app) == {"a", "b", "new", "e"}


def test_a_hint_about_an_origin_or_its_term_reads_todays_edges(deploy):
    app = synced(
        deploy, world("a b", {"a": [SECRET, "Finance.Revenue"]}, google={"c": {"kind": "view"}, "d": {"kind": "view"}})
    )
    set_lineage(app, "a b c")
    app.hint(path("a"))
    assert holders(app) == {"a", "b", "c"}

    set_lineage(app, "a b c d")
    edit_terms(app, {"Finance.Revenue": {"inherits": [SECRET]}})
    assert holders(app, "Finance.Revenue") == {"a", "b", "c", "d"}


def test_a_hand_made_link_is_an_origin_until_it_is_removed(deploy):
    app = synced(deploy, world("a b c", {"other": [SECRET]}))
    app.edit_google(path("a"), {"columns": {"x": {"terms": [SECRET]}}})
    app.hint(path("a"))
    assert holders(app) == {"other", "a.x", "b", "c"}

    app.edit_google(path("a"), {"columns": {"x": {"terms": []}}})
    app.hint(path("a"))
    assert holders(app) == {"other"}


def test_a_repair_finds_hand_made_links_to_peoples_terms_in_any_location_and_scope(deploy):
    far = "acme>tokyo>a"
    estate = world(f"{far} b", google={"acme>tokyo": {"location": "asia-northeast1"}, far: {"terms": [EMAIL]}})
    app = deploy(estate, spreading(scope={"include": ["acme>sales"]}))
    app.repair()
    assert holders(app, EMAIL) == {far, "b"}

    app.edit_google(far, {"terms": []}, announce=False)
    app.repair()
    assert links(app) == {}


def test_our_link_takes_the_place_of_a_hand_made_one_that_goes(deploy):
    app = deploy(world("a b", {"a": []}, google={"b": {"terms": [SECRET]}}), spreading())
    assign(app, "a", SECRET)
    assert (holders(app), kinds(app)) == ({"a", "b"}, [])

    app.edit_google(path("b"), {"terms": []})
    app.hint(path("b"))
    assert holders(app) == {"a", "b"}


def test_a_table_that_an_origin_is_linked_to_is_an_origin(deploy):
    app = synced(deploy, world("copy b", {"a": [SECRET]}))
    link = {"asset_id": app.asset(path("a"))["id"], "scope": "bigquery", "identifier": path("copy")}
    assert app.api.post("/v1/external-ids", json=link).status_code == 201
    app.settle()

    assert holders(app) == {"a", "copy", "b"}


def test_leaving_the_scope_and_coming_back_loses_no_term(deploy):
    app = synced(deploy, world("a b, a c", {"a": [SECRET]}))
    app.save(spreading(scope={"exclude": [path("b")]}))
    app.sync()
    app.save(spreading())
    app.hint(path("b"))
    assert len(app.changes(path=path("b"))) == 1

    app.save(spreading(scope={"exclude": [path("b")]}))
    assign(app, "a")
    assert holders(app) == {"b"}
    app.save(spreading())
    app.hint(path("a"))
    assert holders(app) == set()


def test_deleting_the_section_removes_nothing_until_a_retraction(deploy):
    app = synced(deploy, world("a b", {"a": [SECRET]}))
    app.save(linking())
    app.sync()
    assert holders(app) == {"a", "b"}

    app.sync(retract=True)
    assert holders(app) == {"a"}


def test_explain_gives_every_origin_and_its_route(deploy):
    app = synced(deploy, world("a b c, d c", {"a.x": [SECRET], "d": [SECRET], "c": [EMAIL]}))

    found = explained(app, "c")
    assert {term: (each["direct"], each["origins"]) for term, each in found.items()} == {
        SECRET: (False, [path("d"), path("a")]),
        EMAIL: (True, []),
    }
    assert found[SECRET]["routes"] == [[path(each) for each in route] for route in ("dc", "abc")]
    assert explained(app, "a")[SECRET]["columns"] == ["x"]
