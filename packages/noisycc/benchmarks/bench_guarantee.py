"""How often the guarantee fails on small instances where one wrong pair breaks it."""

import numpy as np

import noisycc
from benchkit import Row

TRUTH, EPSILON, DELTA, PIVOT_SEEDS = np.array([0, 0, 1, 1, 2, 3]), 0.3, 0.05, 5


def fails(similarities, world, bound, **options):
    """Whether the mean cost is above `bound` when every run gets the same k-th answer on each pair."""
    costs = []
    for seed in range(PIVOT_SEEDS):
        streams = {
            tuple(pair): np.random.default_rng([world, *pair])
            for pair in np.argwhere(similarities >= 0).tolist()
        }

        def oracle(pairs, streams=streams):
            return [streams[a, b].random() < similarities[a, b] for a, b in pairs.tolist()]

        costs.append(
            noisycc.clustering_cost(
                noisycc.cluster(len(TRUTH), oracle, seed=seed, **options).labels, similarities
            )
        )
    return np.mean(costs) > bound


def rows(setting):
    worlds = range(10 if setting.quick else 100)
    for noise in (0.003, 0.01, 0.03):
        similarities = np.where(TRUTH[:, None] == TRUTH, 1 - noise, noise)
        best = noisycc.solve(2 * similarities - 1, exact=True).labels
        bound = 5 * noisycc.clustering_cost(best, similarities) + EPSILON
        ours = sum(fails(similarities, world, bound, epsilon=EPSILON, delta=DELTA) for world in worlds)
        theirs = sum(fails(similarities, world, bound, method="kwikcluster") for world in worlds)
        case, unit = f"noise {noise:.1%}, ε = {EPSILON}, δ = {DELTA}", f"failures in {len(worlds)}"
        yield Row(
            case,
            unit,
            ours,
            "KwikCluster on single answers",
            theirs,
            target=f"{DELTA * len(worlds):g} at most",
        )
