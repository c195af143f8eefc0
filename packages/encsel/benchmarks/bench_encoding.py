"""One constraint at a time, beside `pysat.pb`."""

import random
from functools import partial

from pysat.formula import IDPool
from pysat.pb import EncType, PBEnc
from pysat.solvers import Solver

import encsel
from benchkit import Row, race, time_call

SHAPES = [(20, 20), (100, 100), (300, 300)]  # terms, largest weight
DECISIONS = [(10, 10), (20, 20), (50, 20), (20, 10**6), (30, 10**6)]
PROBLEMS = 10


def knapsack(terms, largest, seed=0):
    rng = random.Random(seed)
    weights = [rng.randint(1, largest) for _ in range(terms)]
    return list(range(1, terms + 1)), weights, sum(weights) // 2


def our_clauses(literals, weights, bound):
    return encsel.encode_linear(literals, weights, "<=", bound, "mdd").num_clauses


def their_clauses(literals, weights, bound):
    return len(PBEnc.leq(literals, weights, bound, encoding=EncType.bdd).clauses)


def decision(terms, largest, seed):
    """At most half of one set of weights, and at least 70% of another."""
    literals, weights, bound = knapsack(terms, largest, 2 * seed)
    _, values, half = knapsack(terms, largest, 2 * seed + 1)
    return (literals, weights, bound), ([-x for x in literals], values, half * 3 // 5)


def ours(literals, weights, bound, pool):
    return encsel.encode_linear(literals, weights, "<=", bound, vpool=pool).to_lists()


def theirs(literals, weights, bound, pool):
    return PBEnc.leq(literals, weights, bound, vpool=pool).clauses


def verdicts(encode, terms, largest):
    """Both sides hand their clauses to the same PySAT solver."""
    found = []
    for seed in range(PROBLEMS):
        pool = IDPool(start_from=terms + 1)
        with Solver("cadical195") as solver:
            for constraint in decision(terms, largest, seed):
                solver.append_formula(encode(*constraint, pool))
            found.append(solver.solve())
    return found


def rows(setting):
    for shape in DECISIONS[:4]:
        verdicts(ours, *shape)  # compiles outside the time limits
    for terms, largest in SHAPES[:2] if setting.quick else SHAPES:
        case = f"{terms} terms up to {largest}"
        runs = [
            time_call(partial(count, *knapsack(terms, largest)), 3) for count in (our_clauses, their_clauses)
        ]
        mine, other = (run.result / run.seconds / 1e6 for run in runs)
        yield Row(
            f"decision diagram, {case}",
            "M clauses/s",
            mine,
            "pysat.pb",
            other,
            True,
            "",
            *(r.peak_mb for r in runs),
        )
    for terms, largest in DECISIONS[:2] if setting.quick else DECISIONS:
        mine, other = (
            time_call(partial(verdicts, side, terms, largest), 1, False, 15) for side in (ours, theirs)
        )
        case = f"encode and solve {PROBLEMS} pairs of constraints, {terms} terms up to {largest}"
        yield race(case, mine, "pysat.pb, default", other, lambda a, b: a == b, target="2x")
