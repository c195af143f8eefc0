"""`gswc`: the generalised sequential weight counter (Hölldobler, Manthey and Steinke; Bofill and others).

After each group, a row of literals says which values the sum has reached so far. A row holds only the values
that can be reached, and from which the later groups could still pass the bound. It propagates as `mdd` does,
in plainer clauses, but never merges values.
"""

import numpy as np

from combicore.arrays import Int32s, Int64s
from combicore.jit import kernel
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Inequality, reach, to_arrays
from encsel.encodings.sink import FALSE, TRUE, can_afford, emit, fresh


def encode(formula: Formula, inequality: Inequality, limit: int) -> None:
    groups = sorted(inequality.groups, key=lambda group: group.weights[-1])
    formula.run(_encode, limit, *to_arrays(groups), inequality.bound, reach(groups), inequality.guard)


@kernel
def _reached(row: Int64s, first: int, value: int) -> int:
    """The literal for "at least `value`" in a row that starts at the value `first`."""
    if value <= 0:
        return TRUE
    return row[value - first] if value - first < len(row) else FALSE


@kernel
def _encode(
    sink: Int32s, weights: Int64s, literals: Int64s, offsets: Int64s, bound: int, rest: int, guard: int
) -> None:
    """`rest` is the greatest value of the sum."""
    above, first_above, most = weights[:0], 1, 0
    for group in range(len(offsets) - 1):
        start, end = offsets[group], offsets[group + 1]
        most, rest = most + weights[end - 1], rest - weights[end - 1]
        first = max(1, bound + 1 - rest)
        size = max(0, min(most, bound) + 1 - first)
        if not can_afford(sink, size):
            return
        row = np.empty(size, np.int64)
        for position in range(size):
            row[position] = fresh(sink)
        for member in range(start, end):
            absent, weight = -literals[member], weights[member]
            for position in range(size if can_afford(sink, 0) else 0):
                emit(sink, (absent, -_reached(above, first_above, first + position - weight), row[position]))
            emit(sink, (-guard, absent, -_reached(above, first_above, bound + 1 - weight)))
        above, first_above = row, first
