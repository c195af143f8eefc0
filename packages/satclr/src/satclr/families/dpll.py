"""DPLL on bit masks, which labels generated formulas.

They are so small that scanning every clause with two word operations beats keeping watch lists, and that
calling a real solver would cost more than the search.
"""

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s
from combicore.cnf import CNFBatch
from combicore.jit import kernel
from combicore.sat.solver import solve_cnf

MAX_MASKED_VARIABLES = 63
"""Variable `v` is bit `v - 1` of a non-negative 64-bit integer."""
UNSATISFIABLE = -1
_CONFLICT = -1


def are_satisfiable(batch: CNFBatch) -> Bools:
    """Formulas too large for masks go to a real solver."""
    if batch.num_vars.max(initial=0) > MAX_MASKED_VARIABLES:
        return np.array([solve_cnf(cnf).satisfiable for cnf in batch], np.bool_)
    return _are_satisfiable(batch.literals, batch.clause_offsets, batch.formula_offsets)


@kernel
def _are_satisfiable(literals: Int32s, offsets: Int64s, formula_offsets: Int64s) -> Bools:
    positive, negative = np.zeros(len(offsets), np.int64), np.zeros(len(offsets), np.int64)
    for clause in range(len(offsets) - 1):
        positive[clause], negative[clause] = masks_of(literals, offsets[clause], offsets[clause + 1])
    answers = np.empty(len(formula_offsets) - 1, np.bool_)
    for formula in range(len(answers)):
        first, end = formula_offsets[formula], formula_offsets[formula + 1]
        answers[formula] = find_model(positive[first:end], negative[first:end]) != UNSATISFIABLE
    return answers


@kernel
def masks_of(literals: Int32s, start: int, end: int) -> tuple[int, int]:
    """The plain and the negated variables of a clause."""
    plain = negated = 0
    for position in range(start, end):
        plain |= int(literals[position] > 0) << abs(literals[position]) - 1
        negated |= int(literals[position] < 0) << abs(literals[position]) - 1
    return plain, negated


@kernel
def find_model(positive: Int64s, negative: Int64s) -> int:
    """The true variables of a model, or UNSATISFIABLE. Clause `c` has the two masks at index `c`."""
    open_true, open_false = (
        np.zeros(MAX_MASKED_VARIABLES + 1, np.int64),
        np.zeros(MAX_MASKED_VARIABLES + 1, np.int64),
    )
    depth = 1
    while depth:
        depth -= 1
        true, false, branch = _propagate(positive, negative, open_true[depth], open_false[depth])
        if not branch:
            return true
        if branch != _CONFLICT:
            open_true[depth], open_false[depth] = true | branch, false
            open_true[depth + 1], open_false[depth + 1] = true, false | branch
            depth += 2
    return UNSATISFIABLE


@kernel
def _propagate(positive: Int64s, negative: Int64s, true: int, false: int) -> tuple[int, int, int]:
    """Add all implied literals. The third result is a variable to branch on, 0 for a model, or _CONFLICT."""
    changed = True
    while changed:
        changed, in_wide, in_binary, in_two_binaries = False, 0, 0, 0
        for clause in range(len(positive)):
            if positive[clause] & true | negative[clause] & false:
                continue
            free = (positive[clause] | negative[clause]) & ~(true | false)
            if not free:
                return true, false, _CONFLICT
            rest = free & (free - 1)
            if not rest:
                true, false, changed = true | free & positive[clause], false | free & negative[clause], True
            elif rest & (rest - 1):
                in_wide |= free
            else:
                in_two_binaries |= in_binary & free
                in_binary |= free
    best = in_two_binaries or in_binary or in_wide
    return true, false, best & -best
