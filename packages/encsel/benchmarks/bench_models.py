"""Encoding whole models: clauses a second into the solver, and memory before it."""

import random
import statistics
import threading
import time
from functools import partial

from corpus import instances, load_kernels

import combicore
import encsel
from benchkit import Row, time_call
from combicore.deadline import Deadline
from combicore.garbage import collector_paused
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible
from encsel.selection.policy import Policy
from encsel.translate.translator import Translator

STAGES = ("encoding and loading", "presolve too", "reading too")
LARGE_CLAUSES = 10**7


def encode_and_load(path):
    """The number of clauses, and the seconds that each of STAGES takes."""
    with collector_paused(), combicore.SatSolver() as solver:
        starts = [time.perf_counter()]
        model = encsel.read_model(path)
        starts.append(time.perf_counter())
        try:
            problem = presolve(model, Deadline())
        except Infeasible:
            return None
        starts.append(time.perf_counter())
        translator = Translator(problem)
        translator.translate(Policy().choose, Deadline())
        for block in translator.formula.take():
            solver.add(block)
        solver.load()
        return translator.formula.num_clauses, *(time.perf_counter() - start for start in reversed(starts))


def encode_and_load_all(paths):
    runs = []
    for path in paths:
        runs.append(encode_and_load(path))
        for thread in threading.enumerate()[1:]:
            thread.join()  # a solver is freed in the background
    return list(filter(None, runs))


def schedule(tasks, rng):
    """Pairs of tasks that must not overlap, which take a clause for each point in time."""
    model = combicore.Model()
    starts, lengths = [model.int_var(0, 29) for _ in range(tasks)], rng.choices(range(1, 4), k=tasks)
    for _ in range(LARGE_CLAUSES // 61):
        a, b = rng.sample(range(tasks), 2)
        orders = (
            model.reify(starts[a] + lengths[a] <= starts[b]),
            model.reify(starts[b] + lengths[b] <= starts[a]),
        )
        model.add(sum(orders) >= 1)
    return model


def build_and_encode():
    return encsel.encode(schedule(20_000, random.Random(0))).cnf.num_clauses


def rows(setting):
    load_kernels()
    runs = time_call(partial(encode_and_load_all, instances(setting)), repeats=1, warm_up=False).result
    for column, stage in enumerate(STAGES, 1):
        rate = sum(run[0] for run in runs) / sum(run[column] for run in runs) / 1e6
        note = f"median model: {statistics.median(run[0] / run[column] for run in runs) / 1e6:.2f}"
        target = "3" if column == 1 else ""
        yield Row(
            f"{len(runs)} models, {stage}",
            "M clauses/s",
            rate,
            higher_is_better=True,
            target=target,
            note=note,
        )
    if not setting.quick:
        timing = time_call(build_and_encode, repeats=1, warm_up=False)
        yield Row(
            f"a model of {timing.result:,} clauses, built and encoded", "MB", timing.peak_mb, target="1,000"
        )
