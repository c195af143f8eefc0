"""The dual simplex method, with steepest-edge pricing, bound flipping and a dense basis inverse.

Every column has two bounds, so any basis becomes dual feasible once each non-basic column sits on the bound
that its reduced cost asks for. A search can therefore change bounds at will and carry on from where it was.

Nothing here is trusted. `safe_bound` turns any multipliers into a bound that holds in exact arithmetic
(Neumaier and Shcherbina), so rounding errors cost time but never an answer.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from combicore.arrays import Floats, Int64s
from combicore.jit import kernel
from encsel.lp.program import Matrix

# These kernels allocate nothing, and counting references to their many arrays would take a third of the time.
lean_kernel = kernel(_nrt=False, error_model="numpy")

PRIMAL_TOLERANCE = 1e-7
_DUAL_TOLERANCE = 1e-10
_MIN_PIVOT = 1e-7
_NOISE = 1e-12
_MAX_DRIFT = 1e-7
_PERTURBATION = 5e-7
_PIVOTS_PER_REFRESH = 200
_MAX_FLIP_ROUNDS = 200
_EPSILON = 2.0**-52
_CELLS_PER_WORK = 4  # dense loops run on vector instructions


class Outcome(IntEnum):
    OPTIMAL = 0
    INFEASIBLE = 1
    CUT_OFF = 2
    UNFINISHED = 3


class Meter(IntEnum):
    WORK = 0
    """About one for each number that is read."""
    PIVOTS = 1
    """Since values were last computed afresh."""


class Basis(NamedTuple):
    """Views of `cells`, so that one copy saves them all."""

    cells: Floats
    inverse: Floats
    norms: Floats
    """The squared length of each row of `inverse`."""
    point: Floats
    reduced_costs: Floats
    links: Int64s
    """The views `basic` and `is_basic`."""
    basic: Int64s
    is_basic: Int64s


class Simplex(NamedTuple):
    lower: Floats
    upper: Floats
    costs: Floats
    """Scaled, and perturbed against cycling."""
    scale: float
    pivot_row: Floats
    multipliers: Floats
    """After INFEASIBLE, those that show it. Otherwise scratch, like the three below."""
    shifts: Floats
    candidates: Int64s
    shifted_rows: Int64s
    meters: Int64s


def _perturbed(costs: Floats, seed: int) -> Floats:
    noise = np.random.default_rng(seed).uniform(0.5, 1, len(costs)) * (_PERTURBATION if costs.any() else 1)
    return costs + noise * (1 + np.abs(costs))


def break_ties_anew(matrix: Matrix, simplex: Simplex, seed: int) -> None:
    """Among equally good points, the next `solve` heads for another."""
    columns = len(matrix.costs) - len(matrix.most)
    simplex.costs[:columns] = _perturbed(matrix.costs[:columns] / simplex.scale, seed)
    simplex.meters[Meter.PIVOTS] = _PIVOTS_PER_REFRESH + 1


def start(matrix: Matrix, lower: Floats, upper: Floats, seed: int) -> tuple[Simplex, Basis]:
    rows, size = len(matrix.most), len(lower)
    costs = matrix.costs[: size - rows]
    scale = float(np.abs(costs[costs != 0]).mean()) if costs.any() else _PERTURBATION
    perturbed = np.append(_perturbed(costs / scale, seed), np.zeros(rows))
    scratch = (
        np.zeros(size),
        np.zeros(rows),
        np.zeros(rows),
        np.zeros(size, np.int64),
        np.zeros(rows, np.int64),
    )
    simplex = Simplex(lower, upper, perturbed, scale, *scratch, np.zeros(len(Meter), np.int64))
    cells, links = np.zeros(rows * rows + rows + 2 * size), np.zeros(rows + size, np.int64)
    inverse, norms, point, reduced_costs = np.split(cells, np.cumsum([rows * rows, rows, size]))
    basis = Basis(
        cells, inverse.reshape(rows, rows), norms, point, reduced_costs, links, links[:rows], links[rows:]
    )
    reset(simplex, basis)
    return simplex, basis


@lean_kernel
def reset(simplex: Simplex, basis: Basis) -> None:
    """Go back to the basis of all slacks, at the origin."""
    rows, size = len(basis.basic), len(basis.point)
    for cell in range(len(basis.cells)):
        basis.cells[cell] = 0
    for column in range(size):
        basis.is_basic[column], basis.reduced_costs[column] = column >= size - rows, simplex.costs[column]
    for row in range(rows):
        basis.basic[row], basis.inverse[row, row], basis.norms[row] = size - rows + row, -1, 1


@lean_kernel
def _combine_rows(matrix: Matrix, simplex: Simplex, multipliers: Floats) -> None:
    """Put that combination of the rows into `pivot_row`."""
    total, work = simplex.pivot_row, len(simplex.pivot_row)
    for column in range(len(total)):
        total[column] = 0
    for row in range(len(multipliers)):
        multiplier = multipliers[row]
        if abs(multiplier) > _NOISE:
            for entry in range(np.uint64(matrix.row_starts[row]), np.uint64(matrix.row_starts[row + 1])):
                total[np.uint64(matrix.row_columns[entry])] += multiplier * matrix.row_values[entry]
            work += matrix.row_starts[row + 1] - matrix.row_starts[row]
    simplex.meters[Meter.WORK.value] += work


@lean_kernel
def safe_bound(matrix: Matrix, simplex: Simplex, cost_weight: float) -> float:
    """A bound from `multipliers` on `cost_weight` times the cost. Leaves reduced costs in `pivot_row`."""
    _combine_rows(matrix, simplex, simplex.multipliers)
    bound = magnitude = 0.0
    for row in range(len(matrix.most)):
        magnitude += abs(simplex.multipliers[row]) * matrix.magnitudes[row]
    for column in range(len(matrix.costs)):
        cost = cost_weight * matrix.costs[column]
        reduced = simplex.pivot_row[column] = cost - simplex.pivot_row[column]
        bound += reduced * (simplex.lower[column] if reduced > 0 else simplex.upper[column])
        magnitude += abs(cost * simplex.upper[column])
    return bound - magnitude * 4 * (len(matrix.costs) + 1) * _EPSILON


@lean_kernel
def _move(matrix: Matrix, simplex: Simplex, basis: Basis, column: int, value: float) -> None:
    """Set a non-basic column. The basic ones follow in `_follow_moves`."""
    change, basis.point[column] = value - basis.point[column], value
    for entry in range(matrix.column_starts[column], matrix.column_starts[column + 1]):
        simplex.shifts[matrix.column_rows[entry]] += change * matrix.column_values[entry]


@lean_kernel
def _follow_moves(simplex: Simplex, basis: Basis) -> None:
    shifts, count = simplex.shifts, 0
    for row in range(len(shifts)):
        if shifts[row] != 0:
            simplex.shifted_rows[count] = row
            count += 1
    for row in range(len(shifts)):
        change = 0.0
        for position in range(count):
            change += (
                basis.inverse[row, simplex.shifted_rows[position]] * shifts[simplex.shifted_rows[position]]
            )
        basis.point[basis.basic[row]] -= change
    for position in range(count):
        shifts[simplex.shifted_rows[position]] = 0
    simplex.meters[Meter.WORK.value] += len(shifts) * (count + 4)


@lean_kernel
def _place_on_bounds(matrix: Matrix, simplex: Simplex, basis: Basis) -> None:
    for column in range(len(basis.point)):
        if not basis.is_basic[column]:
            reduced, upper = basis.reduced_costs[column], simplex.upper[column]
            is_high = reduced < 0 if abs(reduced) > 2 * _DUAL_TOLERANCE else basis.point[column] >= upper
            value = upper if is_high else simplex.lower[column]
            if value != basis.point[column]:
                _move(matrix, simplex, basis, column, value)
    _follow_moves(simplex, basis)


@lean_kernel
def _refresh(matrix: Matrix, simplex: Simplex, basis: Basis) -> None:
    """Compute reduced costs and the point afresh, and start over if the inverse has drifted."""
    rows, duals = len(basis.basic), simplex.multipliers
    for row in range(rows):
        duals[row] = 0
    for row in range(rows):
        for other in range(rows if simplex.costs[basis.basic[row]] else 0):
            duals[other] += simplex.costs[basis.basic[row]] * basis.inverse[row, other]
    _combine_rows(matrix, simplex, duals)
    drift = 0.0
    for column in range(len(basis.point)):
        reduced = simplex.costs[column] - simplex.pivot_row[column]
        drift += abs(reduced) * basis.is_basic[column]
        basis.point[column], basis.reduced_costs[column] = 0, 0 if basis.is_basic[column] else reduced
    if not drift < _MAX_DRIFT:
        reset(simplex, basis)
    simplex.meters[Meter.PIVOTS.value] = 0
    _place_on_bounds(matrix, simplex, basis)


@lean_kernel
def _leaving_row(simplex: Simplex, basis: Basis) -> tuple[int, float]:
    """The row of the steepest edge, or -1, and how far its column is above (+) or below (−) its bounds."""
    chosen, chosen_excess, steepest = -1, 0.0, 0.0
    for row in range(len(basis.basic)):
        column = basis.basic[row]
        excess = basis.point[column] - min(
            max(basis.point[column], simplex.lower[column]), simplex.upper[column]
        )
        if abs(excess) > PRIMAL_TOLERANCE and excess * excess > steepest * basis.norms[row]:
            chosen, chosen_excess, steepest = row, excess, excess * excess / basis.norms[row]
    return chosen, chosen_excess


@lean_kernel
def _entering_column(matrix: Matrix, simplex: Simplex, basis: Basis, excess: float) -> int:
    """Flip columns in the order of their ratios while the excess lasts. Returns the next one, or -1."""
    alphas, candidates, lower, upper = simplex.pivot_row, simplex.candidates, simplex.lower, simplex.upper
    count, sign, slope = 0, 1.0 if excess > 0 else -1.0, abs(excess)
    for column in range(len(alphas)):
        rate = sign * alphas[column] * (1.0 if basis.point[column] == lower[column] else -1.0)
        candidates[count] = column
        count += (rate > _MIN_PIVOT) & (lower[column] < upper[column]) & (basis.is_basic[column] == 0)
    for rounds in range(_MAX_FLIP_ROUNDS + 1):
        simplex.meters[Meter.WORK.value] += 5 * count
        step, chosen, first, relief = np.inf, -1, count, 0.0
        for column in candidates[:count]:
            step = min(step, (abs(basis.reduced_costs[column]) + _DUAL_TOLERANCE) / abs(alphas[column]))
        for position in range(count - 1, -1, -1):
            column = candidates[position]
            if abs(basis.reduced_costs[column]) <= step * abs(alphas[column]):
                first -= 1
                candidates[position], candidates[first] = candidates[first], column
                relief += abs(alphas[column]) * (upper[column] - lower[column])
                chosen = column if chosen < 0 or abs(alphas[column]) > abs(alphas[chosen]) else chosen
        if chosen < 0 or relief >= slope - PRIMAL_TOLERANCE or rounds == _MAX_FLIP_ROUNDS:
            return chosen
        for column in candidates[first:count]:
            _move(matrix, simplex, basis, column, lower[column] + upper[column] - basis.point[column])
        count, slope = first, slope - relief
    return -1


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def _subtract(row: Floats, factor: float, other: Floats) -> float:
    """Subtract a multiple of `other` from `row`, and return its new squared length."""
    norm = 0.0
    for position in range(len(row)):
        row[position] -= factor * other[position]
        norm += row[position] * row[position]
    return norm


@lean_kernel
def _pivot(matrix: Matrix, simplex: Simplex, basis: Basis, row: int, entering: int) -> None:
    pivot, inverse, rows = simplex.pivot_row[entering], basis.inverse, len(basis.basic)
    _subtract(basis.reduced_costs, basis.reduced_costs[entering] / pivot, simplex.pivot_row)
    first, last, work = matrix.column_starts[entering], matrix.column_starts[entering + 1], 0
    for position in range(rows):
        inverse[row, position] /= pivot
    basis.norms[row] /= pivot * pivot
    for other in range(rows):
        factor = 0.0
        for entry in range(first, last):
            factor += inverse[other, matrix.column_rows[entry]] * matrix.column_values[entry]
        if other != row and abs(factor) > _NOISE:
            basis.norms[other] = _subtract(inverse[other], factor, inverse[row])
            work += rows // _CELLS_PER_WORK
    basis.is_basic[basis.basic[row]], basis.is_basic[entering], basis.basic[row] = 0, 1, entering
    simplex.meters[Meter.WORK.value] += work + rows * (last - first + 4) + 3 * len(basis.point)
    simplex.meters[Meter.PIVOTS.value] += 1


@kernel(_nrt=False, fastmath={"reassoc", "contract"})
def objective(simplex: Simplex, basis: Basis) -> float:
    """The cost of the current point, which only rises as the method goes on."""
    total = 0.0
    for column in range(len(basis.point)):
        total += simplex.costs[column] * basis.point[column]
    return total * simplex.scale


@lean_kernel
def solve(matrix: Matrix, simplex: Simplex, basis: Basis, cutoff: float, work_limit: int) -> int:
    """Pivot until there is an `Outcome`, and leave its `multipliers`."""
    _place_on_bounds(matrix, simplex, basis)
    rows, outcome = len(basis.basic), Outcome.UNFINISHED.value
    while simplex.meters[Meter.WORK.value] < work_limit:
        if simplex.meters[Meter.PIVOTS.value] > _PIVOTS_PER_REFRESH:
            _refresh(matrix, simplex, basis)
        row, excess = _leaving_row(simplex, basis)
        if row < 0 or objective(simplex, basis) > cutoff:
            outcome = Outcome.OPTIMAL.value if row < 0 else Outcome.CUT_OFF.value
            break
        _combine_rows(matrix, simplex, basis.inverse[row])
        entering, leaving = _entering_column(matrix, simplex, basis, excess), basis.basic[row]
        if entering < 0:
            _follow_moves(simplex, basis)
            for other in range(rows):
                simplex.multipliers[other] = basis.inverse[row, other] * (1 if excess > 0 else -1)
            return Outcome.INFEASIBLE.value
        _pivot(matrix, simplex, basis, row, entering)
        _move(
            matrix, simplex, basis, leaving, simplex.upper[leaving] if excess > 0 else simplex.lower[leaving]
        )
        _follow_moves(simplex, basis)
    for row in range(rows):
        simplex.multipliers[row] = basis.reduced_costs[len(basis.point) - rows + row] * simplex.scale
    return outcome
