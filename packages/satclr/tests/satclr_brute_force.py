"""Small formulas with every oddity, and their models by enumeration."""

from itertools import product

from hypothesis import strategies as st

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


def variables_in(cnf):
    return set(abs(cnf.literals).tolist())
