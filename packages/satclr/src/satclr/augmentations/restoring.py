"""Mapping a solution back through steps that keep satisfiability (Järvisalo and Biere's witness stack).

Removed clauses are revisited from last to first, and a violated one is mended by making its witness true.
Steps that only add clauses, or remove implied ones, need no note.
"""

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Bools
from combicore.cnf import CNF
from combicore.errors import InputError
from combicore.jit import kernel
from satclr.clause_set import ClauseSet, Removal


class Rewritten:
    """`cnf` is satisfiable exactly if `original` is."""

    def __init__(self, original: CNF, clauses: ClauseSet) -> None:
        self.original = original
        self.cnf = clauses.to_batch()[0]
        self._names, self._removals = clauses.names, clauses.removals

    def restore(self, model: ArrayLike) -> Bools:
        """A solution of `original` from one of `cnf`, given as Booleans or as a list of true literals."""
        if not self.cnf.is_satisfied_by(model):
            raise InputError("this assignment does not satisfy the rewritten formula")
        given = np.asarray(model)
        values = given[self._names - 1] if given.dtype == np.bool_ else np.isin(self._names, given)
        for removal in reversed(self._removals):
            _mend(removal, values)
        solution = np.zeros(self.cnf.num_vars, np.bool_)
        solution[self._names[values] - 1] = True
        return solution[: self.original.num_vars]


@kernel
def _mend(removal: Removal, values: Bools) -> None:
    for index in range(len(removal.clauses) - 1, -1, -1):
        clause, witness, satisfied = removal.clauses[index], removal.witnesses[index], False
        for position in range(removal.offsets[clause], removal.offsets[clause + 1]):
            literal = removal.literals[position]
            satisfied |= values[literal >> 1] != literal & 1
        if not satisfied:
            values[witness >> 1] = not witness & 1
