"""Mixed-integer rounding cuts from single rows (Marchand and Wolsey), derived in exact integers.

They cover what knapsack covers do, and close much of the gap that fixed charges and big coefficients leave.
"""

from collections.abc import Iterator

import numpy as np

from combicore.arrays import Floats, Int64s
from encsel.lp.program import Program, Row, tightened

_FRACTIONAL = 1e-4
_MIN_DEPTH = 1e-3
_MAX_DIVISORS = 8
_MAX_CUTS = 100


def separate(program: Program, point: Floats) -> list[Row]:
    """The deepest cuts that `point` violates."""
    widths, cuts = np.array(program.widths), []
    is_fractional = (np.abs(point - np.rint(point)) > _FRACTIONAL).tolist()
    for row in program.rows:
        if max(map(abs, row.coefficients), default=0) > 1 and any(
            map(is_fractional.__getitem__, row.columns)
        ):
            columns = np.array(row.columns)
            for sign in (1, -1) if row.is_equation else (1,):
                found = _roundings(
                    sign * np.array(row.coefficients), sign * row.bound, point[columns], widths[columns]
                )
                depth, coefficients, bound = max(found, key=lambda cut: cut[0], default=(0, columns, 0))
                if depth > _MIN_DEPTH:
                    used = coefficients != 0
                    cut = Row(coefficients[used].tolist(), columns[used].tolist(), bound)
                    cuts.append((depth, tightened(cut, program.widths)))
    return [cut for _, cut in sorted(cuts, reverse=True)[:_MAX_CUTS]]


def _roundings(
    coefficients: Int64s, bound: int, point: Floats, widths: Int64s
) -> Iterator[tuple[float, Int64s, int]]:
    """Cuts with their depths. Columns in their upper half count down from their upper bound."""
    inside = np.flatnonzero((point > _FRACTIONAL) & (point < widths - _FRACTIONAL))[:_MAX_DIVISORS]
    sizes = np.abs(coefficients)
    divisors = np.unique([*sizes[inside], *(sizes[inside] // 2), sizes.max(), sizes.max() + 1])
    divisors = divisors[divisors > 1, np.newaxis]
    is_rising = coefficients > 0
    for is_flipped in (
        2 * point > widths,
        np.where(is_rising, point > _FRACTIONAL, point > widths - _FRACTIONAL),
    ):
        signs = np.where(is_flipped, -1, 1)
        quotients, remainders = np.divmod(signs * coefficients, divisors)
        floors, rests = np.divmod(bound - coefficients @ (widths * is_flipped), divisors)
        cuts = signs * (quotients * (divisors - rests) + np.maximum(0, remainders - rests))
        bounds = (floors * (divisors - rests))[:, 0] + cuts @ (widths * is_flipped)
        depths = (cuts @ point - bounds) / np.maximum(1, np.linalg.norm(cuts, axis=1))
        if len(depths):
            best = depths.argmax()
            yield float(depths[best]), cuts[best], int(bounds[best])
