import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pysat.formula import CNF as PySatCNF

from combicore import CNF, CNFBatch, InputError

formulas = st.lists(st.lists(st.integers(-6, 6).filter(bool), max_size=4), max_size=8)


@given(formulas)
def test_conversions_keep_the_formula(clauses):
    cnf = CNF.from_lists(clauses, num_vars=7)
    assert (cnf.to_lists(), cnf.num_clauses, cnf.num_vars) == (clauses, len(clauses), 7)
    assert cnf.to_pysat().clauses == clauses
    assert CNF.from_pysat(cnf.to_pysat()) == cnf == pickle.loads(pickle.dumps(cnf))


def test_pysat_formula_converts():
    assert CNF.from_pysat(PySatCNF(from_clauses=[[1, -3], [2]])) == CNF([1, -3, 2], [0, 2, 3], 3)


@given(formulas, st.lists(st.booleans(), min_size=6, max_size=6))
def test_model_checking_agrees_with_the_definition(clauses, values):
    literals = [variable if value else -variable for variable, value in enumerate(values, 1)]
    expected = [any(literal in literals for literal in clause) for clause in clauses]
    cnf = CNF.from_lists(clauses, num_vars=6)
    assert cnf.satisfied_clauses(values).tolist() == cnf.satisfied_clauses(literals).tolist() == expected
    assert cnf.is_satisfied_by(values) == all(expected)


@pytest.mark.parametrize("model", [[1, -1], [1, 0], [True]])
def test_impossible_models_are_refused(model):
    with pytest.raises(InputError):
        CNF.from_lists([[1], [-1, 2]]).is_satisfied_by(model)


@given(st.lists(formulas, max_size=4))
def test_batch_returns_its_formulas(many):
    cnfs = [CNF.from_lists(clauses) for clauses in many]
    assert list(CNFBatch.from_cnfs(cnfs)) == cnfs


@pytest.mark.parametrize("clauses", [[[1, 0]], [[1.5]], [["a"]], [[2**31]], [[2**70]], [1, 2], [[np.nan]]])
def test_bad_clauses_are_refused(clauses):
    with pytest.raises(InputError):
        CNF.from_lists(clauses)


@pytest.mark.parametrize(("offsets", "num_vars"), [([], 2), ([0, 1], 2), ([0, 2, 1, 2], 2), ([0, 2], 1)])
def test_inconsistent_arrays_are_refused(offsets, num_vars):
    with pytest.raises(InputError):
        CNF([1, 2], offsets, num_vars)
