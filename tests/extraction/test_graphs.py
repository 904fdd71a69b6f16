import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kpgen.extraction import graphs
from kpgen.extraction.graphs import pagerank, undirected_graph


def test_pairs_are_counted_both_ways_without_loops():
    graph = undirected_graph(np.array([0, 1, 1, 2]), np.array([1, 0, 2, 2]), 3)
    assert graph.tolist() == [[0, 2, 0], [2, 0, 1], [0, 1, 0]]


def test_a_path_of_three():  # end = 0.05 + 0.85 * middle / 2 and middle = 0.05 + 0.85 * 2 * end
    path = undirected_graph(np.array([0, 1]), np.array([1, 2]), 3)
    assert pagerank(path) == pytest.approx([19 / 74, 36 / 74, 19 / 74])


def test_without_edges_the_walk_is_its_teleport():
    assert pagerank(np.zeros((2, 2)), np.array([3.0, 1.0])) == pytest.approx([0.75, 0.25])


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.integers(0, 10**6), st.sampled_from([1, 5, 40, graphs.SMALL + 30]), st.sampled_from([0, 1, 20]))
def test_the_result_is_stationary_for_small_and_large_graphs(seed, size, edges_per_node):
    random = np.random.default_rng(seed)
    graph = undirected_graph(*random.integers(size, size=(2, size * edges_per_node)), size)
    teleport = random.dirichlet(np.ones(size))
    dense = graph @ np.eye(size)
    out = dense.sum(axis=1, keepdims=True)
    step = np.where(out > 0, dense / np.maximum(out, 1), teleport)
    mass = pagerank(graph, teleport)
    assert mass == pytest.approx(0.85 * mass @ step + 0.15 * teleport, abs=1e-12)
