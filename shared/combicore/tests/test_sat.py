import os
import random
import signal
import threading
from itertools import combinations, product

import pytest

from combicore import CNF, InputError, LimitError, SatSolver, UnsupportedError, solve_cnf
from combicore.deadline import Deadline
from combicore.sat import native
from combicore.sat.solver import SOLVERS


@pytest.fixture(params=["native", "child", "kissat404"])
def solver(request, monkeypatch):
    if request.param == "child":
        monkeypatch.setattr(native, "is_available", lambda: False)
    with SatSolver("kissat404" if request.param == "kissat404" else "cadical195") as solver:
        yield solver


def guarded_pigeonhole(holes):
    """Out of reach for a solver if variable 1 is true, and trivial otherwise."""
    places = [[2 + pigeon * holes + hole for hole in range(holes)] for pigeon in range(holes + 1)]
    clashes = [[-a, -b] for hole in zip(*places, strict=True) for a, b in combinations(hole, 2)]
    return [[-1, *row] for row in places] + clashes


def test_incremental_answers_match_brute_force(solver):
    rng, clauses = random.Random(0), []
    cases = list(product(*((-v, v) for v in range(1, 9))))

    def literals(count):
        return [rng.choice([-v, v]) for v in rng.sample(range(1, 9), count)]

    def is_satisfiable(units):
        formula = CNF.from_lists(clauses + [[unit] for unit in units])
        return any(map(formula.is_satisfied_by, cases))

    for _ in range(8):
        added, assumptions = [literals(3) for _ in range(6)], literals(3)
        clauses += added
        solver.add(CNF.from_lists(added, num_vars=8))
        result = solver.solve(assumptions)
        assert result.satisfiable == is_satisfiable(assumptions)
        if result.satisfiable:
            assert CNF.from_lists(clauses + [[a] for a in assumptions], 8).is_satisfied_by(result.model)
        else:
            assert set(result.core) <= set(assumptions)
            assert not is_satisfiable(result.core)


def test_solver_goes_on_after_a_time_limit(solver):
    solver.add(guarded_pigeonhole(24))
    assert solver.solve([1], time_limit=0.3).satisfiable is None
    assert solver.solve([-1]).satisfiable


def test_solver_goes_on_after_ctrl_c(solver):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    solver.add(guarded_pigeonhole(24))
    assert solver.solve([-1]).satisfiable
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        solver.solve([1], time_limit=60)
    assert solver.solve([-1]).satisfiable


def test_conflict_limit(solver):
    solver.add(guarded_pigeonhole(24))
    assert solver.solve([1], conflict_limit=10).satisfiable is None


@pytest.mark.parametrize("name", SOLVERS)
def test_every_solver_on_edge_cases(name):
    assert solve_cnf(CNF.from_lists([[1, 2], [-1]], num_vars=3), solver=name).model[:2].tolist() == [
        False,
        True,
    ]
    assert solve_cnf(CNF.from_lists([[1], []]), solver=name).satisfiable is False
    assert len(solve_cnf(CNF.from_lists([], num_vars=2), solver=name).model) == 2


def test_preferred_literals_are_tried_first():
    with SatSolver() as solver:
        solver.add([[1, 2, 3]])
        solver.prefer([-1, 2, -3])
        assert solver.solve([4]).model.tolist() == [False, True, False, True]


def test_misuse_is_an_error_not_a_crash():
    with pytest.raises(UnsupportedError, match="no solver named"):
        SatSolver("oracle")
    with SatSolver() as solver:
        with pytest.raises(InputError, match="non-zero"):
            solver.solve([0])
        with pytest.raises(LimitError, match="above the limit"):
            solver.add([[2**31 - 1]])
    with pytest.raises(InputError, match="closed"):
        solver.solve()


def test_a_deadline_serves_as_the_time_limit_and_work_is_counted():
    pigeons = [[4 * pigeon + hole for hole in range(1, 5)] for pigeon in range(5)]
    apart = [[-a, -b] for hole in zip(*pigeons, strict=True) for a in hole for b in hole if a < b]
    with SatSolver() as solver:
        solver.add(pigeons + apart)
        assert solver.solve(time_limit=Deadline(0)).satisfiable is None
        result = solver.solve(time_limit=Deadline())
    assert result.satisfiable is False
    assert 0 < result.conflicts < result.propagations
