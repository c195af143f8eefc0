"""1,000 items in clusters of 2 to 4, beside random pivoting stopped at the same budget."""

import numpy as np
from instances import flipping_oracle, planted_truth, seeds

import noisycc
from benchkit import Row

ITEMS = 1000


def run(noise, share, seed, **options):
    rng = np.random.default_rng(seed)
    truth, budget = planted_truth(ITEMS, 2, 4, rng), int(share * ITEMS * (ITEMS - 1) / 2)
    result = noisycc.cluster(ITEMS, flipping_oracle(truth, noise, rng), budget=budget, seed=seed, **options)
    return noisycc.pairwise_f1(result.labels, truth), result.queries, result.rounds


def rows(setting):
    for noise in (0.02, 0.2):
        for share in (0.01, 0.1) if setting.quick else (0.01, 0.1, 0.5, 2):
            ours = np.array([run(noise, share, seed, objective="entities") for seed in seeds(setting)])
            theirs = np.mean([run(noise, share, seed, method="kwikcluster")[0] for seed in seeds(setting)])
            note = f"{ours[:, 1].mean():,.0f} queries used; {ours[:, 2].max():.0f} rounds"
            case = f"noise {noise:.0%}, budget {share}m"
            yield Row(case, "F1", ours[:, 0].mean(), "random pivoting", theirs, True, "1x", note=note)
