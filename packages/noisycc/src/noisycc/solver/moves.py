"""Local search: each node moves to the cluster that attracts it most.

The objective is the weight inside clusters, less `size_cost[size]` for each cluster. A queue revisits
only the neighbours of nodes that moved, as in Traag's fast Louvain.
"""

import numpy as np

from combicore.arrays import Floats, Int32s
from combicore.jit import kernel
from noisycc.solver.level import Level, SourceBits

_TOLERANCE = 1e-12
# A bound on the visits per node, which only ties going round in circles could reach.
_MAX_SWEEPS = 50


@kernel(inline="always")
def share_source(first: SourceBits, row: int, second: SourceBits, other_row: int) -> bool:
    shared = np.uint64(0)
    for word in range(first.shape[1]):
        shared |= first[row, word] & second[other_row, word]
    return bool(shared)


@kernel(inline="always")
def join_cost(size_cost: Floats, size: int, other_size: int) -> float:
    return size_cost[size + other_size] - size_cost[size] - size_cost[other_size]


@kernel(inline="always")
def _shift(level: Level, node: int, cluster: int, sign: int, sizes: Int32s, sources: SourceBits) -> None:
    """Add a node to a cluster's totals, or with `sign` −1 take it out."""
    sizes[cluster] += sign * level.sizes[node]
    for word in range(sources.shape[1]):
        sources[cluster, word] ^= level.sources[node, word]


@kernel
def move_nodes(level: Level, labels: Int32s, order: Int32s, size_cost: Floats) -> None:
    """Improve `labels` in place, visiting nodes in `order` first.

    Before and after, labels are below the number of nodes and break no constraint. On its first visit
    a node also takes a move that gains nothing: graphs with weights of ±1 are full of such plateaus.
    """
    count = len(labels)
    sizes, sources = np.zeros(count, np.int32), np.zeros_like(level.sources)
    for node in range(count):
        _shift(level, node, labels[node], 1, sizes, sources)
    unused, num_unused = np.empty(count + 1, np.int32), 0
    for cluster in range(count):
        unused[num_unused] = cluster
        num_unused += sizes[cluster] == 0

    queue, queued = order.copy(), np.ones(count, np.bool_)
    head, waiting = 0, count
    pull, seen, near = np.zeros(count), np.zeros(count, np.bool_), np.empty(count + 1, np.int32)
    for visit in range(_MAX_SWEEPS * count):
        if not waiting:
            break
        node = queue[head]
        head = head + 1 if head + 1 < count else 0
        waiting -= 1
        queued[node] = False
        home, size = labels[node], level.sizes[node]
        _shift(level, node, home, -1, sizes, sources)

        num_near = 0
        for slot in range(level.offsets[node], level.offsets[node + 1]):
            cluster = labels[level.neighbours[slot]]
            near[num_near] = cluster
            num_near += not seen[cluster]
            seen[cluster] = True
            pull[cluster] += level.weights[slot]

        best, best_gain = home, pull[home] - join_cost(size_cost, size, sizes[home])
        if best_gain < 0 and sizes[home]:
            best, best_gain = unused[num_unused - 1], 0.0
        best_gain += abs(best_gain) * (-_TOLERANCE if visit < count else _TOLERANCE)
        for index in range(num_near):
            cluster = near[index]
            if pull[cluster] > 0 and cluster != home:
                gain = pull[cluster] - join_cost(size_cost, size, sizes[cluster])
                if gain > best_gain and not share_source(level.sources, node, sources, cluster):
                    best, best_gain = cluster, gain
            pull[cluster], seen[cluster] = 0.0, False

        if best != home:
            num_unused -= sizes[best] == 0
            unused[num_unused] = home
            num_unused += sizes[home] == 0
            labels[node] = best
            for slot in range(level.offsets[node], level.offsets[node + 1]):
                other = level.neighbours[slot]
                # A friend that the node did not join, or a foe that it did or that it left room for.
                if not queued[other] and (labels[other] != best) == (level.weights[slot] > 0):
                    tail = head + waiting
                    queue[tail if tail < count else tail - count] = other
                    queued[other] = True
                    waiting += 1
        _shift(level, node, best, 1, sizes, sources)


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
