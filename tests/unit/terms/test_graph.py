"""Remembering, dropping, copying and collapsing edges."""

import random

from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.rules.terms.collapse import collapse
from catalog_sync.rules.terms.graph import SEEN_PRECISION_SECONDS, Graph, KnownEdge, walk
from catalog_sync.rules.terms.renames import copy_edges


def graph_of(pairs):
    return Graph(KnownEdge(upstream, downstream, {"google": 1}) for upstream, downstream in pairs)


def below(graph, node):
    return set(walk(graph.fed_by, [node])) - {node}


def drop(graph, ends, now=10):
    graph.put(graph.get(*ends).dropped_at(now))


def test_a_dropped_edge_comes_back_only_with_a_time_after_the_drop():
    graph = graph_of(["ab"])
    drop(graph, "ab")

    graph.note_seen("a", "b", "google", 10)
    assert below(graph, "a") == set()
    graph.note_seen("a", "b", "dbt", 11)
    assert below(graph, "a") == {"b"}


def test_an_edge_that_is_seen_again_changes_only_for_a_new_source_or_a_much_later_time():
    graph = graph_of(["ab", "ac", "ad"])

    graph.note_seen("a", "b", "google", SEEN_PRECISION_SECONDS)
    graph.note_seen("a", "c", "google", SEEN_PRECISION_SECONDS + 1)
    graph.note_seen("a", "d", "dbt", 1)

    assert (graph.changed, graph.rerouted) == ({("a", "c"), ("a", "d")}, set())
    assert graph.get("a", "d").seen == {"google": 1, "dbt": 1}


def test_a_rename_copies_edges_at_both_ends_and_dropped_ones_as_dropped():
    graph = graph_of(["za", "ab", "ac"])
    drop(graph, "ac")

    copy_edges(graph, [Rename("a", "A"), Rename("b", "B")])

    assert below(graph, "z") == set("aAbB")
    assert (below(graph, "A"), graph.get("A", "c").is_live) == (set("bB"), False)


def test_collapsing_keeps_every_route_between_the_other_nodes():
    nodes = list("abcdefghij")
    for seed in range(300):
        draw = random.Random(seed)
        pairs = sorted({(draw.choice(nodes), draw.choice(nodes)) for _ in range(draw.randint(4, 25))})
        graph = graph_of(pairs)
        for ends in draw.sample(pairs, 2):
            drop(graph, ends)
        before = {node: below(graph, node) for node in nodes}

        gone = {node for node in draw.sample(nodes, 5) if collapse(graph, node)}

        for node in nodes:
            assert below(graph, node) == (set() if node in gone else before[node] - gone), seed


def test_a_collapsed_edge_is_an_ordinary_one_once_it_is_reported():
    graph = graph_of(["at", "tb"])
    assert collapse(graph, "t")
    assert graph.edges_from("a") == [KnownEdge("a", "b", {"google": 1}, collapsed=True)]

    graph.note_seen("a", "b", "google", 2)
    assert graph.edges_from("a") == [KnownEdge("a", "b", {"google": 2})]


def test_a_node_with_a_dropped_edge_or_very_many_paths_is_not_collapsed():
    graph = graph_of(
        [("a", "t"), ("t", "b"), *((f"in{n}", "hub") for n in range(40)), *(("hub", n) for n in range(40))]
    )
    drop(graph, "tb")

    assert (collapse(graph, "t"), collapse(graph, "hub")) == (False, False)
