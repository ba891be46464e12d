import pytest
from google.api_core import exceptions
from google.cloud.bigquery.enums import DatasetView, UpdateMode

from tests.contract.google_stand_ins.sample import ORDERS

SALES = "acme>sales"
FULL = {f"k{number}": "v" for number in range(64)}


def send(bigquery, labels, path=ORDERS):
    name = path.replace(">", ".")
    if path == SALES:
        dataset = bigquery.get_dataset(name, dataset_view=DatasetView.METADATA)
        dataset.labels = labels
        return bigquery.update_dataset(dataset, ["labels"], update_mode=UpdateMode.UPDATE_METADATA).labels
    table = bigquery.get_table(name)
    table.labels = labels
    return bigquery.update_table(table, ["labels"]).labels


@pytest.mark.parametrize("path", [ORDERS, SALES])
def test_a_patch_sets_and_deletes_the_labels_that_it_names(bigquery, google, path):
    google.patch({"google": {path: {"labels": {"team": "sales", "old": "x", "flag": ""}}}})
    expected = {"team": "sales", "flag": "", "größe": "注文-1_" + "é" * 58}
    assert send(bigquery, {"old": None, "größe": expected["größe"]}, path) == expected
    assert google.export()["google"][path]["labels"] == google.export_one(path)["labels"] == expected


@pytest.mark.parametrize(
    "labels",
    [
        {"": "v"},
        {"Tier": "v"},
        {"1st": "v"},
        {"_k": "v"},
        {"k" * 64: "v"},
        {"k": "Gold"},
        {"k": "a b"},
        {"k": "v" * 64},
        {"k": "注" * 43},
        {"k": 1},
        FULL | {"more": "v"},
    ],
)
def test_a_label_that_bigquery_refuses_is_refused_on_the_wire_and_in_an_estate(bigquery, google, labels):
    before = google.export()
    with pytest.raises(exceptions.BadRequest, match="abel"):
        send(bigquery, labels)
    with pytest.raises(ValueError, match=r"orders\.labels"):
        google.patch({"google": {ORDERS: {"labels": labels}}})
    assert google.export() == before


def test_the_limit_counts_the_labels_that_a_patch_leaves(bigquery, google):
    google.patch({"google": {ORDERS: {"labels": FULL}}})
    with pytest.raises(exceptions.BadRequest, match="64"):
        send(bigquery, {"more": "v"})
    assert len(send(bigquery, {"more": "v", "k0": None})) == 64


@pytest.mark.parametrize(
    "patch",
    [
        {ORDERS: {"columns": {"id": {"labels": {"k": "v"}}}}},
        {"projects/acme/locations/us/entryGroups/lake/entries/files": {"labels": {"k": "v"}}},
    ],
)
def test_only_datasets_and_tables_take_labels(google, patch):
    with pytest.raises(ValueError, match="only datasets and tables"):
        google.patch({"google": patch})


def test_a_table_without_labels_shows_no_such_key(bigquery, google):
    send(bigquery, {"k": "v"})
    send(bigquery, {"k": None})
    assert "labels" not in bigquery.get_table("acme.sales.orders").to_api_repr()


def test_a_recreated_table_has_no_labels(bigquery, google):
    send(bigquery, {"k": "v"})
    google.recreate(ORDERS)
    assert bigquery.get_table("acme.sales.orders").labels == {}
