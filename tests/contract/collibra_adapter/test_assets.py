from datetime import date

import pytest

from catalog_sync.adapters.collibra import graph
from catalog_sync.ports.errors import Absent, Unavailable
from catalog_sync.rules.model.collibra import DESCRIPTION_ATTRIBUTE, AttributeKind, Needs
from tests.contract.collibra_adapter.support import (
    DATASET,
    GROUPS_RELATION,
    ORDERS,
    PHYSICAL_TYPES,
    ROUTES,
    TERM_TYPE,
    all_needs,
    by_name,
    graphql,
    ids,
    load,
    read,
    tables,
)
from tests.contract.collibra_schemas import check_exchanges

VALUES = {
    "rich_text": ("<p>One &amp; all</p>",),
    "plain_text": ("older", "a < b"),
    "single_value": ("gold",),
    "multi_value": ("a, b", 'say "c"', "d"),
    "numeric": (0.0,),
    "boolean": (False,),
    "date": (date(2026, 3, 1),),
}
KINDS = {f"A {kind}": kind for kind in VALUES}


def owner(name, role="Owner"):
    return {"role": role, "user": name}


def names(owners):
    return [each.name for each in owners]


@pytest.fixture
def curated(collibra):
    attributes = {f"A {kind}": list(values) for kind, values in VALUES.items()} | {"A date": "2026-03-01"}
    orders = {
        "domain": "Sales",
        "status": "Accepted",
        "attributes": attributes,
        "tags": ["Sensitive", "PII"],
        "responsibilities": [owner("Zoe Young"), {"role": "Owner", "group": "Sales Ops"}],
        "terms": ["Personal.Email"],
        "score": 87.5,
        "rating": 0.8,
    }
    load(
        collibra,
        attribute_types=KINDS,
        domains={"Sales": {"community": "Commerce", "responsibilities": [owner("Dan Domain")]}},
        terms={"Personal.Email": {"definition": "An address"}},
        assets={ORDERS: orders, f"{ORDERS}>id(column)": {}, f"{ORDERS}_2": {}, DATASET: {}},
    )


@pytest.mark.parametrize("as_list", [False, True], ids=["csv", "list"])
def test_every_kind_of_attribute_is_read_oldest_first(curated, collibra, client, as_list):
    collibra.quirks.string_values_as_list = as_list
    kinds = {each.id: each.kind for each in client.vocabulary().attribute_types if each.name in KINDS}
    attributes = read(client, all_needs(client), ORDERS)[ORDERS].attributes
    assert {kinds[key]: values for key, values in attributes.items()} == VALUES


def test_an_asset_comes_with_all_that_was_asked_for(curated, client):
    orders = read(client, all_needs(client), ORDERS)[ORDERS]
    assert (orders.status, orders.domain.name, orders.tags) == ("Accepted", "Sales", ("PII", "Sensitive"))
    assert (names(orders.owners), names(orders.inherited_owners)) == (["Zoe Young", "Sales Ops"], ["Dan Domain"])
    assert [(term.name, term.domain.name) for term in orders.terms] == [("Email", "Personal")]
    assert (orders.score, orders.rating) == (87.5, 0.8)


def test_what_is_not_asked_for_is_left_empty_and_costs_nothing(curated, client, gate):
    orders = read(client, Needs(), ORDERS)[ORDERS]
    assert not any([orders.attributes, orders.tags, orders.owners, orders.inherited_owners, orders.terms, orders.score])
    assert read(client, Needs()) == {}
    assert gate.counts() == {"collibra.read": 1}


def test_a_name_brings_one_asset_and_a_parent_brings_those_beneath(curated, client):
    assert [each.full_name for each in client.assets([DATASET], [], Needs())] == [DATASET]
    assert [each.full_name for each in client.assets([], [ORDERS], Needs())] == [f"{ORDERS}>id(column)"]


def test_names_travel_only_in_variables(collibra, client):
    name = 'é "} ) { $x \\ %_'
    load(collibra, assets=tables([name], columns=1))
    exchanges = collibra.record()
    assert len(read(client, Needs(scored_type_ids=PHYSICAL_TYPES), f"{DATASET}>{name}")) == 2
    assert ["acme" in each["query"] for each in graphql(exchanges)] == [False]


def test_20_tables_of_20_columns_take_a_query_one_to_confirm_its_end_and_one_for_inherited_owners(collibra, client):
    batch = [f"t{n}" for n in range(20)]
    load(collibra, assets=tables(batch, columns=20, tags=["PII"], responsibilities=[owner("Jane Doe")]))
    needs = all_needs(client, attribute_ids=frozenset(f"{DESCRIPTION_ATTRIBUTE[:-3]}{n:03}" for n in range(500)))
    exchanges = collibra.record()
    assert len(read(client, needs, *(f"{DATASET}>{name}" for name in batch))) == 420
    assert [next(iter(each["variables"])) for each in graphql(exchanges)] == ["assets", "assets", "domains"]
    assert len(exchanges) == 4


def test_a_table_of_5000_columns_takes_a_few_requests(collibra, client):
    load(collibra, assets=tables(["orders"], columns=5000, score=1.0))
    needs = all_needs(client, attribute_ids=frozenset([DESCRIPTION_ATTRIBUTE]), inherited_owners=False)
    exchanges = collibra.record()
    assert [each.score for each in read(client, needs, ORDERS).values()] == [1.0] * 5001
    assert (len(graphql(exchanges)), len(exchanges)) == (4, 10)


def crowded(count):
    return {
        "attributes": {"Remark": [f"r{n}" for n in range(count)]},
        "tags": [f"tag{n:03}" for n in range(count)],
        "responsibilities": [owner(f"User {n}") for n in range(count)],
        "terms": [f"Group.T{n}" for n in range(count)],
    }


@pytest.mark.parametrize(("longest_list", "queries"), [(5000, 5), (25, 45)], ids=["batched", "paged"])
def test_lists_longer_than_one_page_are_read_whole(collibra, client, monkeypatch, longest_list, queries):
    monkeypatch.setattr(graph, "MAX_LIST_LENGTH", longest_list)
    values = crowded(49)
    terms = {name: {} for name in values["terms"]}
    load(collibra, attribute_types={"Remark": "plain_text"}, terms=terms, assets=tables(["orders"], 2, **values))
    remark = by_name(client.vocabulary().attribute_types)["Remark"].id
    needs = all_needs(client, attribute_ids=frozenset([remark]), inherited_owners=False)
    exchanges = collibra.record()
    assets = read(client, needs, ORDERS).values()
    assert len(assets) == 3
    for asset in assets:
        assert (list(asset.attributes[remark]), list(asset.tags)) == (values["attributes"]["Remark"], values["tags"])
        assert names(asset.owners) == [each["user"] for each in values["responsibilities"]]
        assert {f"Group.{term.name}" for term in asset.terms} == terms.keys()
    assert len(graphql(exchanges)) <= queries


def test_an_asset_that_vanishes_before_its_list_is_whole_fails_the_read(collibra, client, gate):
    load(collibra, assets=tables(["orders"], tags=crowded(50)["tags"]))
    gate.after.append(lambda *_: collibra.patch({"collibra": {"assets": {ORDERS: None}}}))
    with pytest.raises(Unavailable, match="while they were being read"):
        read(client, Needs(tags=True), ORDERS)


def test_each_role_is_inherited_from_the_nearest_holder_at_any_depth(collibra, client):
    many = [owner(f"User {n}", "Data Steward") for n in range(30)]
    communities = {f"C{n}": {"parent": f"C{n + 1}"} for n in range(13)} | {"C13": {}}
    communities["C2"]["responsibilities"] = [owner("Far Owner"), *many]
    communities["C13"]["responsibilities"] = [owner("Far Steward", "Data Steward"), owner("Top Auditor", "Auditor")]
    domains = {"Near": {"community": "C0", "responsibilities": [owner("Near Owner")]}, "High": {"community": "C9"}}
    assets = tables(["orders"], domain="Near") | {DATASET: {"domain": "High"}}
    load(collibra, communities=communities, domains=domains, assets=assets)
    found = read(client, all_needs(client), DATASET)
    assert names(found[ORDERS].inherited_owners) == ["Near Owner", *(each["user"] for each in many), "Top Auditor"]
    assert names(found[DATASET].inherited_owners) == ["Far Steward", "Top Auditor"]


@pytest.mark.parametrize("kind", VALUES)
def test_what_is_written_is_read_back_and_no_values_clear_it(collibra, client, gate, kind):
    load(collibra, attribute_types=KINDS, assets=tables(["orders"]))
    attribute = by_name(client.vocabulary().attribute_types)[f"A {kind}"]
    needs = Needs(attribute_ids=frozenset([attribute.id]))
    assert attribute.kind is AttributeKind(kind)
    for values, expected in [(VALUES[kind], {attribute.id: VALUES[kind]}), ((), {})]:
        client.set_attribute(ids(collibra)[ORDERS], attribute, values)
        assert read(client, needs, ORDERS)[ORDERS].attributes == expected
    assert gate.counts()["collibra.write"] == 2


def test_writing_to_an_asset_that_is_gone_says_so(client):
    with pytest.raises(Absent):
        client.set_attribute(TERM_TYPE, by_name(client.vocabulary().attribute_types)["Description"], ["text"])


def test_every_request_and_answer_fits_collibras_own_schemas(curated, collibra, client, clock):
    exchanges = collibra.record()
    collibra.patch({"collibra": {"assets": {ORDERS: {"tags": crowded(20)["tags"]}}}})
    needs = all_needs(client)
    orders = read(client, needs, ORDERS)[ORDERS]
    client.assets([DATASET], [ORDERS], needs)
    client.relation_types()
    client.identify([orders.id])
    [term] = client.terms([TERM_TYPE], GROUPS_RELATION)
    assert list(client.names(PHYSICAL_TYPES, [DATASET]))
    assert list(client.names_within([orders.domain.id], PHYSICAL_TYPES))
    through = {
        "data_attributes": {"Mail": {"terms": ["Personal.Email"]}},
        "assets": {f"{ORDERS}>id(column)": {"data_attributes": ["Mail"]}},
    }
    collibra.patch({"collibra": through})
    assert len(list(client.holders([DATASET], ROUTES, [term.id]))) == 2
    assert client.reached_through(ids(collibra, "data_attributes").values(), [DATASET], ROUTES)
    assert client.names_outside(PHYSICAL_TYPES, ["Other>"], "", 5)
    assert list(client.activities(clock.now() - 1, clock.now()))
    for attribute in client.vocabulary().attribute_types:
        if attribute.name in KINDS:
            client.set_attribute(orders.id, attribute, VALUES[attribute.kind])
    check_exchanges(exchanges)
