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
    _remove_clauses(clauses.literals, clauses.offsets, occurrences, np.diff(occurrences.starts), kept)
    return clauses.take(np.flatnonzero(kept))


@kernel
def _remove_clauses(
    literals: Int32s, offsets: Int64s, occurrences: Occurrences, counts: Int64s, kept: Bools
) -> None:
    """`counts` holds, for each literal, the number of kept clauses with it."""
    pure = [literal for literal in range(len(counts)) if not counts[literal ^ 1]]
    while pure:
        literal = pure.pop()
        for clause in occurrences.clauses[occurrences.starts[literal] : occurrences.starts[literal + 1]]:
            if not kept[clause]:
                continue
            kept[clause] = False
            for other in literals[offsets[clause] : offsets[clause + 1]]:
                counts[other] -= 1
                if not counts[other]:
                    pure.append(other ^ 1)
