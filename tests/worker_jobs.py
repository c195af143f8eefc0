"""Runs a package's job in each kind of worker, and prints the kinds that agree with a plain call."""

import gc
import multiprocessing
import sys
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
import torch

import combicore
import dplastar
import encsel
import noisycc
import satclr

SAMPLES = Path(__file__).parent / "samples"
SEEDS = range(4)
HUNG_SECONDS = 120


def combicore_job(cnf, seed):
    return [
        combicore.solve_cnf(cnf, solver=name, seed=seed).model.tolist()
        for name in ("cadical195", "glucose42")
    ]


class Brightness(torch.nn.Module):
    def forward(self, rows):
        return rows.sigmoid().amax(1)


def dplastar_job(program, seed):
    model = dplastar.Model("t(_)::heads. nn(net, [X])::lit(X).", {"net": Brightness()})
    dplastar.fit(model, dplastar.Batches(["heads"] * 4, targets=[1, 0, 0, seed % 2], shuffle=False), epochs=3)
    lit = model(
        ["heads, lit(tensor(x))"], x=torch.ones(1, 10**6)
    ).tolist()  # large enough for several threads
    answers = program.query(), program.query("total(_)", top_k=seed + 1), program.sample(20, seed=seed)
    return answers, lit


def encsel_job(model, seed):
    clauses = encsel.encode_linear(range(1, 60), range(seed + 1, seed + 60), "<=", 700)
    return encsel.solve(model, seed=seed).values, encsel.solve(model, encoding="mdd").values, clauses


def noisycc_job(similarities, seed):
    runs = [{"budget": 300, "objective": "entities"}, {"budget": 900, "max_rounds": 3}]
    results = [
        noisycc.cluster(30, noisycc.SimulatedOracle(similarities, seed), seed=seed, **run) for run in runs
    ]
    return [(result.clusters, result.votes()) for result in results]


def satclr_job(formulas, seed):
    encoder = satclr.pretrain(satclr.Training(steps=3, batch_size=4, seed=seed)).encoder
    predictor = satclr.fit(formulas, np.arange(len(formulas)) % 2, encoder)
    arrays = satclr.embed(formulas), predictor.probabilities(formulas)
    return satclr.augment(formulas[seed], "ve:0.3,sc", seed), [array.tolist() for array in arrays]


def job_of(package):
    """With an object that threads share and processes get pickled."""
    groups = np.arange(30) % 3
    shared = {
        "combicore": lambda: combicore.CNF.from_lists([[v, -v - 1, v + 2] for v in range(1, 200)]),
        "dplastar": lambda: dplastar.Program(SAMPLES / "builtins.pl"),
        "encsel": lambda: encsel.read_model(SAMPLES / "builtins.fzn"),
        "noisycc": lambda: np.where(groups[:, None] == groups, 0.9, 0.1),
        "satclr": lambda: satclr.generate("sr", 200)[0],
    }
    return partial(globals()[f"{package}_job"], shared[package]())


if __name__ == "__main__":
    job = job_of(sys.argv[1])
    expected = list(map(job, SEEDS))
    sys.setswitchinterval(1e-5)
    # Threads come last, as a fork must not catch one of them holding a lock.
    pools = {kind: partial(multiprocessing.get_context(kind).Pool, 1) for kind in ("fork", "spawn")}
    pools["threads"] = partial(ThreadPool, len(SEEDS))
    for kind, start in pools.items():
        with start() as pool:
            if pool.map_async(job, SEEDS).get(HUNG_SECONDS) == expected and gc.isenabled():
                print(kind)
