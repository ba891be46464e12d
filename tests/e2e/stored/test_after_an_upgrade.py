"""What format 1 knew, and what it had left to do, outlives the upgrade.

`format-1-lineage.*` was made by the code of commit ab499ff, through the `Deployment` of its own tests. Never record it
again. Its tables are named after what became of them:

1. A full sync spread a term from `raw`, `missing`, `source`, the hand-made link on `by_hand` and the out-of-scope
   `acme>london>far`. An external ID made `linked` an origin, and then `left` left the scope.
2. After 31 days Google had forgotten those edges, the path through a temporary table to `via_temp` among them. The edge
   to `dropped`, which Google still reported, was dropped, and the asset of `missing` was hidden.
3. With Cloud Tasks held, tasks were handed to the worker one by one. A repair got as far as queuing its batches.
4. `fresh` got the term, and that pass died with its lease, between storing the attributions and queuing their syncs.
5. Edits of `queued_hint`, `queued_sync` and `parked_sync` met outages. The edge to `dropped_late` was dropped and
   `linked_late` was linked, which left two blank terms requests.
6. A pause parked three jobs, an edit of `parked_hint` among them. It was lifted, and a plan was started.

Then the SQLite file was dumped, with its blobs as text. The JSON has the estate, the glossary and the term links as
Google listed them, the bodies of the waiting tasks, and what the API said.
"""

import json

import pytest

from catalog_sync.usecases.state.documents import TERMS_REQUESTS, WAITING
from tests.e2e.deployment import writes
from tests.e2e.estates import governance
from tests.e2e.stored.support import answered_differently, deliver, deploy_recorded, recording
from tests.e2e.terms.support import SECRET, assign, explained, holders, in_glossary, links, pairs, path

NAME = "format-1-lineage"
TASKS = recording(NAME)["tasks"]
EDITED = {"parked_hint", "parked_sync", "queued_hint", "queued_sync"}
BELOW_RAW = {"mart", "report", "via_temp"}
LINKED_LATE = {"linked_late", "of_linked_late"}
UNTOUCHED = {"raw.x", *BELOW_RAW, "left", "by_hand", "of_hand_made", "source", "linked", "of_linked", "fresh"}
MISSING = {"missing", "of_missing"}


@pytest.fixture
def app(deploy):
    return deploy_recorded(deploy, NAME)


def tasks(kind, cause=None):
    return [body for body in TASKS if (json.loads(body)["kind"], json.loads(body).get("cause")) == (kind, cause)]


def obsolete(app):
    return {name for name in EDITED if governance(app.google(path(name)))["status"] == "Obsolete"}


def states(app):
    return [run["state"] for run in app.get("/v1/syncs")["syncs"]]


def test_the_api_says_what_it_said_before(app):
    assert answered_differently(app, recording(NAME)["said"]) == []


def test_the_queued_work_writes_only_what_was_due_and_a_sync_then_writes_nothing(app):
    assert {json.loads(body)["kind"] for body in TASKS} == {"resolve", "sync", "terms", "advance", "watch", "drain"}
    known = app.changes()

    deliver(app, *TASKS)

    assert states(app) == ["succeeded"] * 3
    assert obsolete(app) == EDITED
    assert holders(app) == UNTOUCHED | LINKED_LATE | {"of_fresh"}
    written = {change["path"] for change in app.changes() if change not in known and change["path"]}
    assert written == set(map(path, EDITED | LINKED_LATE | MISSING | {"of_fresh", "dropped_late"}))
    assert app.problems() == []

    with app.counting() as calls:
        assert app.sync()["state"] == "succeeded"
    assert writes(calls) == {}


def test_each_queued_hint_and_sync_does_its_own_work(app):
    deliver(app, *tasks("sync", "hint"))
    assert obsolete(app) == {"queued_sync"}

    deliver(app, *tasks("resolve"))
    assert obsolete(app) == {"queued_sync", "queued_hint"}


def test_a_queued_drain_runs_the_parked_jobs_and_leaves_none(app):
    assert app.get("/v1/status")["waiting"] == 3

    deliver(app, *tasks("drain"))

    assert obsolete(app) == {"parked_hint", "parked_sync"}
    assert "of_fresh" in holders(app)
    assert list(WAITING.each(app.functions.services("api").store)) == []


def test_a_queued_pass_finishes_the_one_that_died_and_answers_the_blank_requests(app):
    deliver(app, *tasks("terms"))

    assert holders(app) == UNTOUCHED | MISSING | {"of_fresh", "of_linked_late"}
    assert [problem["kind"] for problem in app.problems()] == ["asset_missing"]
    assert list(TERMS_REQUESTS.each(app.functions.services("api").store)) == []


def test_a_queued_watchdog_brings_a_run_in_mid_flight_to_its_end(app):
    deliver(app, *tasks("watch"))
    app.run_for(300)

    assert app.get("/v1/status")["last_repair"]["state"] == "succeeded"
    assert holders(app) == UNTOUCHED | {"of_fresh", "of_linked_late"}


def test_a_first_pass_that_cannot_read_lineage_takes_no_term_away_until_it_can(app):
    app.fail({"call": "lineage.read", "status": 503})
    deliver(app, *tasks("terms"))
    assert holders(app) >= UNTOUCHED | MISSING | {"dropped_late"}

    app.fail()
    app.run_for(60)
    assert holders(app) == UNTOUCHED | MISSING | {"of_fresh", "of_linked_late"}


def test_remembered_edges_carry_a_new_term_and_dropped_ones_do_not(app):
    phone = "Personal Information.Phone"
    app.clock.skip(app.settings.lease_seconds)
    app.patch({"collibra": {"terms": {phone: {"inherits": [SECRET]}}}})

    assign(app, "raw.x", SECRET, phone)
    assert holders(app, phone) == {"raw.x", *BELOW_RAW}
    assert explained(app, "report")[phone]["routes"] == [[path("raw"), path("mart"), path("report")]]

    app.sync()
    assert holders(app, phone) == {"raw.x", *BELOW_RAW}

    app.world.google.touch_edge(path("raw"), path("dropped"))
    app.hint(path("raw"))
    assert holders(app, phone) == {"raw.x", "dropped", *BELOW_RAW}

    assign(app, "raw.x")
    assert holders(app) & {*BELOW_RAW, "dropped", "left"} == {"left"}


def test_a_term_stays_where_an_old_origin_in_another_location_has_come_to_feed_the_table(deploy):
    """With so many origins the search goes up from the table, and must know where they all are."""
    app = deploy_recorded(deploy, NAME, lineage_locations=("us", "eu"))
    many = {f"BigQuery>acme>sales>origin{number}": {"terms": [SECRET]} for number in range(21)}
    app.patch({"collibra": {"assets": many}}, announce=False)
    # A first pass in which a table loses a term would read the lineage of every old origin anyway.
    app.world.google.touch_edge(path("raw"), path("dropped_late"))
    app.clock.skip(app.settings.lease_seconds)
    app.hint(path("raw"))
    detour = pairs("acme>london>far acme>london>staged mart")
    app.patch({"google": {"acme>london>staged": {}}, "lineage": detour}, announce=False)

    assign(app, "raw.x")

    assert holders(app) & BELOW_RAW == {"mart", "report"}


def test_a_retraction_restores_the_originals_and_leaves_only_the_hand_made_link(app):
    app.clock.skip(app.settings.lease_seconds)
    app.save({})

    assert app.sync(retract=True)["state"] == "succeeded"

    assert app.google(path("raw"))["description"] == "Typed by hand"
    assert governance(app.google(path("raw"))) == {"status": "By hand", "tier": "gold"}
    assert links(app) == {"by_hand": {SECRET}}
    assert len(in_glossary(app)) == 1
