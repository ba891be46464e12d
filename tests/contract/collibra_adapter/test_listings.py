import uuid

import pytest

from catalog_sync.adapters.collibra import graph
from catalog_sync.rules.model.collibra import BUSINESS_ASSET_TYPE, COLUMN_TYPE, TABLE_TYPE, Needs, RelationType
from tests.contract.collibra_adapter.support import (
    DATASET,
    GROUPS_RELATION,
    ORDERS,
    ROUTES,
    TERM_TYPE,
    by_name,
    ids,
    load,
    read,
    tables,
)


def full_names(assets):
    return sorted(each.full_name for each in assets)


def test_the_vocabulary_is_read_past_its_first_page(collibra, client):
    load(collibra, attribute_types={f"Extra {n}": "numeric" for n in range(1100)})
    vocabulary = client.vocabulary()
    assert sum(each.name.startswith("Extra") for each in vocabulary.attribute_types) == 1100
    assert by_name(vocabulary.asset_types)["Database View"].parent_id == TABLE_TYPE
    assert {"Owner", "Data Steward"} <= by_name(vocabulary.roles).keys()
    groups = RelationType(GROUPS_RELATION, "BusinessAssetGroupsBusinessAsset", BUSINESS_ASSET_TYPE, BUSINESS_ASSET_TYPE)
    assert groups in client.relation_types()


def test_1000_ids_are_identified_together(collibra, client, gate):
    load(collibra, assets=tables(range(1200)))
    known = dict(list(ids(collibra).items())[:999])
    found = client.identify([*map(str.upper, known.values()), str(uuid.uuid4()), "not an ID"])
    assert {each.full_name: each.id for each in found} == known
    assert client.identify([]) == []
    # The second shows that the first was whole, and the third asks whether the unknown ID is an attribute's.
    assert gate.counts() == {"collibra.read": 3}


def test_names_are_paged_by_key_and_come_once_under_overlapping_prefixes(collibra, client, gate, monkeypatch):
    monkeypatch.setattr(graph, "MAX_LIST_LENGTH", 10)
    ours = tables(range(25))
    load(collibra, assets=tables(range(25), columns=1) | {"Snowflake>a>b>c": {}})
    assert full_names(client.names([TABLE_TYPE], ["BigQuery>", f"{DATASET}>1"])) == sorted(ours)
    assert gate.counts() == {"collibra.read": 3}
    assert len(list(client.names([TABLE_TYPE]))) == 26
    assert list(client.names([])) == []


def test_a_lower_limit_of_the_servers_own_cuts_nothing(collibra, client):
    collibra.quirks.longest_list = 100
    tags = [f"tag{n:03}" for n in range(250)]
    assets = tables(["orders"], columns=249) | {ORDERS: {"tags": tags}}
    load(collibra, assets=assets)
    found = read(client, Needs(tags=True), ORDERS)
    assert (found.keys(), list(found[ORDERS].tags)) == (assets.keys(), tags)
    assert len(list(client.names([COLUMN_TYPE]))) == 249


def test_a_page_shorter_than_an_earlier_one_is_known_to_be_the_last(collibra, client, gate):
    load(collibra, assets=tables(range(100), columns=2))
    assert len(list(client.names([COLUMN_TYPE]))) == 200
    assert gate.counts() == {"collibra.read": 2}
    assert len(list(client.names([TABLE_TYPE]))) == 100
    assert gate.counts() == {"collibra.read": 3}


def test_names_within_a_community_are_found_at_any_depth(collibra, client):
    communities = {f"C{n}": {"parent": f"C{n + 1}"} for n in range(8)} | {"C8": {}}
    domains = {"Deep": {"community": "C0"}, "Apart": {}}
    assets = tables(["deep"], 1, domain="Deep") | tables(["apart"], domain="Apart")
    load(collibra, communities=communities, domains=domains, terms={"Deep.Term": {}}, assets=assets)
    [term] = client.terms([TERM_TYPE], None)
    assert [each.name for each in term.communities] == [f"C{n}" for n in range(9)]
    for container in (term.domain, term.communities[0], term.communities[-1]):
        assert full_names(client.names_within([container.id], [TABLE_TYPE])) == [f"{DATASET}>deep"]
    assert list(client.names_within([term.id], [TABLE_TYPE, COLUMN_TYPE])) == []


def test_a_term_comes_with_its_definition_and_all_its_parents(collibra, client):
    parents = {f"Kinds.K{n}": {} for n in range(15)}
    load(collibra, terms=parents | {"Personal.Email": {"inherits": list(parents), "definition": "<p>An address</p>"}})
    email = by_name(client.terms([TERM_TYPE], GROUPS_RELATION))["Email"]
    assert (email.domain.name, email.definition) == ("Personal", "<p>An address</p>")
    assert set(email.parent_ids) == {ids(collibra, "terms")[name] for name in parents}
    assert by_name(client.terms([TERM_TYPE], None))["Email"].parent_ids == ()


@pytest.mark.parametrize("unknown", [0, 1500])
def test_holders_come_with_only_the_terms_asked_about(collibra, client, unknown):
    names = [f"G.T{n}" for n in range(15)]
    assets = {ORDERS: {"terms": names}, DATASET: {"terms": names[1:2]}, "Other>a>b>c": {"terms": names}}
    load(collibra, terms={name: {} for name in names}, assets=tables(["orders", "bare"], columns=1) | assets)
    first = ids(collibra, "terms")["G.T0"]

    def held(term_ids):
        return {each.full_name: each.term_ids for each in client.holders(["BigQuery>"], ROUTES, term_ids)}

    assert held([first, *(str(uuid.uuid4()) for _ in range(unknown))]) == {ORDERS: (first,)}
    assert {name: len(terms) for name, terms in held(None).items()} == {ORDERS: 15, DATASET: 1}
    assert held([]) == {}
