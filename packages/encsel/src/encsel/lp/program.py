"""Rows over integers that start at 0, and as the arrays that the kernels read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import gcd
from operator import mul
from typing import NamedTuple

import numpy as np

from combicore.arrays import Floats, Int64s, offsets_of

MAX_ROWS = 2500
"""The basis inverse is dense."""
MAX_MAGNITUDE = 2**50
"""Sums of integers below this are exact in floating point."""


class Row(NamedTuple):
    """Σ coefficient · column is at most `bound`, or equal to it."""

    coefficients: list[int]
    columns: list[int]
    bound: int
    is_equation: bool = False
    is_goal: bool = False
    """It stands in for the objective, so it propagates but must not hold the relaxation's cost in place."""


class Matrix(NamedTuple):
    """Rows Σ value · column − slack = 0, each scaled by a power of two. Slacks are the last columns."""

    row_starts: Int64s
    row_columns: Int64s
    row_values: Floats
    column_starts: Int64s
    column_rows: Int64s
    column_values: Floats
    least: Floats
    """With `most`, the limits of each row's sum."""
    most: Floats
    magnitudes: Floats
    """For each row, a bound on the sum of the absolute values of its terms."""
    costs: Floats


@dataclass
class Program:
    """Minimise offset + unit · (base + Σ cost · column), where column c runs from 0 to `widths[c]`."""

    widths: list[int]
    rows: list[Row]
    costs: list[int]
    decode: Callable[[list[int]], list[int]]
    """From values of the columns to a solution of the model."""
    offset: int = 0
    unit: int = 1
    base: int = 0

    @property
    def entries(self) -> int:
        return sum(len(row.columns) for row in self.rows)

    def is_exact(self, row: Row) -> bool:
        terms = zip(row.coefficients, row.columns, strict=True)
        return abs(row.bound) + sum(abs(c) * (self.widths[column] + 1) for c, column in terms) < MAX_MAGNITUDE

    def restricted(self, lower: list[int], upper: list[int]) -> "Program":
        """The program within narrower bounds, less the columns and rows that they settle."""
        free = [column for column, low in enumerate(lower) if low < upper[column]]
        new_column, widths = (
            {old: new for new, old in enumerate(free)},
            [upper[old] - lower[old] for old in free],
        )
        rows = []
        for row in self.rows:
            terms = [(c, new_column[old]) for c, old in zip(*row[:2], strict=True) if old in new_column]
            bound = row.bound - sum(map(mul, row.coefficients, map(lower.__getitem__, row.columns)))
            may_pass = sum(c * widths[column] for c, column in terms if c > 0) > bound
            if may_pass or (row.is_equation and (terms or bound)):
                rest = Row([c for c, _ in terms], [column for _, column in terms], bound, *row[3:])
                rows.append(tightened(rest, widths))

        def decode(point: list[int]) -> list[int]:
            return self.decode(
                [low + (point[new_column[c]] if c in new_column else 0) for c, low in enumerate(lower)]
            )

        base = self.base + sum(map(mul, self.costs, lower))
        return replace(
            self, widths=widths, rows=rows, costs=[self.costs[c] for c in free], decode=decode, base=base
        )

    def matrix(self) -> tuple[Matrix, Floats, Floats]:
        """The arrays, with the lower and the upper bound of each column and slack."""
        count, lengths = len(self.widths), [len(row.columns) + 1 for row in self.rows]
        starts, rows = offsets_of(lengths), np.repeat(np.arange(len(lengths)), lengths)
        columns = np.fromiter(
            chain(*([*row.columns, count + r] for r, row in enumerate(self.rows))), np.int64
        )
        values = np.fromiter(chain(*([*row.coefficients, 0] for row in self.rows)), np.float64)
        scales = np.ldexp(1.0, 1 - np.frexp(np.maximum.reduceat(np.abs(values), starts[:-1]))[1])
        values *= scales[rows]
        upper = np.array([*self.widths, *[0] * len(lengths)], np.float64)
        lowest = np.add.reduceat(np.minimum(values, 0) * upper[columns], starts[:-1])
        highest = np.add.reduceat(np.maximum(values, 0) * upper[columns], starts[:-1])
        most = np.array([row.bound for row in self.rows], np.float64) * scales
        least = np.where([row.is_equation for row in self.rows], most, np.minimum(lowest, most))
        values[starts[1:] - 1] = -1
        order = np.argsort(columns, kind="stable")
        by_column = offsets_of(np.bincount(columns, minlength=len(upper))), rows[order], values[order]
        magnitudes = 2 * (highest - lowest) + np.abs(most)
        costs = np.array([*self.costs, *[0] * len(lengths)], np.float64)
        matrix = Matrix(starts, columns, values, *by_column, least, most, magnitudes, costs)
        is_goal = np.array([row.is_goal for row in self.rows])
        lower = np.append(np.zeros(count), np.where(is_goal, lowest, least))
        return matrix, lower, np.append(upper[:count], np.where(is_goal, highest, most))


def tightened(row: Row, widths: Sequence[int]) -> Row:
    """Shrink each coefficient of which one step alone satisfies the inequality. Integer solutions stay."""
    coefficients, columns, bound, is_equation, is_goal = row
    spans = [widths[column] for column in columns]
    excess = sum(c * span for c, span in zip(coefficients, spans, strict=True) if c > 0) - bound
    if is_equation or is_goal or excess <= 0:
        return row
    coefficients = [max(-excess, min(excess, c)) for c in coefficients]
    bound = sum(c * span for c, span in zip(coefficients, spans, strict=True) if c > 0) - excess
    divisor = gcd(*coefficients) or 1
    return Row([c // divisor for c in coefficients], columns, bound // divisor)
