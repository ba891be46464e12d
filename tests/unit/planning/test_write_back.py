"""What goes from Google into Collibra, and what may not. See docs/external-ids.md."""

import pytest

from tests.unit.samples import BOTH, FROM_GOOGLE, NEITHER, TO_GOOGLE, mapping
from tests.unit.snapshots import Table


def agreed_on(text, direction):
    orders = Table("note", direction=direction)
    orders.steward_sets(note=text)
    orders.person_types(note=text)
    assert orders.sync().is_quiet
    return orders


@pytest.mark.parametrize(
    ("direction", "in_collibra", "in_google", "afterwards"),
    [
        (TO_GOOGLE, "New", "Old", ("New", "New")),
        (TO_GOOGLE, "Old", "New", ("Old", "Old")),
        (TO_GOOGLE, "Old", None, ("Old", "Old")),
        (FROM_GOOGLE, "New", "Old", ("Old", "Old")),
        (FROM_GOOGLE, "Old", "New", ("New", "New")),
        (FROM_GOOGLE, "Old", None, ("Old", None)),
        (BOTH, "New", "Old", ("New", "New")),
        (BOTH, "Old", "New", ("New", "New")),
        (BOTH, "Old", None, ("Old", "Old")),
        (NEITHER, "New", "Old", ("New", "Old")),
        (NEITHER, "Old", "New", ("Old", "New")),
        (NEITHER, "Old", None, ("Old", None)),
    ],
)
def test_the_direction_says_whose_edit_counts(direction, in_collibra, in_google, afterwards):
    orders = agreed_on("Old", direction)
    orders.steward_sets(note=in_collibra)
    orders.person_types(note=in_google)
    orders.sync()
    assert (orders.in_collibra("note"), orders.in_google("note")) == afterwards


def test_rich_text_is_not_flattened_by_its_own_plain_copy():
    orders = Table("description", direction=BOTH)
    orders.steward_sets(description="<p>All <b>orders</b></p>")
    orders.sync()
    assert orders.sync().is_quiet


def test_text_is_escaped_for_a_rich_text_attribute():
    orders = Table("description", direction=BOTH)
    orders.person_types(description="a <b> c")
    orders.sync()
    assert "a &lt;b&gt; c" in orders.in_collibra()


@pytest.mark.parametrize("one_way", [mapping("note", outbound_only=True), mapping("status", "note")])
def test_an_edit_of_an_outbound_value_is_overwritten(one_way):
    orders = Table(one_way, direction=BOTH)
    orders.steward_sets(note="Ours", status="Ours")
    orders.person_types(note="Typed")
    assert orders.sync().to_google == {"note": "Ours"}


def test_only_an_attributes_first_two_way_mapping_is_written_back():
    orders = Table("note", mapping("note", "security"), direction=BOTH)
    orders.steward_sets(note="Daily")
    orders.sync()
    orders.person_types(security="Typed")
    outcome = orders.sync()
    assert outcome.to_collibra == {}
    assert outcome.to_google == {"security": "Daily"}


@pytest.mark.parametrize("in_collibra", [None, "Secret"])
def test_a_value_that_a_mistaken_mapping_wrote_gives_way_to_collibras(in_collibra):
    orders = Table(mapping("status", "security"), direction=BOTH)
    orders.steward_sets(status="Candidate", security=in_collibra)
    orders.sync()
    orders.configure("security", direction=BOTH)
    assert orders.sync().to_google == {"security": in_collibra}
    assert orders.in_collibra("security") == in_collibra


def test_a_value_that_we_wrote_is_refused_where_google_leads():
    orders = Table(mapping("status", "security"))
    orders.steward_sets(status="Candidate")
    orders.sync()
    orders.configure("security", direction=FROM_GOOGLE)
    for _ in range(2):
        outcome = orders.sync()
        assert outcome.writes_nothing
        assert outcome.problems == ["write_back_refused"]


def test_a_description_that_outlasts_a_clearing_is_written_back_only_once_edited():
    orders = Table("description", direction=BOTH)
    orders.steward_sets(description="Orders")
    orders.sync()
    orders.steward_sets(description=None)
    assert orders.sync().is_quiet
    assert orders.sync().is_quiet
    orders.person_types(description="Paid orders")
    assert list(orders.sync().to_collibra) == ["description"]


def test_a_typed_value_fills_the_blank_of_an_asset_that_is_imported_again():
    orders = Table("note", direction=BOTH)
    orders.person_types(note="Typed")
    orders.sync()
    orders.import_again_empty()
    outcome = orders.sync()
    assert outcome.to_google == {}
    assert outcome.to_collibra == {"note": ["Typed"]}


def test_a_value_that_was_written_back_stays_when_its_asset_is_deleted():
    orders = Table("note", direction=BOTH)
    orders.person_types(note="Typed")
    orders.sync()
    orders.sync()
    orders.hide_asset()
    assert orders.sync(purge=True).writes_nothing


def test_text_is_split_where_the_attribute_holds_several_values():
    orders = Table(mapping("regions", "note"), direction=BOTH)
    orders.person_types(note="eu;us")
    assert orders.sync().to_collibra == {"regions": ["eu", "us"]}


def test_a_value_that_the_attribute_cannot_hold_is_refused_and_both_sides_stay():
    orders = Table(mapping("rows", "note"), direction=BOTH)
    orders.steward_sets(rows=3.0)
    orders.sync()
    orders.person_types(note="many")
    outcome = orders.sync()
    assert outcome.writes_nothing
    assert outcome.problems == ["write_back_refused"]


RICHER_THAN_ITS_COPY = [
    pytest.param("description", '<p>Odrers</p><img src="chart.png">', "image", id="image"),
    pytest.param("description", '<img src="chart.png">', "image", id="only an image"),
    pytest.param("description", '<a href="/asset/1">Odrers</a>', "link", id="link to an asset"),
    pytest.param("description", '<a href="mailto:ana@example.com">Odrers</a>', "link", id="mail link"),
    pytest.param("description", "Odrers <s>of 2020</s>", "struck-out", id="struck-out text"),
    pytest.param("description", "x" * 5489, "limit", id="cut text"),
    pytest.param("regions", ["a;b", "c"], "where one value ends", id="a value with a semicolon"),
]


def edited_copy(attribute, value, direction):
    orders = Table(mapping(attribute, "description"), columns=["id"])
    orders.steward_sets("id", **{attribute: value})
    orders.sync()
    orders.configure(mapping(attribute, "description"), direction=direction)
    orders.person_types("id", description="Orders")
    return orders


@pytest.mark.parametrize(("attribute", "value", "loss"), RICHER_THAN_ITS_COPY)
def test_an_edit_that_would_lose_content_is_a_conflict_until_a_steward_keeps_it(attribute, value, loss):
    orders = edited_copy(attribute, value, BOTH)
    outcome = orders.sync()
    assert outcome.writes_nothing
    assert loss in outcome.conflicts["description@id"]
    assert list(orders.keep("google").to_collibra) == [f"{attribute}@id"]


@pytest.mark.parametrize(("attribute", "value", "loss"), RICHER_THAN_ITS_COPY)
def test_an_edit_that_would_lose_content_is_refused_where_google_leads(attribute, value, loss):
    outcome = edited_copy(attribute, value, FROM_GOOGLE).sync()
    assert outcome.writes_nothing
    assert outcome.problems == ["write_back_refused"]
    assert loss in outcome.plan.problems[0].message


def test_emphasis_may_be_lost_without_asking():
    outcome = edited_copy("description", "<h1><b>Odrers</b></h1>", BOTH).sync()
    assert list(outcome.to_collibra) == ["description@id"]


def test_a_rich_text_field_holds_images_so_its_edit_is_written_back():
    orders = Table(mapping("description", "html"), direction=BOTH)
    orders.steward_sets(description='Odrers <img src="chart.png">')
    orders.sync()
    orders.person_types(html='Orders <img src="chart.png">')
    assert orders.sync().to_collibra == {"description": ['Orders <img src="chart.png">']}
