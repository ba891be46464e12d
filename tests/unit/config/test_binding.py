"""Looking a configuration's names up, and what the result says about an asset. See docs/configuration.md."""

import pytest

from tests.unit.samples import BOTH, FROM_GOOGLE, ORDERS, TO_GOOGLE, asset, bound, configuration, mapping, target


def sources_for(config, kind):
    return [rule.source for rule in config.rules_for(asset(ORDERS, kind).type_id)]


@pytest.mark.parametrize(
    ("wrong", "key", "words"),
    [
        (mapping("note") | {"attribute": "Noet"}, "attribute", "Did you mean 'Note'?"),
        (mapping("note") | {"attribute": "note"}, "attribute", "Did you mean 'Note'?"),
        (mapping("responsibility", "note", role="Stewart"), "role", "Did you mean 'Steward'?"),
        (mapping("note", asset_type="Foreign Key"), "asset_type", "not a kind of Schema, Table or Column"),
        (mapping("note", "secruity"), "to", "Did you mean 'security'?"),
        (mapping("note", "contact"), "to", "Name a single field"),
        (mapping("note", "acme.global.gone>note"), "to", "no such aspect type"),
        (mapping("tags", "number"), "to", "can never fit"),
    ],
)
def test_a_wrong_name_is_a_mistake_at_its_key(wrong, key, words):
    _, [mistake] = bound("description", wrong)
    assert mistake.key == f"mappings[1].{key}"
    assert words in mistake.message


def test_every_mistake_of_a_mapping_is_reported():
    _, mistakes = bound(mapping("responsibility", "nowhere", role="Nobody", asset_type="Nothing"))
    assert {each.key for each in mistakes} == {"mappings[0].role", "mappings[0].asset_type", "mappings[0].to"}


def test_a_collibra_name_may_be_given_as_its_id():
    assert configuration(mapping("note") | {"attribute": "NOTE-ID"}).needs.attribute_ids == {"note-id"}


def test_two_mappings_to_one_target_for_one_type_are_refused_however_the_project_is_spelled():
    _, [mistake] = bound("note", mapping("status", "111.global.governance>note"))
    assert mistake.key == "mappings[1].to"


def test_a_name_that_has_gone_suspends_every_mapping_to_its_target_and_no_other():
    gone = mapping("note", asset_type="Table") | {"attribute": "Gone"}
    config, _ = bound("description", mapping("status", "note"), gone)
    assert [each.name for each in config.targets.values()] == [target("description")]
    assert len(config.faults) == 1


def test_the_most_specific_type_wins_in_any_order():
    mappings = [
        mapping("tags", "note", asset_type="View"),
        mapping("status", "note"),
        mapping("terms", "note", asset_type="Table"),
    ]
    for config in (configuration(*mappings), configuration(*reversed(mappings))):
        assert sources_for(config, "View") == ["tags"]
        assert sources_for(config, "Table") == ["terms"]
        assert sources_for(config, "Column") == ["status"]


def test_the_last_matching_override_sets_the_direction():
    config = configuration(overrides=[(ORDERS, FROM_GOOGLE), ("acme>sales", BOTH), ("acme>sales>b*", FROM_GOOGLE)])
    assert config.direction_at(ORDERS) == BOTH
    assert config.direction_at("acme>sales>bills") == FROM_GOOGLE
    assert config.direction_at("acme>mart>orders") == TO_GOOGLE


def test_an_asset_is_ours_only_under_a_system_and_with_a_type_that_suits_its_depth():
    config = configuration("note")
    assert config.path_of(asset(ORDERS, "View")) == ORDERS
    assert config.path_of(asset(ORDERS, system="Snowflake")) is None
    assert config.path_of(asset(f"{ORDERS}>fk", "Foreign Key")) is None


def test_collibra_is_asked_only_for_what_is_mapped():
    needs = configuration("note", mapping("average_rating", "number", asset_type="Table")).needs
    assert needs.scored_type_ids == {asset(ORDERS, kind).type_id for kind in ("Table", "View")}
    assert not (needs.tags or needs.terms or needs.role_ids or needs.inherited_owners)
