"""Known weights beside igraph's Leiden. Our time includes checking the input and building the graph."""

import random
import time

import numpy as np
from instances import leiden, planted_truth, seeds, true_pairs, with_decoys

import noisycc
from benchkit import Row

ORIGIN = "github.com/egalimberti/polarized_communities"


def generated(edges):
    """Half of the edges lie in planted clusters, and a fifth of all signs are wrong."""
    rng, n = np.random.default_rng(0), edges // 10
    truth = planted_truth(n, 5, 40, rng)
    pairs = with_decoys(rng.permutation(true_pairs(truth))[: edges // 2], n, edges, rng)
    return n, pairs, np.where(np.equal(*truth[pairs.T]) ^ (rng.random(len(pairs)) < 0.2), 1.0, -1.0)


def rows(setting):
    if folder := setting.data("noisycc/signed", ORIGIN):
        for name in ("bitcoin_otc", "wikielections"):
            data = np.load(folder / f"{name}.npz")
            yield compare(name, int(data["n"]), data["pairs"], data["sign"].astype(float), seeds(setting))
    edges = 100_000 if setting.quick else 1_000_000
    yield compare(f"{edges:,} generated edges", *generated(edges), seeds(setting))


def compare(case, n, pairs, weights, seeds):
    run_leiden = leiden(n, pairs, weights)
    noisycc.solve(n, pairs, weights)
    seconds, costs = np.zeros((2, len(seeds))), np.zeros((2, len(seeds)))
    for seed in seeds:
        random.seed(seed)
        for row, run in enumerate(
            (lambda seed=seed: noisycc.solve(n, pairs, weights, seed).labels, run_leiden)
        ):
            start = time.perf_counter()
            labels = run()
            seconds[row, seed] = time.perf_counter() - start
            costs[row, seed] = np.abs(weights) @ (np.equal(*labels[pairs.T]) != (weights > 0))
    ours, theirs = np.median(seconds, axis=1)
    note = "cost {:,.1f} against {:,.1f}".format(*costs.mean(axis=1))
    return Row(case, "s", ours, "igraph's Leiden", theirs, target="2x at no higher cost", note=note)
