"""Encoding whole models: clauses a second into the solver, and memory before it."""

import random
import statistics
import time
from functools import partial

from corpus import instances

import combicore
import encsel
from benchkit import Row, time_call
from combicore.deadline import Deadline
from encsel.encodings.configuration import Configuration
from encsel.limits import collector_paused
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible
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
        translator = Translator(problem, Configuration())
        translator.translate(Deadline())
        for block in translator.formula.take():
            solver.add(block)
        solver.load()
        return translator.formula.num_clauses, *(time.perf_counter() - start for start in reversed(starts))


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
    """What `solve` holds just before it loads the solver."""
    model = schedule(20_000, random.Random(0))
    with collector_paused():
        translator = Translator(presolve(model, Deadline()), Configuration())
        translator.translate(Deadline())
        return sum(block.num_clauses for block in translator.formula.peek())


def rows(setting):
    paths = list(instances(setting))
    for path in paths[:: len(paths) // 3]:
        encode_and_load(path)  # loads the kernels
    timings = [time_call(partial(encode_and_load, path), repeats=1, warm_up=False) for path in paths]
    runs = [timing.result for timing in timings if timing.result]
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
