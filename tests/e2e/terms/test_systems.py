"""Changing `systems` narrows what we sync, like a change of the scope."""

from tests.e2e.estates import STATUS, TERMS, governance
from tests.e2e.terms.support import REVENUE, SECRET, assign, holders, kinds, links, path, spreading, synced, world
from tests.e2e.two_way.support import link

EVERYTHING = spreading(STATUS, TERMS)
ELSEWHERE = EVERYTHING | {"systems": ["Warehouse"]}


def fields(app):
    return [governance(app.google(path(name))) for name in "abc"]


def test_another_system_removes_nothing_until_a_retraction(deploy):
    app = synced(deploy, world("a b c", {"a": [SECRET], "a.x": [SECRET], "b": []}), EVERYTHING)
    before = links(app), fields(app)
    app.save(ELSEWHERE)

    assert app.plan() == []
    app.hint(path("a"), path("b"))
    assert [app.repair()["state"], app.sync(force=True)["state"]] == ["succeeded", "succeeded"]
    assert ((links(app), fields(app)), kinds(app)) == (before, [])

    app.sync(retract=True)
    assert (links(app), fields(app)) == ({}, [None, None, None])


def test_a_retracted_asset_of_a_former_system_stands_in_nobodys_way(deploy):
    app = synced(deploy, world("a b c", {"b": [SECRET]}), EVERYTHING)
    app.save(ELSEWHERE)
    app.sync(retract=True)

    app.patch({"collibra": {"assets": {f"Warehouse>{path('a')}": {"terms": [SECRET]}}}})
    assert governance(app.google(path("b"))) == {"terms": "Confidential"}
    app.patch({"collibra": {"assets": {f"Warehouse>{path('a')}": {"terms": []}}}})
    assert links(app) == {}


def test_going_back_to_the_system_changes_nothing_below_a_linked_table(deploy):
    app = synced(deploy, world("copy b", {"a": [SECRET]}))
    link(app, path("a"), path("copy"))
    for configuration in (spreading() | {"systems": ["Warehouse"]}, spreading()):
        app.save(configuration)
        app.repair()
        assert holders(app) == {"a", "copy", "b"}

    assign(app, "a")
    assert links(app) == {}


def test_a_blank_twin_under_the_new_system_takes_no_name_from_a_terms_value(deploy):
    estate = world("a b", {"a": [SECRET], "b": [REVENUE]})
    estate["collibra"]["assets"][f"Warehouse>{path('b')}"] = {}
    app = synced(deploy, estate, spreading(TERMS))
    app.save(spreading(TERMS) | {"systems": ["Warehouse"]})

    app.repair()
    assert governance(app.google(path("b"))) == {"terms": "Confidential;Revenue"}

    app.sync(retract=True)
    assert governance(app.google(path("b"))) is None
