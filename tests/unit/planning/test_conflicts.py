"""When a conflict opens, what it halts, and when it ends. See docs/external-ids.md."""

import pytest

from tests.unit.samples import BOTH, mapping
from tests.unit.snapshots import Table

MAPPINGS = ["note", "security", mapping("status", "contact.steward")]


@pytest.fixture
def orders():
    """With a conflict on its note."""
    orders = Table(*MAPPINGS, columns=["id"], direction=BOTH)
    orders.steward_sets(note="Agreed")
    orders.sync()
    orders.steward_sets(note="Collibra's")
    orders.person_types(note="Google's")
    orders.sync()
    return orders


def test_edits_on_both_sides_are_a_conflict_with_all_three_values(orders):
    [conflict] = orders.plan().plan.conflicts
    assert (conflict.agreed, conflict.collibra, conflict.google) == ("Agreed", "Collibra's", "Google's")


@pytest.mark.parametrize(("in_google", "conflicts"), [("One row.  Per ride.", []), ("Other", ["description"])])
def test_texts_conflict_at_first_contact_unless_only_their_whitespace_differs(in_google, conflicts):
    orders = Table("description", direction=BOTH)
    orders.steward_sets(description="<p>One row.  Per ride.</p>")
    orders.person_types(description=in_google)
    outcome = orders.sync()
    assert list(outcome.conflicts) == conflicts
    assert outcome.to_collibra == {}


def test_a_conflict_halts_the_assets_two_way_values_and_nothing_else(orders):
    orders.steward_sets(security="Secret", status="Accepted")
    orders.steward_sets("id", note="Unique")
    assert orders.sync().to_google == {"contact.steward": "Accepted", "note@id": "Unique"}


@pytest.mark.parametrize(("side", "winner"), [("collibra", "Collibra's"), ("google", "Google's")])
def test_the_side_that_a_steward_keeps_is_written_to_the_other(orders, side, winner):
    assert orders.keep(side).conflicts == {}
    assert orders.in_collibra("note") == orders.in_google("note") == winner
    assert orders.sync().is_quiet


@pytest.mark.parametrize(("side", "winner"), [("collibra", "Collibra's"), ("google", "Google's")])
def test_the_winner_is_written_once_the_asset_has_no_other_conflict(orders, side, winner):
    orders.steward_sets(security="Secret")
    orders.person_types(security="Public")
    orders.sync()
    assert orders.keep(side).writes_nothing
    assert list(orders.sync().conflicts) == ["security"]
    orders.keep("collibra")
    assert orders.in_collibra("note") == orders.in_google("note") == winner


def test_a_conflict_ends_when_the_sides_come_to_agree(orders):
    orders.person_types(note="Collibra's")
    assert orders.sync().is_quiet


@pytest.mark.parametrize("edit", [Table.steward_sets, Table.person_types])
def test_a_conflict_stays_under_a_new_id_when_a_side_goes_back_to_the_agreed_value(orders, edit):
    [old_id] = orders.conflict_ids
    edit(orders, note="Agreed")
    assert orders.sync(resolve=(old_id, "google")).writes_nothing
    [new_id] = orders.conflict_ids
    assert new_id != old_id


@pytest.mark.parametrize("side", ["collibra", "google"])
def test_a_conflict_outlasts_a_rebuild_and_keeping_either_side_then_writes_collibras(orders, side):
    orders.rebuild()
    assert list(orders.sync().conflicts) == ["note"]
    assert orders.keep(side).to_google == {"note": "Collibra's"}


def test_a_conflict_stays_while_a_side_cannot_be_seen(orders):
    assert list(orders.sync(unread=["catalog"]).conflicts) == ["note"]
    assert list(orders.sync(terms_only=True).conflicts) == ["note"]
    orders.hide_asset()
    assert list(orders.sync().conflicts) == ["note"]


def test_a_conflict_ends_with_its_mapping(orders):
    orders.configure("security", direction=BOTH)
    assert orders.sync().is_quiet


def test_a_conflict_ends_when_the_direction_changes(orders):
    orders.configure(*MAPPINGS)
    outcome = orders.sync()
    assert outcome.conflicts == {}
    assert outcome.to_google == {"note": "Collibra's"}
