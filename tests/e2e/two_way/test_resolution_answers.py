"""The answer to a resolution, and its line in the audit trail, say what each side holds afterwards."""

import pytest

from tests.e2e.estates import ORDERS
from tests.e2e.two_way.support import BOTH, both_sides, directed, edit_both, resolve, synced


def in_conflict(deploy, collibra, google):
    app = synced(deploy, directed(BOTH), {ORDERS: {"description": "old", "classification": "old"}})
    edit_both(app, ORDERS, collibra, google)
    return app


def resolved(app, keep):
    conflict = next(each for each in app.conflicts() if each["target"] == "bigquery.description")
    answer = resolve(app, conflict, keep).json
    [logged] = [each for each in app.changes(path=ORDERS) if "keep" in each.get("details", {})]
    collibra, google = both_sides(app, ORDERS)
    assert answer["now"] == logged["details"]["now"] == {"collibra": collibra, "google": google}
    assert logged["new"] == google
    return answer


@pytest.mark.parametrize(("keep", "text"), [("collibra", "steward"), ("google", "analyst")])
def test_a_winner_that_was_written_is_on_both_sides(deploy, keep, text):
    answer = resolved(in_conflict(deploy, {"description": "steward"}, {"description": "analyst"}), keep)

    assert (answer["settled"], answer["refused"], answer["message"]) == (True, False, f"Both sides now hold {text!r}.")


@pytest.mark.parametrize(("keep", "call"), [("collibra", "bigquery.write"), ("google", "collibra.write")])
def test_a_refused_write_is_reported(deploy, keep, call):
    app = in_conflict(deploy, {"description": "steward"}, {"description": "analyst"})
    app.fail({"call": call, "status": 403})

    answer = resolved(app, keep)

    assert (answer["settled"], answer["refused"]) == (False, True)
    assert answer["message"].startswith("Collibra holds 'steward', and Google holds 'analyst'. The write did not")


def test_a_kept_blank_is_said_to_leave_the_description(deploy):
    answer = resolved(in_conflict(deploy, {"description": None}, {"description": "analyst"}), "collibra")

    assert (answer["settled"], answer["refused"]) == (False, False)
    assert "does not clear a description" in answer["message"]


def test_a_winner_that_waits_for_another_conflict_is_said_to(deploy):
    sides = [{"description": who, "classification": who} for who in ("steward", "analyst")]

    answer = resolved(in_conflict(deploy, *sides), "google")

    assert (answer["settled"], "other conflicts" in answer["message"]) == (False, True)


def test_a_write_that_got_no_answer_is_said_to_be_uncertain(deploy):
    app = in_conflict(deploy, {"description": "steward"}, {"description": "analyst"})
    app.fail({"call": "bigquery.write", "status": 503, "lands": True})

    answer = resolve(app, app.conflicts()[0], "collibra").json

    assert (answer["settled"], answer["refused"], "may have landed" in answer["message"]) == (False, False, True)
