"""Why each value is what it is, in words."""

import pytest

from tests.unit.samples import BOTH, FROM_GOOGLE, NEITHER, TO_GOOGLE
from tests.unit.snapshots import Table


@pytest.mark.parametrize(
    ("direction", "in_collibra", "in_google", "words"),
    [
        (TO_GOOGLE, "A", "A", "Both sides agree"),
        (TO_GOOGLE, "A", "B", "writes it to Google"),
        (TO_GOOGLE, None, "B", "not ours, so it stays"),
        (TO_GOOGLE, None, None, "Nothing is written"),
        (BOTH, None, "B", "writes Google's value to Collibra"),
        (BOTH, "A", "B", "a conflict is open"),
        (FROM_GOOGLE, "A", None, "sends nothing to Google"),
        (NEITHER, "A", "B", "lets nothing be exchanged"),
    ],
)
def test_the_reason_says_what_the_next_sync_does(direction, in_collibra, in_google, words):
    orders = Table("note", direction=direction)
    orders.steward_sets(note=in_collibra)
    orders.person_types(note=in_google)
    assert words in orders.explain("note").reason


@pytest.fixture
def orders():
    orders = Table("description", "note")
    orders.steward_sets(description="Orders", note="Daily")
    orders.sync()
    return orders


def test_a_value_is_shown_with_its_source_and_both_sides(orders):
    orders.steward_sets(note="Hourly")
    note = orders.explain("note")
    assert (note.source, note.collibra, note.google, note.ours) == ("attribute Note", "Hourly", "Daily", True)


def test_a_side_that_was_not_read_is_not_said_to_agree(orders):
    assert "could not be read" in orders.explain("note", unread=["catalog"]).reason


def test_a_clearing_is_explained_for_a_field_and_for_a_description(orders):
    orders.steward_sets(description=None, note=None)
    assert "removes it from Google" in orders.explain("note").reason
    assert "BigQuery keeps its text" in orders.explain("description").reason


def test_a_value_that_nothing_feeds_says_what_would_remove_it(orders):
    orders.configure("description")
    assert "retraction" in orders.explain("note").reason
    orders.hide_asset()
    assert "missing from Collibra" in orders.explain("description").reason
