"""The graph that local search works on, and its contraction to one node per group."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from combicore.arrays import Floats, Int32s, Int64s
from combicore.graph import Adjacency
from combicore.jit import kernel

SourceBits = NDArray[np.uint64]

NO_ALLOCATION = {"_nrt": False}
"""Options for a kernel that creates no array. Numba then counts no references, which would take most of
the time of a loop that passes tuples of arrays to other kernels."""


class Level(NamedTuple):
    """Node `u` stands for `sizes[u]` items and has the edges from `offsets[u]` up to `offsets[u + 1]`.

    A weight of −∞ keeps two nodes apart, and so does a bit that their rows of `sources` share.
    """

    offsets: Int64s
    neighbours: Int32s
    weights: Floats
    sizes: Int32s
    sources: SourceBits


def item_level(adjacency: Adjacency, weights: Floats, sources: SourceBits | None = None) -> Level:
    """The level with a node for each item, given a weight for each edge."""
    count = len(adjacency.offsets) - 1
    sources = np.zeros((count, 0), np.uint64) if sources is None else sources
    return Level(
        adjacency.offsets,
        adjacency.neighbours,
        weights.take(adjacency.edges),
        np.ones(count, np.int32),
        sources,
    )


@kernel
def renumber(labels: Int32s) -> int:
    """Rename labels, which are below their count, to 0, 1, ... in order of first use. Returns how many."""
    names = np.full(len(labels), -1, np.int32)
    count = 0
    for node in range(len(labels)):
        if names[labels[node]] < 0:
            names[labels[node]] = count
            count += 1
        labels[node] = names[labels[node]]
    return count


@kernel
def members_by_group(groups: Int32s, count: int) -> tuple[Int32s, Int32s]:
    """Group `g` holds `members[starts[g]:starts[g + 1]]`, in rising order. Returns `starts, members`."""
    cursors = np.zeros(count + 2, np.int32)
    for group in groups:
        cursors[group + 2] += 1
    for group in range(count):
        cursors[group + 2] += cursors[group + 1]
    members = np.empty(len(groups), np.int32)
    for node in range(len(groups)):
        members[cursors[groups[node] + 1]] = node
        cursors[groups[node] + 1] += 1
    return cursors[:-1], members


@kernel
def contract(level: Level, groups: Int32s, count: int) -> Level:
    """One node for each of `count` groups. Edges between two groups add up; those inside one vanish."""
    starts, members = members_by_group(groups, count)
    offsets = np.zeros(count + 1, np.int64)
    neighbours, weights = np.empty_like(level.neighbours), np.empty_like(level.weights)
    sizes, sources = np.zeros(count, np.int32), np.zeros((count, level.sources.shape[1]), np.uint64)
    slot_of = np.full(count, -1, np.int64)
    end = 0
    for group in range(count):
        for member in range(starts[group], starts[group + 1]):
            node = members[member]
            sizes[group] += level.sizes[node]
            for word in range(sources.shape[1]):
                sources[group, word] |= level.sources[node, word]
            for slot in range(level.offsets[node], level.offsets[node + 1]):
                other = groups[level.neighbours[slot]]
                if other == group:
                    continue
                if slot_of[other] < offsets[group]:
                    slot_of[other], neighbours[end], weights[end] = end, other, 0.0
                    end += 1
                weights[slot_of[other]] += level.weights[slot]
        offsets[group + 1] = end
    return Level(offsets, neighbours[:end], weights[:end], sizes, sources)


@kernel
def components(count: int, pairs: Int32s) -> Int32s:
    """Number the connected components of `count` nodes, by union-find."""
    roots = np.arange(count, dtype=np.int32)
    for edge in range(len(pairs)):
        first, second = _find_root(roots, pairs[edge, 0]), _find_root(roots, pairs[edge, 1])
        roots[max(first, second)] = min(first, second)
    for node in range(count):
        roots[node] = roots[roots[node]]  # a parent has a lower number, so it is already done
    renumber(roots)
    return roots


@kernel
def _find_root(roots: Int32s, node: int) -> int:
    while roots[node] != node:
        roots[node] = roots[roots[node]]
        node = roots[node]
    return node


@kernel
def weight_inside(level: Level, labels: Int32s) -> float:
    """The total weight of the edges within clusters."""
    total = 0.0
    for node in range(len(labels)):
        for slot in range(level.offsets[node], level.offsets[node + 1]):
            if labels[level.neighbours[slot]] == labels[node]:
                total += level.weights[slot]
    return total / 2


def clusters_of(labels: Int32s) -> list[list[int]]:
    """The items of each cluster, for labels that are below their count."""
    starts, members = members_by_group(labels, int(labels.max(initial=-1)) + 1)
    items = members.tolist()
    return [items[start:end] for start, end in zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True)]
