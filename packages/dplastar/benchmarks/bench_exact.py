"""Exact inference from program text to probabilities, against ProbLog with the faster of its back ends."""

import hashlib
import math
from functools import partial

from exact_programs import bayesian_network, database, grid, hmm, smokers

import dplastar
from benchkit import race, time_call

BACK_ENDS = ("sdd", "ddnnf")
QUICK_CASES = {
    "grid 5x5": partial(grid, 5),
    "smokers, 8 people": partial(smokers, 8),
    "HMM, 3 states, 30 steps": partial(hmm, 30),
    "Bayesian network, 40 nodes": partial(bayesian_network, 40),
    "database, 10,000 facts": partial(database, 10_000),
}
FURTHER_CASES = {
    "grid 6x6": partial(grid, 6),
    "grid 8x8": partial(grid, 8),
    "smokers, 12 people": partial(smokers, 12),
    "HMM, 3 states, 200 steps": partial(hmm, 200),
    "Bayesian network, 100 nodes": partial(bayesian_network, 100),
    "database, 100,000 facts": partial(database, 100_000),
}
TARGETS = {"grid 8x8": "10x; 10 s", "smokers, 12 people": "10x; 10 s"}


def ours(text):
    return {answer.query: answer.probability for answer in dplastar.Program(text).query(exact=True)}


def problog(text, back_end):
    from problog import get_evaluatable
    from problog.program import PrologString

    answers = get_evaluatable(back_end).create_from(PrologString(text)).evaluate()
    return {str(query): probability for query, probability in answers.items()}


def agree(mine, theirs):
    return mine.keys() == theirs.keys() and all(math.isclose(mine[q], theirs[q], abs_tol=1e-7) for q in mine)


def best_peer(setting, text):
    """The second back end is stopped as soon as it has lost."""
    digest, limit, best = hashlib.sha256(text.encode()).hexdigest(), 8 if setting.quick else 20, None
    for back_end in BACK_ENDS:
        run = partial(time_call, partial(problog, text, back_end), repeats=1, warm_up=False, timeout=limit)
        timing = setting.remembered("problog", f"{digest} {back_end} {limit}", run)
        if best is None or timing.seconds < best[1].seconds:
            best, limit = (f"ProbLog ({back_end})", timing), min(limit, math.ceil(timing.seconds))
    return best


def rows(setting):
    for warm_up in (grid(10), smokers(10)):
        ours(warm_up)
    for back_end in BACK_ENDS:
        problog(grid(2), back_end)
    for name, generate in (QUICK_CASES if setting.quick else QUICK_CASES | FURTHER_CASES).items():
        text = generate()
        timing = time_call(partial(ours, text), repeats=3, warm_up=False)
        yield race(name, timing, *best_peer(setting, text), agree, TARGETS.get(name, "10x"))
