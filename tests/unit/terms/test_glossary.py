"""Collibra's terms as a catalog glossary. See docs/terms.md."""

import pytest

from catalog_sync.rules.terms.glossary import Contents, Published, cut_definition
from tests.unit.samples import GLOSSARY, glossary_item, term

EMAIL = term("Email", definition="<p>An <b>address</b></p>")
EMPTY = Contents(GLOSSARY, [], [])


def test_a_term_is_named_by_its_uuid_with_a_plain_definition_in_its_domains_category():
    category = EMPTY.category_for(EMAIL)
    item = EMPTY.item_for(EMAIL, category.name)
    assert category.display_name == "Privacy"
    assert item.name == f"{GLOSSARY}/terms/collibra-email"
    assert (item.display_name, item.description) == ("Email", "An address")


@pytest.mark.parametrize(("category", "is_used"), [("Privacy", True), ("Marketing", False)])
def test_somebody_elses_term_is_used_only_with_the_right_category_and_name(category, is_used):
    theirs = glossary_item("terms/theirs", "Email", "categories/theirs")
    contents = Contents(GLOSSARY, [glossary_item("categories/theirs", category)], [theirs])
    assert contents.is_left_to_others(EMAIL) == is_used
    assert (contents.standing_for(EMAIL) == [theirs.name]) == is_used
    assert contents.own_terms() == []


def test_a_renamed_domain_keeps_its_category():
    ours = glossary_item("categories/collibra-Privacy-id", "Old name")
    category = Contents(GLOSSARY, [ours], []).category_for(EMAIL)
    assert (category.name, category.display_name) == (ours.name, "Privacy")


@pytest.mark.parametrize(("definition", "is_cut"), [("é" * 512, False), ("é" * 513, True), ("And so on…", False)])
def test_a_definition_is_cut_beyond_1024_bytes_with_a_problem(definition, is_cut):
    wordy = term("Email", definition=definition)
    item = EMPTY.item_for(wordy, GLOSSARY)
    assert len(item.description.encode()) <= 1024
    assert (item.description != definition) == is_cut
    assert [problem.kind for problem in cut_definition(wordy, item)] == ["glossary_limit"] * is_cut


@pytest.mark.parametrize(("kind", "limit"), [("terms", 5000), ("categories", 200)])
def test_a_full_glossary_takes_nothing_new_but_still_takes_updates(kind, limit):
    contents = Contents(GLOSSARY, [], [])
    for number in range(limit):
        item = glossary_item(f"{kind}/{number}", "Name")
        assert contents.lack_of_room(item) is None
        contents.add(item)
    assert f"{limit:,} {kind}" in contents.lack_of_room(glossary_item(f"{kind}/new", "Name"))
    assert contents.lack_of_room(glossary_item(f"{kind}/0", "Renamed")) is None


def test_another_glossary_starts_empty_and_remembers_the_earlier_for_a_retraction():
    published = Published("first")
    published.note(EMAIL, "first/terms/email")
    assert published.moved_to("first").standing_for(EMAIL.id) == "first/terms/email"
    assert published.moved_to("second").standing_for(EMAIL.id) is None
    assert published.moved_to("second").moved_to("third").former == ("first", "second")
    assert published.moved_to("second").moved_to("first").former == ("second",)
