"""For each literal, the clauses that hold it."""

from typing import NamedTuple

import numpy as np

from combicore.arrays import Int32s, Int64s, offsets_of
from combicore.jit import kernel
from satclr.clause_set import ClauseSet


class Occurrences(NamedTuple):
    """Literal `l` is in `clauses[starts[l]:starts[l + 1]]`."""

    starts: Int64s
    clauses: Int64s


def occurrences_in(clauses: ClauseSet) -> Occurrences:
    starts = offsets_of(clauses.occurrence_counts())
    return Occurrences(starts, _file_clauses(clauses.literals, clauses.offsets, starts.copy()))


@kernel
def _file_clauses(literals: Int32s, offsets: Int64s, ends: Int64s) -> Int64s:
    filed = np.empty(len(literals), np.int64)
    for clause in range(len(offsets) - 1):
        for position in range(offsets[clause], offsets[clause + 1]):
            filed[ends[literals[position]]] = clause
            ends[literals[position]] += 1
    return filed
