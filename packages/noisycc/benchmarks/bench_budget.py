"""A fixed budget of n^2.1 on the paper's instances. Excess is the cost above the proven optimum."""

import random

import numpy as np
from instances import leiden, mean_run, paper_instances, seeds

import noisycc
from benchkit import Row
from noisycc.plots import Curve


def uniform_then_leiden(n, similarities, budget, seed):
    rng, size = np.random.default_rng(seed), len(similarities)
    random.seed(seed)  # igraph draws from Python's generator
    counts = np.bincount(np.resize(rng.permutation(size), budget), minlength=size)
    weights = 2.0 * rng.binomial(counts, similarities) - counts
    return leiden(n, np.column_stack(np.triu_indices(n, 1)), weights)()


def rows(setting):
    for name, instance in paper_instances(setting).items():
        yield from instance_rows(setting, name, int(instance["n"]), instance["fb"])


def instance_rows(setting, name, n, similarities):
    best = noisycc.solve(n, np.column_stack(np.triu_indices(n, 1)), 2 * similarities - 1, exact=True)
    assert best.optimal

    def excess(labels):
        return noisycc.clustering_cost(labels, similarities) - optimum

    optimum, budget = noisycc.clustering_cost(best.labels, similarities), int(n**2.1)
    cost, _, rounds = mean_run(similarities, seeds(setting), budget=budget)
    kc_fb = mean_run(similarities, seeds(setting), budget=n**3, method="kc-fb")[0]
    uniform = np.mean([excess(uniform_then_leiden(n, similarities, budget, seed)) for seed in seeds(setting)])
    note = f"optimum {optimum:.2f}; {rounds} rounds"
    yield Row(name, "excess", cost - optimum, "KC-FB with n³", kc_fb - optimum, target="1x", note=note)
    yield Row(name, "excess", cost - optimum, "uniform, then Leiden", uniform, target="3x")

    budgets, few = [int(n**power) for power in (1.9, 2.1, 2.4, 2.7)], 1 if setting.quick else 3
    curves = {
        method: noisycc.quality_curve(
            n, lambda seed: noisycc.SimulatedOracle(similarities, seed), excess, budgets, few, method=method
        )
        for method in ("auto", "kc-fb", "uniform-fb")
    }
    scores = [
        [excess(uniform_then_leiden(n, similarities, each, seed)) for seed in range(few)] for each in budgets
    ]
    curves["uniform, then Leiden"] = Curve(np.array(budgets, float)[:, None], np.array(scores))
    noisycc.plot_quality(curves, f"cost above the optimum on {name}", setting.output / f"budget-{name}.png")
