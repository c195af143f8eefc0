"""Regression trees for small tables: random forests (Breiman) and extra trees (Geurts, Ernst and Wehenkel).

Tuning and evaluating a selector grows millions of trees on a few hundred rows each, where scikit-learn spends
its time between trees. Features are ranked into bins once, so no node sorts. On a target of 0 and 1, the
squared error chooses the splits that Gini impurity would.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from combicore.arrays import Bools, Bytes, Float32s, Floats, Int32s, Int64s
from combicore.jit import kernel

Rows = NDArray[np.uint64]  # unsigned indices need no check for wrapping around

LEAF = -1
_BINS = 128
_CELLS_PER_CALL = 10**6  # Ctrl-C gets its turn between calls
_LEAST_GAIN = 1e-9


class Forest(NamedTuple):
    """A row at a node goes to `children[node]`, or to the node after that if it is above the threshold."""

    roots: Int32s
    features: Int32s
    """LEAF where a node has no children."""
    thresholds: Floats
    children: Int32s
    values: Float32s
    """The mean of the first target."""

    def leaves(self, table: Floats) -> Int32s:
        """For each row, its leaf in each tree."""
        return _descend(np.array(table, np.float64, order="C"), *self[:4])

    def is_sound(self, width: int) -> bool:
        """Whether every walk through a table of this width ends in a leaf, which the kernel trusts."""
        size, types = len(self.features), (np.int32, np.int32, np.float64, np.int32, np.float32)
        arrays: tuple[Any, ...] = self
        if any(array.ndim != 1 or array.dtype != kind for array, kind in zip(arrays, types, strict=True)):
            return False
        if any(len(array) != size for array in self[1:]) or not len(self.roots):
            return False
        leads_on = (np.arange(size) < self.children) & (self.children < size - 1)
        splits = (self.features >= 0) & (self.features < width) & leads_on
        return bool(
            (splits | (self.features == LEAF)).all() and 0 <= self.roots.min() <= self.roots.max() < size
        )


def joined(forests: list[Forest]) -> Forest:
    starts = np.cumsum([0, *(len(forest.features) for forest in forests)], dtype=np.int32)
    moved = [
        forest._replace(roots=forest.roots + start, children=forest.children + start)
        for forest, start in zip(forests, starts, strict=False)
    ]
    return Forest(*map(np.concatenate, zip(*moved, strict=True)))


class Binned(NamedTuple):
    bins: Bytes
    """A row for each feature that varies."""
    edges: Floats
    """Bin b of a feature holds the values above its edge b - 1, up to its edge b."""
    columns: Int64s
    """Where each feature was in the table."""

    @classmethod
    def of(cls, table: Floats) -> "Binned":
        columns = np.flatnonzero(np.ptp(table, axis=0))
        bins, edges = np.empty((len(columns), len(table)), np.uint8), np.zeros((len(columns), _BINS))
        for feature, column in enumerate(table.T[columns]):
            values = np.unique(column)
            below = np.linspace(0, len(values) - 2, min(_BINS, len(values)) - 1).astype(np.int64)
            cuts = edges[feature, : len(below)] = values[below] / 2 + values[below + 1] / 2
            bins[feature] = np.searchsorted(cuts, column)
        return cls(bins, edges, columns)


class Shape(NamedTuple):
    feature_share: float
    """Of the features, how many compete at each node."""
    min_leaf: int = 1
    max_depth: int = 1000
    has_random_cuts: bool = False


class _Space(NamedTuple):
    """What the kernels work in. They allocate nothing, as counting references would double their time."""

    rows: Rows
    """Those of one tree, with each node's together."""
    spans: Int64s
    """For each node of one tree: its start and its stop in `rows`, and its depth."""
    order: Int64s
    moments: Floats
    """For each row of one node: its weight, and its weighted deviations from the node's means."""
    sums: Floats
    histogram: Floats

    @classmethod
    def of(cls, rows: int, targets: int, features: int) -> "_Space":
        integers = np.empty(rows, np.uint64), np.empty((2 * rows, 3), np.int64), np.arange(features)
        return cls(*integers, np.empty((rows, targets + 1)), np.empty(targets + 1), np.zeros((_BINS, 3)))


def grow(
    table: Binned, targets: Floats | Bools, weights: Floats, shape: Shape, rng: np.random.Generator
) -> Forest:
    """A tree for each row of `weights`, which weighs the rows of the table. Weight 0 leaves a row out."""
    rivals = max(1, round(shape.feature_share * len(table.columns)))
    targets = np.array(targets, np.float64, order="C").reshape(len(targets), -1)
    space = _Space.of(*targets.shape, len(table.columns))
    step, parts = max(1, _CELLS_PER_CALL // (len(targets) * rivals)), []
    for first in range(0, len(weights), step):
        batch = np.array(weights[first : first + step], np.float64, order="C")
        size = 2 * batch.size
        empty = np.empty(len(batch), np.int32), np.full(size, LEAF, np.int32), np.zeros(size)
        forest = Forest(*empty, np.zeros(size, np.int32), np.zeros(size, np.float32))
        end = _grow_trees(table, targets, batch, rivals, *shape[1:], rng, forest, space)
        parts.append(Forest._make([forest.roots, *(array[:end].copy() for array in forest[1:])]))
    return joined(parts)


@kernel
def _descend(table: Floats, roots: Int32s, features: Int32s, thresholds: Floats, children: Int32s) -> Int32s:
    leaves = np.empty((len(table), len(roots)), np.int32)
    for tree in range(len(roots)):
        for row in range(len(table)):
            node = roots[tree] + 0
            while features[node] != LEAF:
                node = children[node] + (table[row, features[node]] > thresholds[node])
            leaves[row, tree] = node
    return leaves


@kernel(_nrt=False, error_model="numpy")
def _best_cut(
    bins: Bytes, rows: Rows, moments: Floats, low: int, high: int, least: int, scratch: Floats
) -> tuple[float, int]:
    """The gain and the last bin on the left, for the first target. Leaves `scratch` at zero."""
    total = 0.0
    for row in rows:
        scratch[bins[row], 0] += moments[row, 0]
        scratch[bins[row], 1] += moments[row, 1]
        scratch[bins[row], 2] += 1
        total += moments[row, 0]
    best, cut, previous = 0.0, -1, low
    weight = deviation = count = 0.0
    for cell in range(low, high + 1):
        if scratch[cell, 2]:
            if least <= count <= len(rows) - least and deviation * deviation > best * weight * (
                total - weight
            ):
                best, cut = deviation * deviation / (weight * (total - weight)), (previous + cell - 1) // 2
            weight, deviation = weight + scratch[cell, 0], deviation + scratch[cell, 1]
            count, previous = count + scratch[cell, 2], cell
            scratch[cell, 0] = scratch[cell, 1] = scratch[cell, 2] = 0
    return best * total, cut


@kernel(_nrt=False, error_model="numpy", fastmath=True)
def _gain_of_cut(bins: Bytes, rows: Rows, moments: Floats, cut: int, least: int, sums: Floats) -> float:
    for column in range(len(sums)):
        sums[column] = 0
    count, total = 0, 0.0
    for row in rows:
        total += moments[row, 0]
        if bins[row] <= cut:
            count += 1
            for column in range(len(sums)):
                sums[column] += moments[row, column]
    squares = 0.0
    for column in range(1, len(sums)):
        squares += sums[column] * sums[column]
    return squares * total / (sums[0] * (total - sums[0])) if least <= count <= len(rows) - least else 0.0


@kernel(_nrt=False, error_model="numpy")
def _centre(rows: Rows, targets: Floats, weights: Floats, moments: Floats) -> tuple[float, float]:
    """Give each row its weight, and its weighted deviations. Returns the first mean and the squared error."""
    mean = error = 0.0
    for column in range(targets.shape[1] - 1, -1, -1):
        total = weighted = 0.0
        for row in rows:
            total, weighted = total + weights[row], weighted + weights[row] * targets[row, column]
        mean = weighted / total
        for row in rows:
            moments[row, 0], moments[row, column + 1] = (
                weights[row],
                weights[row] * (targets[row, column] - mean),
            )
            error += moments[row, column + 1] * (targets[row, column] - mean)
    return mean, error


@kernel(_nrt=False)
def _span(bins: Bytes, rows: Rows) -> tuple[int, int]:
    low = high = bins[rows[0]]
    for row in rows:
        low, high = min(low, bins[row]), max(high, bins[row])
    return int(np.int64(low)), int(np.int64(high))


@kernel(_nrt=False)
def _partition(bins: Bytes, rows: Rows, cut: int) -> int:
    """Move the rows up to bin `cut` to the front, and count them."""
    count = 0
    for position in range(len(rows)):
        row = rows[position]
        rows[position], rows[count] = rows[count], row
        count += bins[row] <= cut
    return count


@kernel(_nrt=False)
def _grow_trees(
    table: Binned,
    targets: Floats,
    weights: Floats,
    rivals: int,
    min_leaf: int,
    max_depth: int,
    has_random_cuts: bool,
    rng: np.random.Generator,
    forest: Forest,
    space: _Space,
) -> int:
    """Fill `forest` breadth first, and return how many nodes it has."""
    kept, spans, order, moments, sums, scratch = space
    end = 0
    for tree in range(len(weights)):
        count = 0
        for row in range(len(kept)):
            kept[count] = row
            count += weights[tree, row] > 0
        root = node = forest.roots[tree] = end
        spans[0, 0], spans[0, 1], spans[0, 2], end = 0, count, 0, end + 1
        while node < end:
            start, stop, depth = spans[node - root, 0], spans[node - root, 1], spans[node - root, 2]
            rows = kept[start:stop]
            forest.values[node], error = _centre(rows, targets, weights[tree], moments)
            may_split = error > _LEAST_GAIN and len(rows) >= 2 * min_leaf and depth < max_depth
            best, chosen, chosen_cut, tried = _LEAST_GAIN, -1, 0, 0
            for position in range(len(order) if may_split else 0):
                other = position + int(rng.random() * (len(order) - position))
                order[position], order[other] = order[other], order[position]
                bins = table.bins[order[position]]
                low, high = _span(bins, rows)
                if low == high:
                    continue
                if has_random_cuts:
                    cut = low + int(rng.random() * (high - low))
                    gain = _gain_of_cut(bins, rows, moments, cut, min_leaf, sums)
                else:
                    gain, cut = _best_cut(bins, rows, moments, low, high, min_leaf, scratch)
                if gain > best:
                    best, chosen, chosen_cut = gain, order[position], cut
                tried += 1
                if tried == rivals:
                    break
            if chosen >= 0:
                middle = start + _partition(table.bins[chosen], rows, chosen_cut)
                forest.features[node], forest.children[node] = table.columns[chosen], end
                forest.thresholds[node] = table.edges[chosen, chosen_cut]
                for first, last in ((start, middle), (middle, stop)):
                    spans[end - root, 0], spans[end - root, 1], spans[end - root, 2] = first, last, depth + 1
                    end += 1
            node += 1
    return end
