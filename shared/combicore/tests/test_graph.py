import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from combicore import Graph, InputError

nodes = st.integers(0, 5)
edge_lists = st.lists(st.tuples(nodes, nodes, st.integers(-3, 3)).filter(lambda e: e[0] != e[1]), max_size=12)


@given(edge_lists)
def test_scipy_and_adjacency_match_a_dense_matrix(edges):
    dense = np.zeros((6, 6))
    for first, second, weight in edges:
        dense[[first, second], [second, first]] += weight
    graph = Graph(6, [edge[:2] for edge in edges], [edge[2] for edge in edges])
    np.testing.assert_array_equal(graph.to_scipy().toarray(), dense)
    for matrix in (graph.to_scipy(), dense + np.eye(6), np.triu(dense), np.tril(dense)):
        np.testing.assert_array_equal(Graph.from_scipy(matrix).to_scipy().toarray(), dense)
    offsets, neighbours, ids = graph.adjacency
    for node in range(6):
        span = slice(offsets[node], offsets[node + 1])
        np.testing.assert_array_equal(np.bincount(neighbours[span], graph.weights[ids[span]], 6), dense[node])


@pytest.mark.parametrize(
    ("pairs", "weights"),
    [
        ([[0, 3]], [1]),
        ([[-1, 0]], [1]),
        ([[1, 1]], [1]),
        ([0, 1], [1]),
        ([[0, 1]], [1, 2]),
        ([[0, 1]], [np.nan]),
    ],
)
def test_bad_edges_are_refused(pairs, weights):
    with pytest.raises(InputError):
        Graph(3, pairs, weights)


@pytest.mark.parametrize("matrix", [[[0, 1], [2, 0]], [[0, 1, 2], [1, 0, 2]]])
def test_directed_and_oblong_matrices_are_refused(matrix):
    with pytest.raises(InputError):
        Graph.from_scipy(matrix)
