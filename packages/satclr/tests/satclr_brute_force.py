"""Small formulas with every oddity, and their models by enumeration or from a solver."""

from itertools import product

from hypothesis import strategies as st
from pysat.solvers import Cadical195

from combicore import CNF

VARIABLES = 6
literals = st.integers(-VARIABLES, VARIABLES).filter(bool)
_clauses = st.lists(st.lists(literals, max_size=4), max_size=8)
_without_empty = st.lists(st.lists(literals, min_size=1, max_size=3), min_size=4, max_size=24)
formulas = (_clauses | _without_empty).map(lambda clauses: CNF.from_lists(clauses, VARIABLES))


def models(cnf):
    """Each model as the set of its true literals."""
    clauses = cnf.to_lists()
    assignments = map(frozenset, product(*((-variable, variable) for variable in range(1, cnf.num_vars + 1))))
    return {true for true in assignments if not any(map(true.isdisjoint, clauses))}


def solution(cnf):
    clauses = cnf.to_lists()
    if [] in clauses:
        return None
    with Cadical195(bootstrap_with=clauses) as solver:
        return solver.get_model() if solver.solve() else None


def is_satisfiable(cnf):
    return solution(cnf) is not None


def variables_in(cnf):
    return set(abs(cnf.literals).tolist())
