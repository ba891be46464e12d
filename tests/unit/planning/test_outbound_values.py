"""What the planner sends to Google, and what it leaves alone. See docs/configuration.md."""

import pytest

from tests.unit.samples import ORDERS, asset, mapping, owners
from tests.unit.snapshots import Table


def test_collibras_values_go_to_the_table_and_its_columns():
    orders = Table("description", "note", columns=["id"])
    orders.steward_sets(description="<p>All <b>orders</b></p>", note="Daily")
    orders.steward_sets("id", description="The key")
    assert orders.sync().to_google == {"description": "All orders", "note": "Daily", "description@id": "The key"}
    assert orders.sync().is_quiet


def test_clearing_collibra_removes_our_field_and_its_empty_aspect_but_not_the_description():
    orders = Table("description", "note")
    orders.steward_sets(description="Orders", note="Daily")
    orders.sync()
    orders.steward_sets(description=None, note=None)
    assert orders.sync().to_google == {"note": None}
    assert orders.aspects == {}


def test_a_field_that_we_never_wrote_stays_when_collibra_has_no_value():
    orders = Table("note")
    orders.person_types(note="By hand")
    assert orders.sync().is_quiet


def test_a_field_that_we_found_already_matching_is_removed_with_collibras_value():
    orders = Table("note")
    orders.person_types(note="Daily")
    orders.steward_sets(note="Daily")
    assert orders.sync().is_quiet
    orders.steward_sets(note=None)
    assert orders.sync().to_google == {"note": None}


def test_a_field_typed_after_we_removed_ours_stays():
    orders = Table("note")
    orders.person_types(note="Before us")
    orders.steward_sets(note="Daily")
    orders.sync()
    orders.steward_sets(note=None)
    orders.sync()
    orders.person_types(note="By hand")
    assert orders.sync().is_quiet


def test_a_description_of_ours_that_is_struck_out_whole_is_cleared():
    orders = Table("description")
    orders.steward_sets(description="No PII")
    orders.sync()
    orders.steward_sets(description="<s>No PII</s>")
    assert orders.sync().to_google == {"description": None}


def test_striking_out_does_not_clear_somebody_elses_description():
    orders = Table("description")
    orders.person_types(description="By hand")
    orders.steward_sets(description="<s>No PII</s>")
    assert orders.sync().writes_nothing


def test_a_withdrawn_rating_becomes_zero_but_a_never_rated_asset_gets_nothing():
    orders = Table(mapping("average_rating", "number"))
    assert orders.sync().is_quiet
    orders.steward_sets(rating=0.7)
    assert orders.sync().to_google == {"number": 0.8}
    orders.steward_sets(rating=None)
    assert orders.sync().to_google == {"number": 0}


@pytest.mark.parametrize(
    ("source", "keys", "values", "written"),
    [
        ("status", {}, {"status": "Accepted"}, "Accepted"),
        ("tags", {}, {"tags": ("pii", "gold")}, "gold;pii"),
        ("articulation_score", {}, {"score": 0.0}, "0"),
        ("responsibility", {}, {"owners": owners("Zoe", "Al") + owners("Bo", role="Owner")}, "Al:Steward"),
        ("responsibility", {"owners": "all"}, {"owners": owners("Zoe", "Al")}, "Al:Steward;Zoe:Steward"),
        ("responsibility", {}, {"inherited_owners": owners("Zoe")}, None),
        ("responsibility", {"inherited": True}, {"inherited_owners": owners("Zoe")}, "Zoe:Steward"),
        ("responsibility", {"inherited": True}, {"owners": owners("A"), "inherited_owners": owners("Z")}, "A:Steward"),
    ],
)
def test_each_source_is_written_in_its_documented_form(source, keys, values, written):
    role = {"role": "Steward"} if source == "responsibility" else {}
    orders = Table(mapping(source, "note", **role, **keys))
    orders.steward_sets(**values)
    orders.sync()
    assert orders.in_google("note") == written


def test_the_more_specific_mapping_wins_even_where_its_source_has_no_value():
    orders = Table(mapping("status", "note"), mapping("note", asset_type="Table"), columns=["id"])
    orders.steward_sets(status="Accepted")
    orders.steward_sets("id", status="Accepted")
    assert orders.sync().to_google == {"note@id": "Accepted"}


@pytest.mark.parametrize(("in_collibra", "in_google"), [("ID", "Id"), ("a>b", "a.b"), ("a.b", "A.B"), ("a>b", "a>b")])
def test_columns_match_ignoring_case_and_nested_ones_by_dotted_name(in_collibra, in_google):
    orders = Table("description")
    orders.add_column(in_google)
    orders.assets["column"] = asset(f"{ORDERS}>{in_collibra}")
    orders.steward_sets("column", description="Text")
    assert orders.sync().to_google == {f"description@{in_google}": "Text"}


@pytest.mark.parametrize(("column", "limit"), [("id", 1024), ("", 16384)])
def test_a_description_is_cut_only_beyond_bigquerys_limit(column, limit):
    orders = Table("description", columns=["id"])
    orders.steward_sets(column, description="x" * limit)
    assert orders.sync().problems == []
    orders.steward_sets(column, description="x" * (limit + 1))
    assert orders.sync().problems == ["description_too_long"]
    assert orders.in_google(column=column) == "x" * (limit - 1) + "…"


def test_a_value_that_does_not_fit_counts_as_no_value_and_the_rest_is_written():
    orders = Table("note", mapping("security", "level"))
    orders.steward_sets(security="secret")
    assert orders.sync().to_google == {"level": "Secret"}
    orders.steward_sets(security="Top secret", note="Daily")
    outcome = orders.sync()
    assert outcome.to_google == {"level": None, "note": "Daily"}
    assert outcome.problems == ["value_does_not_fit"]


def test_what_google_lacks_is_a_problem_unless_it_is_missing_from_source():
    orders = Table("description", columns=["id"])
    orders.drop_column("id")
    orders.steward_sets("id", description="The key")
    assert orders.sync().problems == ["column_not_found"]
    assert orders.problems_if_absent() == ["table_not_found"]
    orders.steward_sets("id", status="Missing from source")
    orders.steward_sets(status="Missing from source")
    assert orders.sync().is_quiet
    assert orders.problems_if_absent() == []


def test_a_materialized_view_gets_everything_but_column_descriptions():
    view = Table("description", "note", columns=["id"], kind="MATERIALIZED_VIEW")
    view.steward_sets(description="Orders")
    view.steward_sets("id", description="The key", note="Unique")
    outcome = view.sync()
    assert outcome.to_google == {"description": "Orders", "note@id": "Unique"}
    assert outcome.problems == ["materialized_view"]


def test_a_dataset_that_we_may_not_describe_still_gets_its_aspects():
    sales = Table("description", "note", path="acme>sales", kind="DATASET")
    sales.steward_sets(description="Sales", note="Daily")
    outcome = sales.sync(datasets=False)
    assert outcome.to_google == {"note": "Daily"}
    assert outcome.problems == ["dataset_description_refused"]


def test_a_column_that_the_catalog_has_not_ingested_gets_its_fields_on_a_retry():
    orders = Table("description", "note", columns=["id"])
    orders.not_ingested = {"id"}
    orders.steward_sets("id", description="The key", note="Unique")
    outcome = orders.sync()
    assert outcome.to_google == {"description@id": "The key"}
    assert outcome.plan.awaits_catalog
    orders.not_ingested = set()
    assert orders.sync().to_google == {"note@id": "Unique"}


def test_several_assets_are_merged_where_they_agree_and_left_alone_where_they_do_not():
    orders = Table("description", "note", "security")
    orders.assets["twin"] = asset(ORDERS, asset_id="twin")
    orders.steward_sets(description="Orders", security="Public")
    orders.steward_sets("twin", description="Orders", note="Daily", security="Secret")
    outcome = orders.sync()
    assert outcome.to_google == {"description": "Orders", "note": "Daily"}
    assert outcome.problems == ["assets_disagree"]


def test_a_sync_for_terms_writes_no_other_value():
    orders = Table("description", mapping("terms", "note"))
    orders.steward_sets(description="Orders")
    orders.propagated = ["Secret"]
    assert orders.sync(terms_only=True).to_google == {"note": "Secret"}
