"""Sparse undirected graphs with a weight, of either sign, on each edge."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Floats, Int32s, Int64s, as_count, as_integers
from combicore.errors import InputError
from combicore.jit import kernel

MAX_NODES = 2**31 - 1


class Adjacency(NamedTuple):
    """Node `u` has `neighbours[offsets[u]:offsets[u + 1]]`, each joined to it by that entry of `edges`."""

    offsets: Int64s
    neighbours: Int32s
    edges: Int32s


def as_pairs(pairs: ArrayLike, num_nodes: int, name: str = "pairs") -> Int32s:
    """`pairs` as a (k, 2) array, if each names two different nodes."""
    array = as_integers(pairs, np.int32, name, 0, num_nodes - 1)
    if not array.size:
        return array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise InputError(f"{name} must have the shape (k, 2), not {array.shape}")
    if (loops := array[:, 0] == array[:, 1]).any():
        raise InputError(f"{name} must not pair {array[loops.argmax(), 0]} with itself")
    return array


class Graph:
    """Nodes 0 to `num_nodes - 1`, where edge `e` joins the two of `pairs[e]` with `weights[e]`.

    Edges keep the order they were given in. A pair may repeat, and then its weights add up.
    """

    def __init__(self, num_nodes: int, pairs: ArrayLike, weights: ArrayLike | None = None) -> None:
        self.num_nodes = as_count(num_nodes, "the number of nodes", 0, MAX_NODES)
        self.pairs = as_pairs(pairs, self.num_nodes)
        try:
            self.weights: Floats = np.require(
                np.ones(len(self.pairs)) if weights is None else weights, float, ["C", "W"]
            )
        except (TypeError, ValueError) as error:
            raise InputError("weights must be numbers") from error
        if self.weights.shape != (len(self.pairs),):
            raise InputError(
                f"there are {len(self.pairs)} pairs, but weights has the shape {self.weights.shape}"
            )
        if not np.isfinite(self.weights).all():
            raise InputError("weights must be finite")

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Graph":
        """The graph of a square matrix, sparse or dense, that is symmetric or triangular.

        The diagonal is ignored. Needs the `scipy` extra.
        """
        from scipy import sparse

        entries = sparse.csr_array(matrix, dtype=float)
        if entries.ndim != 2 or entries.shape[0] != entries.shape[1]:
            raise InputError(f"the matrix must be square, not {entries.shape}")
        if not np.isfinite(entries.data).all():
            raise InputError("weights must be finite")
        upper, lower = sparse.triu(entries, 1), sparse.tril(entries, -1).T
        if upper.data.any() and lower.data.any() and abs(upper - lower).max() > 1e-6 * abs(upper).max():
            raise InputError("the matrix must be symmetric or triangular")
        half = upper if upper.data.any() else lower
        return cls(entries.shape[0], np.column_stack((half.row, half.col)), half.data)

    @property
    def num_edges(self) -> int:
        return len(self.pairs)

    @cached_property
    def adjacency(self) -> Adjacency:
        return adjacency_of(self.num_nodes, self.pairs)

    def to_scipy(self) -> Any:
        """The symmetric `scipy.sparse.csr_array` of the weights. Needs the `scipy` extra."""
        from scipy import sparse

        half = sparse.csr_array((self.weights, tuple(self.pairs.T)), shape=(self.num_nodes, self.num_nodes))
        return half + half.T

    def __repr__(self) -> str:
        return f"<Graph: {self.num_nodes:,} nodes, {self.num_edges:,} edges>"


@kernel
def adjacency_of(num_nodes: int, pairs: Int32s) -> Adjacency:
    """The adjacency lists of pairs that `as_pairs` accepted, by counting sort."""
    # Counts sit two places up, so that filling each list moves its cursor to the next list's start.
    cursors = np.zeros(num_nodes + 2, np.int64)
    for edge in range(len(pairs)):
        cursors[pairs[edge, 0] + 2] += 1
        cursors[pairs[edge, 1] + 2] += 1
    for node in range(num_nodes):
        cursors[node + 2] += cursors[node + 1]
    neighbours, edges = np.empty(2 * len(pairs), np.int32), np.empty(2 * len(pairs), np.int32)
    for edge in range(len(pairs)):
        for side in range(2):
            slot = cursors[pairs[edge, side] + 1]
            cursors[pairs[edge, side] + 1] = slot + 1
            neighbours[slot], edges[slot] = pairs[edge, 1 - side], edge
    return Adjacency(cursors[:-1], neighbours, edges)
