"""Multilevel local search: move nodes, contract the clusters to nodes, and repeat on the smaller graph.

Moves of single items cannot merge or split two clusters; moves on the contracted graph can. The first
cycle contracts whole clusters (Louvain), which is fast. Later ones first cut them into parts (Leiden),
so that a part can leave its cluster.
"""

import numpy as np

from combicore.arrays import Floats, Int32s
from noisycc.solver.level import Level, contract, renumber, weight_inside
from noisycc.solver.moves import move_nodes, split_clusters

# Parts that leave more than this share of the nodes do not pay for a level of their own.
_USEFUL_SHRINKAGE = 0.9


def search(level: Level, rng: np.random.Generator, effort: int = 1) -> Int32s:
    """The labels with the most weight inside clusters that `effort` independent starts find."""
    size_cost = no_size_cost(level)
    best, best_weight = np.empty(0, np.int32), -np.inf
    for _ in range(effort):
        labels = cycle(level, singletons(level), rng, size_cost, split_levels=0)
        labels = cycle(level, labels, rng, size_cost, split_levels=2)
        if effort == 1:
            return labels
        labels = cycle(level, labels, rng, size_cost, split_levels=4)
        if (weight := weight_inside(level, labels)) > best_weight:
            best, best_weight = labels, weight
    return best


def singletons(level: Level) -> Int32s:
    return np.arange(len(level.sizes), dtype=np.int32)


def no_size_cost(level: Level) -> Floats:
    return np.zeros(level.sizes.sum() + 1)


def cycle(
    level: Level,
    labels: Int32s,
    rng: np.random.Generator,
    size_cost: Floats,
    split_levels: int,
    order: Int32s | None = None,
) -> Int32s:
    """Labels no worse than `labels`, which are overwritten. The first `split_levels` levels use parts."""
    if order is None:
        order = rng.permutation(len(labels)).astype(np.int32)
    move_nodes(level, labels, order, size_cost)
    groups, count = labels, renumber(labels)
    if count == len(labels):
        return labels
    if split_levels > 0:
        parts = split_clusters(level, labels, order)
        if (num_parts := renumber(parts)) <= _USEFUL_SHRINKAGE * len(labels):
            groups, count = parts, num_parts
    coarse_labels = np.empty(count, np.int32)
    coarse_labels[groups] = labels
    labels = cycle(contract(level, groups, count), coarse_labels, rng, size_cost, split_levels - 1)[groups]
    if split_levels > 0:
        move_nodes(level, labels, order, size_cost)
        renumber(labels)
    return labels
