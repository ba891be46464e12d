"""The pure rules of propagation."""

import random

import networkx as nx
import pytest

from catalog_sync.rules.model.collibra import HeldTerm, Named
from catalog_sync.rules.model.google import Edge
from catalog_sync.rules.terms.origins import HandMade, Origins
from catalog_sync.rules.terms.propagation import NEAREST, Attribution, Edges, Supply, can_receive, routes, supplies
from catalog_sync.rules.terms.spread import Spread

SECRET, EMAIL = (HeldTerm(name.lower(), name, Named("domain", "Privacy")) for name in ("Secret", "Email"))


def edges_of(pairs):
    edges = Edges()
    for upstream, downstream in pairs:
        edges.learn(Edge(upstream, downstream, 1))
    return edges


def attribution(*terms, pipeline="first"):
    return Attribution("t", pipeline, tuple(Supply(term, 1, ("a",)) for term in terms))


def test_counts_nearest_origins_and_routes_agree_with_one_search_an_origin():
    for seed in range(200):
        draw, nodes = random.Random(seed), list("abcdefghijkl")
        pairs = [(draw.choice(nodes), draw.choice(nodes)) for _ in range(draw.randint(5, 30))]
        origins, stops = set(draw.sample(nodes, draw.randint(1, 7))), set(draw.sample(nodes, draw.randint(0, 2)))
        graph = nx.DiGraph(pair for pair in pairs if pair[1] not in stops)
        graph.add_nodes_from(nodes)
        distances = {origin: nx.single_source_shortest_path_length(graph, origin) for origin in origins}

        found = dict(supplies(edges_of(pairs), SECRET, origins, stops.__contains__))
        for node in nodes:
            feeding = {origin: far[node] for origin, far in distances.items() if far.get(node)}
            supply = found.get(node, Supply(SECRET, 0, ()))
            assert supply.origins == len(feeding), seed
            assert [feeding[each] for each in supply.nearest] == sorted(feeding.values())[:NEAREST], seed
            shortest = routes(edges_of(pairs), origins, stops.__contains__, node)
            assert {origin: len(route) - 1 for origin, route in shortest.items()} == feeding, seed


def test_a_dropped_edge_comes_back_only_with_a_time_after_the_drop():
    edges = edges_of(["ab"])
    edges.drop("a", "b", now=10)

    assert (edges.learn(Edge("a", "b", 10)), edges.reach("a")) == (False, {"a"})
    assert (edges.learn(Edge("a", "b", 11)), edges.reach("a")) == (True, {"a", "b"})
    assert not edges.is_dropped(Edge("a", "b", 0))


@pytest.mark.parametrize("node", ["looker:dashboard.7", "bigquery:acme.sales", "acme>sales", "acme>_script1>anon"])
def test_only_lasting_tables_receive(node):
    assert can_receive("acme>sales>orders")
    assert not can_receive(node)


def test_a_look_at_one_table_outranks_an_older_survey():
    linked = frozenset(["secret"])
    origins = Origins(selected={"secret"}, hand_made={"old": HandMade(linked, 1), "unlinked": HandMade(frozenset(), 3)})
    origins.adopt_inventory({"unlinked": HandMade(linked, 2), "found": HandMade(linked, 2)}, started=2)

    assert origins.by_term() == {"secret": {"found"}}


def test_a_table_is_synced_for_other_terms_but_not_for_another_attribution():
    spread = Spread()
    for new, stale, due in [
        (attribution(SECRET), True, True),
        (attribution(SECRET), False, False),
        (attribution(SECRET, pipeline="second"), True, False),
        (attribution(SECRET, EMAIL), True, True),
        (None, True, True),
    ]:
        assert tuple(map(bool, spread.update({"t": new}))) == (stale, due)
        spread.unfinished.clear()
    assert spread.tables == set()


def test_an_unfinished_table_is_stored_and_synced_again():
    spread = Spread()
    spread.update({"t": attribution(SECRET)})

    assert spread.update({"t": attribution(SECRET)}) == ({"t"}, {"t"})
