"""Google is read only as far as a plan needs."""

from catalog_sync.rules.planning.needed_reads import has_link_work, has_value_work
from tests.unit.samples import BOTH, mapping
from tests.unit.snapshots import Table


def test_an_aspect_type_is_read_only_if_a_side_may_have_a_value_for_it():
    orders = Table("description", "note", mapping("security", "acme.global.strict>key"))
    orders.steward_sets(description="Orders")
    assert orders.aspect_types_to_read() == []
    orders.steward_sets(note="Daily")
    assert orders.aspect_types_to_read() == ["governance"]


def test_an_aspect_type_is_always_read_where_edits_come_back():
    assert Table("note", direction=BOTH).aspect_types_to_read() == ["governance"]


def test_the_aspect_type_of_a_deleted_mapping_is_read_only_for_a_retraction():
    orders = Table("note")
    orders.steward_sets(note="Daily")
    orders.sync()
    orders.configure("description")
    assert orders.aspect_types_to_read() == []
    assert orders.aspect_types_to_read(retract=True) == ["governance"]


def test_passing_a_term_on_reads_no_values():
    orders = Table("description", glossary="acme.global.collibra")
    assert has_value_work(orders.snapshot())
    assert not has_value_work(orders.snapshot(terms_only=True))


def test_links_are_read_only_if_the_table_wants_or_may_have_some():
    orders = Table(glossary="acme.global.collibra")
    assert not has_link_work(orders.snapshot(), suspect=False)
    assert has_link_work(orders.snapshot(), suspect=True)
    orders.steward_assigns("Email")
    assert has_link_work(orders.snapshot(), suspect=False)
