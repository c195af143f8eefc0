"""A million items in clusters of 2 to 10, with five candidates and ten queries an item, at 10% noise."""

import sys

import numpy as np
from instances import flipping_oracle, planted_truth, true_pairs, with_decoys

import noisycc
from benchkit import Row, time_command


def rows(setting):
    n = 50_000 if setting.quick else 1_000_000
    time_command([sys.executable, __file__, 100], repeats=1, warm_up=False)  # compiles
    run = time_command([sys.executable, __file__, n], repeats=1, warm_up=False)
    f1, queries, rounds = run.result.split()
    note = f"F1 {f1}; {int(queries):,} queries; {rounds} rounds"
    target = "" if setting.quick else "F1 0.95 in 120 s and 2 GB"
    yield Row(f"{n:,} items, whole process", "s", run.seconds, target=target, peak_mb=run.peak_mb, note=note)


if __name__ == "__main__":
    items, rng = int(sys.argv[1]), np.random.default_rng(0)
    truth = planted_truth(items, 2, 10, rng)
    candidates, oracle = (
        with_decoys(true_pairs(truth), items, 5 * items, rng),
        flipping_oracle(truth, 0.1, rng),
    )
    result = noisycc.cluster(items, oracle, budget=10 * items, objective="entities", candidates=candidates)
    print(f"{noisycc.pairwise_f1(result.labels, truth):.4f}", result.queries, result.rounds)
