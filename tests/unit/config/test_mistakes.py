"""A mistake says where it is, and offers the nearest right name."""

from catalog_sync.rules.model.mistakes import Mistake, suggestion


def test_a_mistake_is_placed_by_its_line_and_key_as_far_as_they_are_known():
    assert Mistake(("mappings", 2, "to"), "Wrong.", line=7).at == "line 7, mappings[2].to"
    assert Mistake(("scope",), "Wrong.").at == "scope"
    assert Mistake((), "Wrong.").at == "document"


def test_the_nearest_name_is_offered_in_its_own_letter_case():
    assert suggestion("DATA STEWART", ["Owner", "Data Steward"]) == " Did you mean 'Data Steward'?"


def test_nothing_is_offered_when_no_name_is_near():
    assert suggestion("xyz", ["Owner", "Data Steward"]) == ""
