"""The catalog replaces an aspect whole, so the planner composes whole ones."""

from catalog_sync.rules.planning.aspects import in_requests
from tests.unit.samples import mapping
from tests.unit.snapshots import Table

KEY = "acme.global.strict>key"
EXTRA = "acme.global.strict>extra"


def test_unmapped_fields_of_an_aspect_stay():
    orders = Table(mapping("note", "contact.steward"))
    orders.person_types(security="By hand")
    orders.steward_sets(note="Ana")
    orders.sync()
    assert list(orders.aspects.values()) == [{"security": "By hand", "contact": {"steward": "Ana"}}]
    orders.steward_sets(note=None)
    orders.sync()
    assert list(orders.aspects.values()) == [{"security": "By hand"}]


def test_no_new_aspect_is_made_without_its_required_field():
    orders = Table(mapping("note", KEY), mapping("security", EXTRA))
    orders.steward_sets(security="Secret")
    outcome = orders.sync()
    assert outcome.writes_nothing
    assert outcome.problems == ["required_field"]


def test_a_required_field_keeps_its_last_value_only_while_the_aspect_has_another():
    orders = Table(mapping("note", KEY), mapping("security", EXTRA))
    orders.steward_sets(note="Daily", security="Secret")
    orders.sync()
    orders.steward_sets(note=None, security="Public")
    outcome = orders.sync()
    assert outcome.to_google == {EXTRA: "Public"}
    assert outcome.problems == ["required_field"]
    orders.steward_sets(security=None)
    assert orders.sync().problems == []
    assert orders.aspects == {}


def test_a_value_that_would_overfill_the_aspect_counts_as_no_value():
    orders = Table("note", "security")
    orders.steward_sets(note="Short")
    orders.sync()
    orders.steward_sets(note="n" * 70_000, security="s" * 60_000)
    outcome = orders.sync()
    assert outcome.to_google == {"note": None, "security": "s" * 60_000}
    assert outcome.problems == ["value_does_not_fit"]


def test_a_regional_aspect_type_is_not_written_elsewhere():
    orders = Table(mapping("note", "acme.eu.local>note"), "security")
    orders.steward_sets(note="Daily", security="Secret")
    outcome = orders.sync()
    assert outcome.to_google == {"security": "Secret"}
    assert outcome.problems == ["aspect_type_location"]


def test_large_aspects_are_spread_over_requests_with_the_tables_own_first():
    columns = [f"c{number:02}" for number in range(12)]
    orders = Table("note", columns=columns)
    for column in ["", *columns]:
        orders.steward_sets(column, note="x" * 110_000)
    requests = list(in_requests(orders.plan().plan.aspects[::-1]))
    assert [len(request) for request in requests] == [9, 4]
    assert [write.place.column for request in requests for write in request] == ["", *columns]
