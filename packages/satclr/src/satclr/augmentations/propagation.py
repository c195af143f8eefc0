"""`up`: unit propagation to a fixed point. A conflict leaves an empty clause.

Each clause counts its literals that are not yet false. Watched literals pay only in a search that backtracks.
"""

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s
from combicore.jit import kernel
from satclr.augmentations.occurrences import Occurrences, occurrences_in
from satclr.clause_set import ClauseSet, Removal


def propagate_units(clauses: ClauseSet) -> ClauseSet:
    is_true = np.zeros(2 * len(clauses.names), np.bool_)
    _propagate(clauses.literals, clauses.offsets, occurrences_in(clauses), clauses.widths, is_true)
    units = np.flatnonzero(is_true)
    removal = Removal(units.astype(np.int32), np.arange(len(units) + 1), np.arange(len(units)), units)
    clauses = clauses._replace(removals=(*clauses.removals, removal))
    clauses = clauses.take(np.flatnonzero(clauses.count_by_clause(is_true[clauses.literals]) == 0))
    return clauses.keep_literals(~is_true[clauses.literals ^ 1])


@kernel
def _propagate(
    literals: Int32s, offsets: Int64s, occurrences: Occurrences, left: Int64s, is_true: Bools
) -> None:
    """Fill `is_true`, never with both literals of a variable. `left` starts as the clauses' widths."""
    units = [clause for clause in range(len(left)) if left[clause] == 1]
    while units:
        unit = units.pop()
        for literal in literals[offsets[unit] : offsets[unit + 1]]:
            if is_true[literal] or is_true[literal ^ 1]:
                continue
            is_true[literal] = True
            for index in range(occurrences.starts[literal ^ 1], occurrences.starts[(literal ^ 1) + 1]):
                clause = occurrences.clauses[index]
                left[clause] -= 1
                if left[clause] == 1:
                    units.append(clause)
