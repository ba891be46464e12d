import pytest
from google.api_core import exceptions
from google.cloud.bigquery.enums import DatasetView, UpdateMode

from tests.contract.google_stand_ins.test_bigquery import describe, edit_schema

KINDS = {
    "acme>lake>logs": {"kind": "external", "hive_partition_keys": ["day"], "columns": {"line": {}, "day": {}}},
    "acme>lake>frozen": {"kind": "snapshot", "columns": {"line": {}}},
    "acme>shared": {"linked": True},
    "acme>shared>rates": {},
    "acme>Loose": {"case_insensitive": True},
    "acme>Loose>Orders": {},
}


@pytest.fixture(autouse=True)
def kinds(google):
    google.load({"google": KINDS})


def test_the_client_reads_external_and_snapshot_tables_and_a_schema_must_keep_its_partition_keys(bigquery):
    logs = bigquery.get_table("acme.lake.logs")
    assert logs.table_type == "EXTERNAL"
    assert logs.external_data_configuration.hive_partitioning.to_api_repr()["fields"] == ["day"]
    assert "hive_partition_keys" not in logs.to_api_repr()
    frozen = bigquery.get_table("acme.lake.frozen")
    assert (frozen.table_type, frozen.snapshot_definition.snapshot_time) == ("SNAPSHOT", frozen.created)
    with pytest.raises(exceptions.BadRequest, match="Partition keys modification"):
        edit_schema(bigquery, lambda fields: fields.pop("day"), "acme.lake.logs")


def test_only_the_tables_of_a_linked_dataset_are_read_only(bigquery):
    dataset = bigquery.get_dataset("acme.shared", dataset_view=DatasetView.METADATA)
    assert dataset.to_api_repr()["type"] == "LINKED"
    dataset.description = "Ours"
    assert bigquery.update_dataset(dataset, ["description"], update_mode=UpdateMode.UPDATE_METADATA).description
    with pytest.raises(exceptions.Forbidden):
        describe(bigquery, "Ours", "acme.shared.rates")


def test_a_case_insensitive_dataset_answers_to_any_spelling_with_its_own(bigquery):
    assert bigquery.get_dataset("acme.LOOSE", dataset_view=DatasetView.METADATA).is_case_insensitive
    assert describe(bigquery, "Text", "acme.loose.ORDERS").full_table_id == "acme:Loose.Orders"
    with pytest.raises(exceptions.NotFound, match="Table"):
        bigquery.get_table("acme.loose.other")


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        ({"acme>Loose>ORDERS": {}}, "differ only in case"),
        ({"acme>lake>logs": {"linked": True}}, "only a dataset"),
        ({"acme>lake>frozen": {"hive_partition_keys": ["line"]}}, "only an external table"),
        ({"acme>lake>logs": {"hive_partition_keys": ["hour"]}}, "not one of the table's columns"),
    ],
)
def test_an_estate_that_bigquery_could_not_hold_is_refused(google, patch, message):
    with pytest.raises(ValueError, match=message):
        google.patch({"google": patch})
