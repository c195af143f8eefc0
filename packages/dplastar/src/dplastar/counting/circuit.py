"""A compiled circuit, evaluated in log space: sums over worlds, their gradients, and single worlds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from combicore.arrays import Floats, Int64s
from combicore.jit import kernel
from dplastar.counting.wiring import END, START
from dplastar.native.compiling import SLICE

SOURCE, LABEL, TARGET, QUERY = range(4)


@kernel
def _log_add(left: float, right: float) -> float:
    high, low = max(left, right), min(left, right)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


@kernel
def _flow(edges: Int64s, weights: Floats, values: Floats, backward: bool, maximise: bool) -> None:
    for step in range(len(edges)):
        index = len(edges) - 1 - step if backward else step
        source, target = edges[index, SOURCE], edges[index, TARGET]
        if backward:
            source, target = target, source
        value = values[source] + weights[edges[index, LABEL]]
        values[target] = max(values[target], value) if maximise else _log_add(values[target], value)


@kernel
def _tally(
    edges: Int64s, column: int, weights: Floats, before: Floats, after: Floats, totals: Floats
) -> None:
    """Add the weight of the paths through each edge to the total that its `column` names."""
    for index in range(len(edges)):
        through = before[edges[index, SOURCE]] + weights[edges[index, LABEL]] + after[edges[index, TARGET]]
        totals[edges[index, column]] = _log_add(totals[edges[index, column]], through)


def _slices(edges: Int64s) -> Iterator[Int64s]:
    return (edges[start : start + 4 * SLICE] for start in range(0, len(edges), 4 * SLICE))


@dataclass(frozen=True)
class Circuit:
    """The arrays of a `Wiring`. Every method takes the log weight of each label."""

    edges: Int64s
    probes: Int64s
    nodes: int
    queries: int

    def _values(self, weights: Floats, backward: bool = False, maximise: bool = False) -> Floats:
        values = np.full(self.nodes, -math.inf)
        values[END if backward else START] = 0.0
        for edges in list(_slices(self.edges))[:: -1 if backward else 1]:
            _flow(edges, weights, values, backward, maximise)
        return values

    def _totals(self, edges: Int64s, column: int, count: int, weights: Floats) -> tuple[float, Floats]:
        before, after = self._values(weights), self._values(weights, backward=True)
        totals = np.full(count, -math.inf)
        for part in _slices(edges):
            _tally(part, column, weights, before, after, totals)
        return float(before[END]), totals

    def marginals(self, weights: Floats) -> tuple[float, Floats]:
        """log P(evidence), and log P(query and evidence) for each query."""
        return self._totals(self.probes, QUERY, self.queries, weights)

    def gradient(self, weights: Floats) -> tuple[float, Floats]:
        """log P(evidence), and its derivative by each log weight. Zeros if the evidence is impossible."""
        total, through = self._totals(self.edges, LABEL, len(weights), weights)
        return total, np.exp(through - total) if total > -math.inf else np.zeros(len(weights))

    @cached_property
    def _incoming(self) -> tuple[Int64s, Int64s]:
        edges = self.edges[np.argsort(self.edges[:, TARGET], kind="stable")]
        return edges, np.searchsorted(edges[:, TARGET], np.arange(self.nodes + 1))

    def paths(self, weights: Floats, random: np.random.Generator | None) -> Iterator[Int64s]:
        """The labels of paths drawn by their weight, or of the heaviest if there is no `random`.

        Yields nothing if all paths weigh 0.
        """
        values = self._values(weights, maximise=random is None)
        while values[END] > -math.inf:
            labels = np.empty(len(weights) + 1, np.int64)
            draws = np.empty(0) if random is None else random.random(len(labels))
            yield labels[: _trace_back(*self._incoming, weights, values, draws, labels)]


@kernel
def _trace_back(
    edges: Int64s, starts: Int64s, weights: Floats, values: Floats, draws: Floats, labels: Int64s
) -> int:
    """Fill `labels` with a path, and return its length. Without `draws`, take the heaviest edges."""
    node, length = END, 0
    while node != START:
        taken, best, cumulative = 0, 0.0, 0.0
        for index in range(starts[node], starts[node + 1]):
            share = math.exp(values[edges[index, SOURCE]] + weights[edges[index, LABEL]] - values[node])
            if share > best and (not len(draws) or cumulative <= draws[length]):
                taken, best = index, 0.0 if len(draws) else share
            cumulative += share
        labels[length] = edges[taken, LABEL]
        node, length = edges[taken, SOURCE], length + 1
    return length
