"""Local search: each node moves to the cluster that attracts it most.

The objective is the weight inside clusters, less `size_cost[size]` for each cluster. A queue revisits
only the neighbours of nodes that moved, as in Traag's fast Louvain.
"""

from typing import NamedTuple

import numpy as np

from combicore.arrays import Bools, Floats, Int32s
from combicore.jit import kernel
from noisycc.solver.level import NO_ALLOCATION, Level, SourceBits

_ALONE = -1
_TOLERANCE = 1e-12
# A bound on the visits per node, which only ties going round in circles could reach.
_MAX_SWEEPS = 50


class _Clusters(NamedTuple):
    """Each cluster's size and sources, and a stack of the `unused` labels."""

    sizes: Int32s
    sources: SourceBits
    unused: Int32s


class _Neighbourhood(NamedTuple):
    """The clusters `near` one node, each `seen` once, and their `pull` on it. All zero between nodes."""

    pull: Floats
    seen: Bools
    near: Int32s


@kernel(inline="always")
def share_source(first: SourceBits, row: int, second: SourceBits, other_row: int) -> bool:
    shared = np.uint64(0)
    for word in range(first.shape[1]):
        shared |= first[row, word] & second[other_row, word]
    return bool(shared)


@kernel(inline="always")
def join_cost(size_cost: Floats, size: int, other_size: int) -> float:
    return size_cost[size + other_size] - size_cost[size] - size_cost[other_size]


def move_nodes(level: Level, labels: Int32s, order: Int32s, size_cost: Floats) -> None:
    """Improve `labels` in place, visiting nodes in `order` first.

    Before and after, labels are below the number of nodes and break no constraint. On its first visit
    a node also takes a move that gains nothing: graphs with weights of ±1 are full of such plateaus.
    """
    count = len(labels)
    clusters = _Clusters(
        np.zeros(count, np.int32), np.zeros_like(level.sources), np.empty(count + 1, np.int32)
    )
    around = _Neighbourhood(np.zeros(count), np.zeros(count, np.bool_), np.empty(count + 1, np.int32))
    _move_nodes(level, labels, size_cost, clusters, around, order.copy(), np.ones(count, np.bool_))


@kernel(**NO_ALLOCATION)
def _move_nodes(
    level: Level,
    labels: Int32s,
    size_cost: Floats,
    clusters: _Clusters,
    around: _Neighbourhood,
    queue: Int32s,
    queued: Bools,
) -> None:
    count, sizes, unused = len(labels), clusters.sizes, clusters.unused
    for node in range(count):
        _shift(level, node, clusters, labels[node], 1)
    head, waiting, num_unused = 0, count, 0
    for cluster in range(count):
        unused[num_unused] = cluster
        num_unused += sizes[cluster] == 0
    for visit in range(_MAX_SWEEPS * count):
        if not waiting:
            break
        node, head, waiting = queue[head], head + 1 if head + 1 < count else 0, waiting - 1
        queued[node], home = False, labels[node]
        _shift(level, node, clusters, home, -1)
        reluctance = -_TOLERANCE if visit < count else _TOLERANCE
        best = _best_cluster(level, labels, node, size_cost, clusters, around, reluctance)
        if best != home:
            if best == _ALONE:
                num_unused -= 1
                best = unused[num_unused]
            unused[num_unused] = home
            num_unused += sizes[home] == 0
            labels[node] = best
            for slot in range(level.offsets[node], level.offsets[node + 1]):
                other = level.neighbours[slot]
                # A friend that the node did not join, or a foe that it did.
                if not queued[other] and (labels[other] != best) == (level.weights[slot] > 0):
                    tail = head + waiting
                    queue[tail if tail < count else tail - count], queued[other] = other, True
                    waiting += 1
        _shift(level, node, clusters, best, 1)


@kernel(inline="always")
def _shift(level: Level, node: int, clusters: _Clusters, cluster: int, sign: int) -> None:
    """Add a node to a cluster's totals, or with `sign` −1 take it out."""
    clusters.sizes[cluster] += sign * level.sizes[node]
    for word in range(level.sources.shape[1]):
        clusters.sources[cluster, word] ^= level.sources[node, word]


@kernel(inline="always")
def _best_cluster(
    level: Level,
    labels: Int32s,
    node: int,
    size_cost: Floats,
    clusters: _Clusters,
    around: _Neighbourhood,
    reluctance: float,
) -> int:
    """Where a node that was taken out of its cluster gains most: there, in another, or _ALONE."""
    (pull, seen, near), num_near = around, 0
    # Unsigned indices spare Numba's test for negative ones.
    for slot in range(np.uint64(level.offsets[node]), np.uint64(level.offsets[node + 1])):
        label = np.uint32(labels[np.uint32(level.neighbours[slot])])
        near[num_near] = label
        num_near += not seen[label]
        seen[label] = True
        pull[label] += level.weights[slot]
    home, size = labels[node], level.sizes[node]
    best, best_gain = home, pull[home] - join_cost(size_cost, size, clusters.sizes[home])
    if best_gain < 0 and clusters.sizes[home]:
        best, best_gain = _ALONE, 0.0
    best_gain += abs(best_gain) * reluctance
    for index in range(num_near):
        cluster = near[index]
        if pull[cluster] > best_gain and cluster != home:
            gain = pull[cluster] - join_cost(size_cost, size, clusters.sizes[cluster])
            if gain > best_gain and not share_source(level.sources, node, clusters.sources, cluster):
                best, best_gain = cluster, gain
        pull[cluster], seen[cluster] = 0.0, False
    return best


@kernel
def split_clusters(level: Level, labels: Int32s, order: Int32s) -> Int32s:
    """Cut clusters into small, well-joined parts that may then move as one, as Leiden's refinement does.

    Each node that is still alone joins the part of its own cluster that attracts it most.
    """
    count = len(labels)
    parts = np.arange(count, dtype=np.int32)
    sizes = np.ones(count, np.int32)
    pull = np.zeros(count)
    for node in order:
        if sizes[node] > 1:
            continue
        edges = range(level.offsets[node], level.offsets[node + 1])
        for slot in edges:
            if labels[level.neighbours[slot]] == labels[node]:
                pull[parts[level.neighbours[slot]]] += level.weights[slot]
        best, best_pull = node, 0.0
        for slot in edges:
            part = parts[level.neighbours[slot]]
            if pull[part] > best_pull * sizes[part]:
                best, best_pull = part, pull[part] / sizes[part]
            pull[part] = 0.0
        parts[node] = best
        sizes[best] += best != node
    return parts


def by_strongest_edge(level: Level) -> Int32s:
    """Nodes in falling order of their heaviest edge, so that constraints block the weaker of two claims."""
    strongest = np.maximum.reduceat(np.append(level.weights, 0), level.offsets[:-1])
    return np.argsort(-strongest).astype(np.int32)
