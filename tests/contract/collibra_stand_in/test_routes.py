"""Data Attributes and categories in the estate."""

import pytest

from catalog_sandbox.collibra.stand_in import CollibraStandIn
from catalog_sandbox.gate import Gate

COLUMN = "BigQuery>acme>sales>orders>email(column)"
ESTATE = {
    "terms": {"Privacy.Email": {}, "Privacy.Contact": {"type": "Data Category", "description": "How to reach one"}},
    "data_attributes": {"Customer Email": {"terms": ["Privacy.Email"]}},
    "assets": {COLUMN: {"data_attributes": ["Customer Email"], "categories": ["Privacy.Contact"]}},
}


def loaded(estate):
    stand_in = CollibraStandIn(Gate())
    stand_in.load({"collibra": estate})
    return stand_in


def exported(stand_in):
    return stand_in.export()["collibra"]


def test_an_export_has_each_route_apart_and_loads_as_it_is():
    estate = exported(loaded(ESTATE))
    for section, entries in ESTATE.items():
        for name, entry in entries.items():
            assert entry.items() <= estate[section][name].items()
    assert "terms" not in estate["assets"][COLUMN]
    assert exported(loaded(estate)) == estate


def test_a_patch_names_what_it_changed_and_a_rename_keeps_the_relations():
    stand_in = loaded(ESTATE)
    attribute = exported(stand_in)["data_attributes"]["Customer Email"]
    column_id = exported(stand_in)["assets"][COLUMN]["id"]

    def patch(data_attributes):
        return stand_in.patch({"collibra": {"data_attributes": data_attributes}})

    assert patch({"Customer Email": None, "Email": attribute | {"terms": []}}) == [attribute["id"]]
    assert exported(stand_in)["assets"][COLUMN]["data_attributes"] == ["Email"]
    assert patch({"Email": {"hidden": True}}) == []
    assert set(patch({"Email": None})) == {attribute["id"], column_id}
    assert "data_attributes" not in exported(stand_in)["assets"][COLUMN]


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({"assets": {COLUMN: {"categories": ["Privacy.Email"]}}}, "not of the type Data Category"),
        ({"terms": {"Privacy.Email": {"type": "Nonsense"}}}, "not an asset type"),
        ({"data_attributes": {"New": {"terms": ["Email"]}}}, "must be named Group.Term"),
    ],
)
def test_a_bad_patch_names_its_cause(patch, cause):
    with pytest.raises(ValueError, match=cause):
        loaded(ESTATE).patch({"collibra": patch})
