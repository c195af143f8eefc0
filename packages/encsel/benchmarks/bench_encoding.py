"""One constraint at a time, beside `pysat.pb`."""

import random
from functools import partial

from pysat.formula import IDPool
from pysat.pb import EncType, PBEnc
from pysat.solvers import Solver

import combicore
import encsel
from benchkit import Row, race, time_call

SHAPES = [(20, 20), (100, 100), (300, 300)]  # terms, largest weight


def knapsack(terms, largest, seed=0):
    rng = random.Random(seed)
    weights = [rng.randint(1, largest) for _ in range(terms)]
    return list(range(1, terms + 1)), weights, sum(weights) // 2


def our_clauses(literals, weights, bound):
    return encsel.encode_linear(literals, weights, "<=", bound, "mdd").num_clauses


def their_clauses(literals, weights, bound):
    return len(PBEnc.leq(literals, weights, bound, encoding=EncType.bdd).clauses)


def decision(terms, largest):
    """At most half of one set of weights, and at least 70% of another."""
    literals, weights, bound = knapsack(terms, largest)
    _, values, half = knapsack(terms, largest, seed=1)
    return (literals, weights, bound), ([-x for x in literals], values, half * 3 // 5)


def our_verdict(constraints):
    pool = IDPool(start_from=len(constraints[0][0]) + 1)
    with combicore.SatSolver() as solver:
        for literals, weights, bound in constraints:
            solver.add(encsel.encode_linear(literals, weights, "<=", bound, vpool=pool))
        return solver.solve().satisfiable


def their_verdict(constraints):
    pool = IDPool(start_from=len(constraints[0][0]) + 1)
    with Solver("cadical195") as solver:
        for constraint in constraints:
            solver.append_formula(PBEnc.leq(*constraint, vpool=pool).clauses)
        return solver.solve()


def rows(setting):
    our_verdict(decision(*SHAPES[0]))  # compiles outside the time limits
    for terms, largest in SHAPES[:2] if setting.quick else SHAPES:
        case = f"{terms} terms up to {largest}"
        runs = [
            time_call(partial(count, *knapsack(terms, largest)), 3) for count in (our_clauses, their_clauses)
        ]
        ours, theirs = (run.result / run.seconds / 1e6 for run in runs)
        yield Row(
            f"decision diagram, {case}",
            "M clauses/s",
            ours,
            "pysat.pb",
            theirs,
            True,
            "",
            *(r.peak_mb for r in runs),
        )
    for terms, largest in SHAPES[:2]:
        ours, theirs = (
            time_call(partial(verdict, decision(terms, largest)), 3, timeout=15)
            for verdict in (our_verdict, their_verdict)
        )
        case = f"encode and solve two constraints, {terms} terms up to {largest}"
        yield race(case, ours, "pysat.pb, default", theirs, lambda a, b: a == b)
