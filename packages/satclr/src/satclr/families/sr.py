"""SR(n) of Selsam and others: random clauses are added until the formula is unsatisfiable.

Negating a literal of the last clause gives a satisfiable twin, since every model of the clauses before it
falsifies that literal. Twins differ in one sign, so counting degrees or widths cannot tell them apart.
"""

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s, grown
from combicore.cnf import CNF, CNFBatch
from combicore.jit import kernel
from combicore.sat.solver import SatSolver
from satclr.families.dpll import MAX_MASKED_VARIABLES, UNSATISFIABLE, find_model, masks_of

_NARROW_PROBABILITY = 0.3
_GEOMETRIC_PROBABILITY = 0.4


def unlabelled(count: int, variables: int, rng: np.random.Generator) -> CNFBatch:
    """One twin each of `count` pairs, picked by a coin that nobody sees."""
    return _with_satisfiable(_unsatisfiable(count, variables, rng), rng.integers(2, size=count) == 1)


def pairs(count: int, variables: int, rng: np.random.Generator) -> list[tuple[CNF, CNF]]:
    """Twins, the unsatisfiable one first."""
    batch = _unsatisfiable(count, variables, rng)
    return list(zip(batch, _with_satisfiable(batch, np.ones(count, np.bool_)), strict=True))


def _unsatisfiable(count: int, variables: int, rng: np.random.Generator) -> CNFBatch:
    if variables > MAX_MASKED_VARIABLES:
        return CNFBatch.from_cnfs(_draw_large_formula(variables, rng) for _ in range(count))
    return CNFBatch(*_draw_formulas(count, variables, rng), np.full(count, variables))


def _draw_large_formula(variables: int, rng: np.random.Generator) -> CNF:
    clauses: list[list[int]] = []
    literals, model = np.empty(variables, np.int32), np.zeros(variables, np.bool_)
    with SatSolver() as solver:
        loaded = 0
        while True:
            clause = literals[: _draw_clause(literals, 0, variables, rng)]
            clauses.append(clause.tolist())
            if not (model[abs(clause) - 1] == (clause > 0)).any():
                solver.add(CNF.from_lists(clauses[loaded:], variables))
                loaded, found = len(clauses), solver.solve().model
                if found is None:
                    return CNF.from_lists(clauses, variables)
                model = found


def _with_satisfiable(batch: CNFBatch, chosen: Bools) -> CNFBatch:
    literals = batch.literals.copy()
    literals[batch.clause_offsets[batch.formula_offsets[1:][chosen]] - 1] *= -1
    return CNFBatch(literals, batch.clause_offsets, batch.formula_offsets, batch.num_vars)


@kernel
def _draw_formulas(count: int, variables: int, rng: np.random.Generator) -> tuple[Int32s, Int64s, Int64s]:
    """The arrays of a `CNFBatch`. The solver runs only when a new clause breaks the last model."""
    literals, offsets = np.empty(0, np.int32), np.zeros(1, np.int64)
    positive, negative = np.empty(0, np.int64), np.empty(0, np.int64)
    formula_offsets = np.zeros(count + 1, np.int64)
    clause = 0
    for formula in range(count):
        model = size = 0
        while model != UNSATISFIABLE:
            if offsets[clause] + variables > len(literals) or clause + 2 > len(offsets):
                literals, offsets = grown(literals, offsets[clause] + variables), grown(offsets, clause + 2)
            if size == len(positive):
                positive, negative = grown(positive, size + 1), grown(negative, size + 1)
            end = _draw_clause(literals, offsets[clause], variables, rng)
            plain, negated = masks_of(literals, offsets[clause], end)
            offsets[clause + 1], positive[size], negative[size] = end, plain, negated
            clause, size = clause + 1, size + 1
            if not (plain & model | negated & ~model):
                model = find_model(positive[:size], negative[:size])
        formula_offsets[formula + 1] = clause
    return literals[: offsets[clause]], offsets[: clause + 1], formula_offsets


@kernel
def _draw_clause(literals: Int32s, start: int, variables: int, rng: np.random.Generator) -> int:
    """Write a clause from `start`, and return its end."""
    base = 1 if rng.random() < _NARROW_PROBABILITY else 2
    position, end = start, start + min(base + rng.geometric(_GEOMETRIC_PROBABILITY), variables)
    while position < end:
        variable, sign = divmod(int(rng.random() * 2 * variables), 2)
        literals[position], is_new = (variable + 1) * (1 - 2 * sign), True
        for earlier in range(start, position):
            is_new &= abs(literals[earlier]) != variable + 1
        position += is_new
    return end
