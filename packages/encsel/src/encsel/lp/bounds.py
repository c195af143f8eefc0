"""The bounds of the columns at a node: narrowing them, by rows and by reduced costs, and undoing that."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from combicore.arrays import Floats, Int64s
from encsel.lp.program import Matrix
from encsel.lp.simplex import Meter, Simplex, lean_kernel

_CHANGES_PER_COLUMN = 8
_SPARE_CHANGES = 20_000
_PASSES = 3  # bounds can creep a step at a time, so propagation stops after about this many over all rows
_ROUNDING = 1 + 1e-12


class Count(IntEnum):
    CHANGES = 0
    DUE = 1


class Trail(NamedTuple):
    columns: Int64s
    lowers: Floats
    """With `uppers`, the bounds before each change."""
    uppers: Floats
    due: Int64s
    """A stack of the rows to look at again."""
    is_due: Int64s
    counts: Int64s

    @classmethod
    def empty(cls, columns: int, rows: int) -> "Trail":
        size = _CHANGES_PER_COLUMN * columns + _SPARE_CHANGES
        integers = (np.zeros(length, np.int64) for length in (rows, rows, len(Count)))
        return cls(np.zeros(size, np.int64), np.zeros(size), np.zeros(size), *integers)


@lean_kernel
def narrow(matrix: Matrix, simplex: Simplex, trail: Trail, column: int, lower: float, upper: float) -> None:
    """Does nothing if the trail is full."""
    change = trail.counts[Count.CHANGES.value]
    if change == len(trail.columns):
        return
    trail.columns[change] = column
    trail.lowers[change], trail.uppers[change] = simplex.lower[column], simplex.upper[column]
    simplex.lower[column], simplex.upper[column] = lower, upper
    trail.counts[Count.CHANGES.value] += 1
    for row in matrix.column_rows[matrix.column_starts[column] : matrix.column_starts[column + 1]]:
        if not trail.is_due[row]:
            trail.is_due[row], trail.due[trail.counts[Count.DUE.value]] = 1, row
            trail.counts[Count.DUE.value] += 1


@lean_kernel
def undo(simplex: Simplex, trail: Trail, changes: int) -> None:
    """Keep only the first `changes`."""
    for change in range(trail.counts[Count.CHANGES.value] - 1, changes - 1, -1):
        column = trail.columns[change]
        simplex.lower[column], simplex.upper[column] = trail.lowers[change], trail.uppers[change]
    for row in trail.due[: trail.counts[Count.DUE.value]]:
        trail.is_due[row] = 0
    trail.counts[Count.CHANGES.value], trail.counts[Count.DUE.value] = changes, 0


@lean_kernel
def limit_term(matrix: Matrix, simplex: Simplex, trail: Trail, column: int, rate: float, room: float) -> None:
    """Let rate · column rise at most `room` above its least value."""
    lower, upper = simplex.lower[column], simplex.upper[column]
    steps = np.floor(room / abs(rate) * _ROUNDING)
    if steps < upper - lower:
        lower, upper = (lower, lower + steps) if rate > 0 else (upper - steps, upper)
        narrow(matrix, simplex, trail, column, lower, upper)


@lean_kernel
def propagate(matrix: Matrix, simplex: Simplex, trail: Trail) -> bool:
    """Narrow by the rows that are due. Returns False if one cannot hold. The sums are exact."""
    lower, upper, work = simplex.lower, simplex.upper, 0
    is_consistent = True
    while is_consistent and trail.counts[Count.DUE.value] and work < _PASSES * len(matrix.row_values):
        trail.counts[Count.DUE.value] -= 1
        row = trail.due[trail.counts[Count.DUE.value]]
        first, slack = matrix.row_starts[row], matrix.row_starts[row + 1] - 1
        lowest = highest = widest = 0.0
        for entry in range(np.uint64(first), np.uint64(slack)):
            value, column = matrix.row_values[entry], np.uint64(matrix.row_columns[entry])
            one, other = value * lower[column], value * upper[column]
            lowest, highest = lowest + min(one, other), highest + max(one, other)
            widest = max(widest, abs(one - other))
        may_rise, may_fall = matrix.most[row] - lowest, highest - matrix.least[row]
        is_consistent = may_rise >= 0 and may_fall >= 0
        for entry in range(first, slack if is_consistent and widest > min(may_rise, may_fall) else first):
            value, own = matrix.row_values[entry], matrix.row_columns[entry]
            if abs(value) * (upper[own] - lower[own]) > min(may_rise, may_fall):
                rate = value if may_rise < may_fall else -value
                limit_term(matrix, simplex, trail, own, rate, min(may_rise, may_fall))
        trail.is_due[row] = 0
        work += slack - first + 1
    simplex.meters[Meter.WORK.value] += 3 * work
    return is_consistent
