"""Term links on an entry outside BigQuery, whose project has both an ID and a number."""

from catalog_sync.rules.model.table_state import KnownTermLink, TableState
from catalog_sync.usecases.state.documents import TABLE_STATES
from tests.e2e.deployment import writes
from tests.e2e.terms.support import PHONE, REVENUE, linking, path, synced, world
from tests.e2e.two_way.support import ENTRY, link


def linked(deploy, **by_hand):
    estate = world(held={"a": [PHONE]})
    estate["google"][ENTRY] = by_hand
    app = synced(deploy, estate, linking())
    link(app, path("a"), ENTRY, "knowledge-catalog")
    return app


def test_runs_leave_the_links_of_a_linked_entry_alone(deploy):
    app = linked(deploy, terms=[REVENUE])

    with app.counting() as calls:
        totals = [app.sync()["counts"]["total"], app.repair()["counts"]["total"]]

    assert (writes(calls), totals, sorted(app.google(ENTRY)["terms"])) == ({}, [2, 2], [REVENUE, PHONE])


def test_a_repair_puts_our_link_in_the_place_of_a_hand_made_one_that_went(deploy):
    app = linked(deploy, terms=[PHONE])
    app.edit_google(ENTRY, {"terms": []}, announce=False)

    app.repair()

    assert app.google(ENTRY)["terms"] == [PHONE]


def test_a_second_record_that_was_stored_under_the_projects_id_is_dropped(deploy):
    app = linked(deploy)
    twin = TableState(ENTRY, links={"theirs": KnownTermLink("theirs", "", "some term")})
    app.functions.services("worker").store.commit([TABLE_STATES.put(twin)])

    with app.counting() as calls:
        run = app.repair()

    assert (writes(calls), run["counts"]["total"]) == ({}, 2)
