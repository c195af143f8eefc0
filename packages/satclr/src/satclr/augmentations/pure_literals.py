"""`pl`: remove the clauses of every literal whose negation does not occur, until there is none.

Removing a clause can make further literals pure. Counts and a stack find them without another pass.
"""

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s
from combicore.jit import kernel
from satclr.augmentations.occurrences import Occurrences, occurrences_in
from satclr.clause_set import ClauseSet


def remove_pure_literals(clauses: ClauseSet) -> ClauseSet:
    occurrences, kept = occurrences_in(clauses), np.ones(len(clauses.clause_owners), np.bool_)
    removed = _remove_clauses(
        clauses.literals, clauses.offsets, occurrences, np.diff(occurrences.starts), kept
    )
    return clauses.noting(*removed).take(np.flatnonzero(kept))


@kernel
def _remove_clauses(
    literals: Int32s, offsets: Int64s, occurrences: Occurrences, counts: Int64s, kept: Bools
) -> tuple[Int64s, Int64s]:
    """Returns the removed clauses and their pure literals. `counts` holds each literal's kept clauses."""
    removed, witnesses, count = np.empty(len(kept), np.int64), np.empty(len(kept), np.int64), 0
    pure = [literal for literal in range(len(counts)) if not counts[literal ^ 1]]
    while pure:
        literal = pure.pop()
        for clause in occurrences.clauses[occurrences.starts[literal] : occurrences.starts[literal + 1]]:
            if not kept[clause]:
                continue
            kept[clause], removed[count], witnesses[count] = False, clause, literal
            count += 1
            for other in literals[offsets[clause] : offsets[clause + 1]]:
                counts[other] -= 1
                if not counts[other]:
                    pure.append(other ^ 1)
    return removed[:count], witnesses[:count]
