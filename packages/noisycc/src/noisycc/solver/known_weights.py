"""`solve`: the clustering that disagrees least with known, signed weights."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Int32s, as_count
from combicore.errors import InputError
from combicore.graph import Graph
from noisycc.constraints import Constraints
from noisycc.solver.level import contract, item_level
from noisycc.solver.multilevel import search

MAX_ITEMS = 100_000_000


@dataclass(frozen=True, eq=False)
class Solution:
    labels: Int32s
    """Each item's cluster, numbered from 0 in order of first appearance."""
    cost: float
    """The positive weight between clusters plus the magnitude of the negative weight inside them."""
    optimal: bool
    """Whether no clustering is proven to cost less."""


def solve(
    n: Any,
    pairs: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    seed: int | None = 0,
    *,
    effort: int = 1,
    exact: bool = False,
    time_limit: float = 60.0,
    must_link: ArrayLike | None = None,
    cannot_link: ArrayLike | None = None,
    sources: Iterable[Hashable] | None = None,
) -> Solution:
    """Cluster `n` items so that pairs of positive weight are together and pairs of negative weight apart.

    Pairs that are not listed cost nothing. In place of the first three arguments, pass a `combicore.Graph`
    or a symmetric matrix, dense or sparse. `effort` is the number of searches to take the best of.
    With `exact`, an integer program then proves or finds the optimum, unless `time_limit` seconds pass.
    """
    graph = _as_graph(n, pairs, weights)
    constraints = Constraints(as_count(graph.num_nodes, "n", 0, MAX_ITEMS), must_link, cannot_link, sources)
    effort = as_count(effort, "effort", 1, 10**6)
    return solve_graph(graph, constraints, np.random.default_rng(seed), effort, time_limit if exact else None)


def solve_graph(
    graph: Graph,
    constraints: Constraints,
    rng: np.random.Generator,
    effort: int = 1,
    exact_seconds: float | None = None,
) -> Solution:
    limited = graph
    if len(constraints.cannot_link):
        limited = Graph(graph.num_nodes, np.concatenate((graph.pairs, constraints.cannot_link)))
        limited.weights[:] = np.append(graph.weights, np.full(len(constraints.cannot_link), -np.inf))
    level = item_level(limited.adjacency, limited.weights, constraints.sources)
    if len(constraints.must_link):
        level = contract(level, constraints.groups, int(constraints.groups.max()) + 1)
    labels, optimal = search(level, rng, effort), False
    if exact_seconds is not None:
        from noisycc.solver.exact import optimise

        labels, optimal = optimise(level, labels, exact_seconds)
    labels = labels[constraints.groups]
    together = labels.take(graph.pairs[:, 0]) == labels.take(graph.pairs[:, 1])
    cost = float(np.abs(graph.weights) @ (together != (graph.weights > 0)))
    return Solution(labels, cost, optimal or cost == 0)


def _as_graph(n: Any, pairs: ArrayLike | None, weights: ArrayLike | None) -> Graph:
    if pairs is not None and weights is not None:
        return Graph(n, pairs, weights)
    if pairs is not None or weights is not None or np.isscalar(n):
        raise InputError("give n, pairs and weights, or one matrix or graph alone")
    return n if isinstance(n, Graph) else Graph.from_scipy(n)
