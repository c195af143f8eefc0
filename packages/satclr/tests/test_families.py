import numpy as np
import pytest
from pysat.solvers import Cadical195

import satclr
from combicore import InputError, UnsupportedError
from satclr.families import sr


def is_satisfiable(clauses):
    with Cadical195(bootstrap_with=list(clauses)) as solver:
        return solver.solve()


@pytest.mark.parametrize(("variables", "count"), [(2, 50), (10, 300), (40, 40), (63, 10)])
def test_labels_agree_with_a_solver(variables, count):
    formulas, satisfiable = satclr.generate("sr", count, variables)
    assert [is_satisfiable(cnf) for cnf in formulas] == list(satisfiable)
    assert all(cnf.num_vars == variables >= abs(cnf.literals).max() for cnf in formulas)


def test_twins_differ_in_one_sign_of_the_last_clause():
    formulas = satclr.generate("sr", 100).formulas
    for unsatisfiable, satisfiable in zip(formulas[::2], formulas[1::2], strict=True):
        assert np.array_equal(abs(unsatisfiable.literals), abs(satisfiable.literals))
        (changed,) = np.flatnonzero(unsatisfiable.literals != satisfiable.literals)
        assert changed >= unsatisfiable.offsets[-2]


def test_clauses_follow_the_definition():
    clauses = [clause for cnf in satclr.generate("sr", 400, 40).formulas[::2] for clause in cnf]
    widths = np.array([len(clause) for clause in clauses])
    assert widths.min() == 2
    assert widths.mean() == pytest.approx(1.7 + 1 / 0.4, abs=0.05)
    assert (widths == 2).mean() == pytest.approx(0.3 * 0.4, abs=0.01)
    assert all(len(set(map(abs, clause))) == len(clause) for clause in clauses)
    assert np.sign(np.concatenate(clauses)).mean() == pytest.approx(0, abs=0.01)


def test_unlabelled_formulas_are_of_both_kinds_and_never_twins():
    batch = sr.unlabelled(400, 10, np.random.default_rng(0))
    assert np.mean([is_satisfiable(cnf) for cnf in batch]) == pytest.approx(0.5, abs=0.1)
    assert len({abs(cnf.literals).tobytes() for cnf in batch}) == len(batch)


def test_a_seed_repeats_a_sample():
    first, again, other = (satclr.generate("sr", 3, seed=seed).formulas for seed in (1, 1, 2))
    assert first == again != other


def test_what_cannot_be_generated_is_named():
    with pytest.raises(UnsupportedError, match="'power-law'"):
        satclr.generate("power-law", 2)
    with pytest.raises(InputError, match="variables must be an integer from 2 to 63"):
        satclr.generate("sr", 2, variables=64)
