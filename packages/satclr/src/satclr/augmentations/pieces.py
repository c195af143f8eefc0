"""Connected pieces of formulas, found by a breadth-first search that costs no more than the piece."""

import numpy as np

from combicore.arrays import Bools, Int32s, Int64s, offsets_of
from combicore.jit import kernel
from satclr.augmentations.occurrences import Occurrences, occurrences_in
from satclr.clause_set import ClauseSet


class Cutter:
    def __init__(self, clauses: ClauseSet) -> None:
        self.clauses = clauses.take(np.argsort(clauses.clause_owners, kind="stable"))
        self._firsts = offsets_of(clauses.count_by_formula(clauses.clause_owners))
        self._occurrences = occurrences_in(self.clauses)
        self._taken = np.zeros(len(clauses.clause_owners), np.bool_)
        self._reached = np.zeros(len(clauses.names), np.bool_)

    def piece(self, formula: int, size: int, rng: np.random.Generator) -> Int64s:
        """The clauses nearest to a random one, up to the one that brings them to `size` literals."""
        first, end = self._firsts[formula : formula + 2]
        span = first, first + int(rng.random() * (end - first)), end
        literals, offsets = self.clauses.literals, self.clauses.offsets
        return _grow(literals, offsets, self._occurrences, span, size, self._taken, self._reached)


@kernel
def _grow(
    literals: Int32s,
    offsets: Int64s,
    occurrences: Occurrences,
    span: tuple[int, int, int],
    size: int,
    taken: Bools,
    reached: Bools,
) -> Int64s:
    """`span` is the formula's first clause, the seed, and its end. The flags are false before and after."""
    first, seed, end = span
    piece, count, visited = np.empty(min(end - first, size), np.int64), 0, 0
    while size > 0 and count < len(piece):
        while visited == count:  # a component is used up, so the next starts
            if not taken[seed]:
                piece[count], taken[seed] = seed, True
                count, size = count + 1, size - (offsets[seed + 1] - offsets[seed])
            seed = seed + 1 if seed + 1 < end else first
        for position in range(offsets[piece[visited]], offsets[piece[visited] + 1]):
            variable = literals[position] >> 1
            index, last = occurrences.starts[2 * variable], occurrences.starts[2 * variable + 2]
            while not reached[variable] and index < last and size > 0 and count < len(piece):
                clause, index = occurrences.clauses[index], index + 1
                if not taken[clause]:
                    piece[count], taken[clause] = clause, True
                    count, size = count + 1, size - (offsets[clause + 1] - offsets[clause])
            reached[variable] = True
        visited += 1
    for clause in piece[:count]:
        taken[clause] = False
        for position in range(offsets[clause], offsets[clause + 1]):
            reached[literals[position] >> 1] = False
    return piece[:count]
