"""Depth-first branch and bound, which can pause at any node.

The column to branch on is chosen by what branching on it has gained so far. While that is little known, both
branches are tried for a few pivots (reliability branching: Achterberg, Koch and Martin).
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from combicore.arrays import Floats, Int64s
from encsel.lp.bounds import Count, Trail, limit_term, narrow, propagate, undo
from encsel.lp.program import Matrix, Program
from encsel.lp.simplex import Basis, Meter, Outcome, Simplex, lean_kernel, objective, reset, safe_bound, solve

_INTEGRALITY = 1e-6
_RELIABLE_TRIES = 2
_TRIALS_PER_NODE = 6
_TRIAL_PASSES = 40  # over the matrix
_MAX_TRIAL_WORK = 10**7
_LEAST_GAIN = 1e-6
_CUTOFF_MARGIN = 1e-6
_WORK_PER_NODE = 300
_MAX_LEADING_SHARE, _LEADING_PRIORITY = 0.05, 1e30
_UP_FROM = 0.3  # going up first settles more, in the usual 0-1 model


class Event(IntEnum):
    PAUSED = 0
    FOUND = 1
    EXHAUSTED = 2
    TOO_DEEP = 3


class Branch(IntEnum):
    """The cells of a row of `Tree.path`."""

    COLUMN = 0
    VALUE = 1
    """The fractional value that is ruled out."""
    IS_UP = 2
    IS_SECOND = 3
    CHANGES = 4
    PARENT_COST = 5


class Tree(NamedTuple):
    path: Floats
    depth: Int64s
    gains: Floats
    """For each column, down and up: the sum of the gains in cost for a unit of change. Last, that of all."""
    tries: Floats
    priorities: Floats
    solution: Floats
    saved_cells: Floats
    saved_links: Int64s

    @classmethod
    def empty(cls, program: Program, trail: Trail, basis: Basis) -> "Tree":
        columns = len(program.widths)
        path, depth = np.zeros((len(trail.columns), len(Branch))), np.zeros(1, np.int64)
        gains, tries = np.zeros((2, columns + 1, 2))
        saved = basis.cells.copy(), basis.links.copy()
        return cls(path, depth, gains, tries, _priorities(program), np.zeros(columns), *saved)


def _priorities(program: Program) -> Floats:
    """Where a few wide columns stand among many costs, they sum up the rest, as the largest workload does.

    Other branches then only move the fraction from one column to the next, so these go first.
    """
    has_cost = np.array(program.costs) != 0
    leads = has_cost & (np.array(program.widths) > 1)
    return np.where(leads & (leads.sum() <= _MAX_LEADING_SHARE * has_cost.sum()), _LEADING_PRIORITY, 1.0)


@lean_kernel
def _record(tree: Tree, column: int, value: float, is_up: int, gain: float) -> None:
    distance = np.ceil(value) - value if is_up else value - np.floor(value)
    if np.isfinite(gain):
        for position in (column, len(tree.solution)):
            tree.gains[position, is_up] += max(0.0, gain) / max(distance, 0.01)
            tree.tries[position, is_up] += 1


@lean_kernel
def _expected_gain(tree: Tree, column: int, value: float, is_up: int) -> float:
    known = column if tree.tries[column, is_up] else len(tree.solution)
    distance = np.ceil(value) - value if is_up else value - np.floor(value)
    return distance * max(_LEAST_GAIN, tree.gains[known, is_up] / max(1.0, tree.tries[known, is_up]))


@lean_kernel
def _most_promising(simplex: Simplex, basis: Basis, tree: Tree, max_tries: float) -> int:
    """The best fractional column among those with fewer tries, or -1."""
    chosen, best = -1, 0.0
    for column in basis.basic:
        value = basis.point[column]
        if column >= len(tree.solution) or not simplex.lower[column] < value < simplex.upper[column]:
            continue
        if (
            abs(value - np.rint(value)) > _INTEGRALITY
            and min(tree.tries[column, 0], tree.tries[column, 1]) < max_tries
        ):
            score = tree.priorities[column]
            for is_up in range(2):
                score *= _expected_gain(tree, column, value, is_up)
            if score > best:
                chosen, best = column, score
    return chosen


@lean_kernel
def _copy(source: Floats | Int64s, target: Floats | Int64s) -> None:
    for cell in range(len(source)):
        target[cell] = source[cell]


@lean_kernel
def _try_branches(matrix: Matrix, simplex: Simplex, basis: Basis, tree: Tree, cutoff: float) -> None:
    """Learn the gains of little-known columns. The basis is left as it was."""
    cost, work = (
        objective(simplex, basis),
        min(_MAX_TRIAL_WORK, _TRIAL_PASSES * (len(matrix.row_values) + len(basis.point))),
    )
    for trial in range(_TRIALS_PER_NODE):
        column = _most_promising(simplex, basis, tree, float(_RELIABLE_TRIES))
        if column < 0:
            return
        if not trial:
            _copy(basis.cells, tree.saved_cells)
            _copy(basis.links, tree.saved_links)
        value, lower, upper = basis.point[column], simplex.lower[column], simplex.upper[column]
        for is_up in range(2):
            simplex.lower[column] = np.ceil(value) if is_up else lower
            simplex.upper[column] = upper if is_up else np.floor(value)
            outcome = solve(matrix, simplex, basis, cutoff, simplex.meters[Meter.WORK.value] + work)
            _record(tree, column, value, is_up, _reached(simplex, basis, tree, outcome, cost, cutoff) - cost)
            _copy(tree.saved_cells, basis.cells)
            _copy(tree.saved_links, basis.links)
            simplex.meters[Meter.WORK.value] += len(basis.cells) // 2
        simplex.lower[column], simplex.upper[column] = lower, upper


@lean_kernel
def _reached(simplex: Simplex, basis: Basis, tree: Tree, outcome: int, parent: float, cutoff: float) -> float:
    """The cost to credit a branch with. An infeasible one counts as several average gains."""
    cost, everything = objective(simplex, basis), len(tree.solution)
    if outcome != Outcome.INFEASIBLE.value:
        return cost
    average = (tree.gains[everything, 0] + tree.gains[everything, 1]) / (
        1 + tree.tries[everything, 0] + tree.tries[everything, 1]
    )
    return min(max(cost, parent + average), cutoff)


@lean_kernel
def _is_solution(matrix: Matrix, simplex: Simplex, basis: Basis, solution: Floats, cutoff: float) -> bool:
    """Round the point into `solution`, and check it exactly."""
    cost = 0.0
    for column in range(len(solution)):
        value = np.rint(basis.point[column])
        solution[column] = (
            min(value, simplex.upper[column]) if value > simplex.lower[column] else simplex.lower[column]
        )
        cost += solution[column] * matrix.costs[column]
    for row in range(len(matrix.most)):
        total = 0.0
        for entry in range(matrix.row_starts[row], matrix.row_starts[row + 1] - 1):
            total += matrix.row_values[entry] * solution[matrix.row_columns[entry]]
        if not matrix.least[row] <= total <= matrix.most[row]:
            return False
    return cost <= cutoff


@lean_kernel
def survives(
    matrix: Matrix, simplex: Simplex, basis: Basis, trail: Trail, outcome: int, cutoff: float
) -> bool:
    """Whether the node may hold a solution. If so, reduced costs narrow it."""
    if outcome == Outcome.INFEASIBLE.value:
        if safe_bound(matrix, simplex, 0.0) > 0:
            return False
        reset(simplex, basis)
        return True
    room = cutoff - safe_bound(matrix, simplex, 1.0)
    for column in range(len(basis.point) - len(basis.basic) if room >= 0 else 0):
        if abs(simplex.pivot_row[column]) * (simplex.upper[column] - simplex.lower[column]) > room:
            limit_term(matrix, simplex, trail, column, simplex.pivot_row[column], room)
    return not room < 0


@lean_kernel
def _enter(matrix: Matrix, simplex: Simplex, trail: Trail, branch: Floats) -> None:
    column, value = int(branch[Branch.COLUMN.value]), branch[Branch.VALUE.value]
    if branch[Branch.IS_UP.value]:
        narrow(matrix, simplex, trail, column, np.ceil(value), simplex.upper[column])
    else:
        narrow(matrix, simplex, trail, column, simplex.lower[column], np.floor(value))


@lean_kernel
def _backtrack(matrix: Matrix, simplex: Simplex, trail: Trail, tree: Tree) -> bool:
    """Enter the deepest branch that is still open. Returns whether there was one."""
    while tree.depth[0] and tree.path[tree.depth[0] - 1, Branch.IS_SECOND.value]:
        tree.depth[0] -= 1
    if not tree.depth[0]:
        return False
    branch = tree.path[tree.depth[0] - 1]
    branch[Branch.IS_UP.value], branch[Branch.IS_SECOND.value] = 1 - branch[Branch.IS_UP.value], 1
    undo(simplex, trail, int(branch[Branch.CHANGES.value]))
    _enter(matrix, simplex, trail, branch)
    return True


@lean_kernel
def _widest(simplex: Simplex, columns: int) -> int:
    """The unfixed column with the most values, or -1."""
    chosen, widest = -1, 0.0
    for column in range(columns):
        if simplex.upper[column] - simplex.lower[column] > widest:
            chosen, widest = column, simplex.upper[column] - simplex.lower[column]
    return chosen


@lean_kernel
def _relax(matrix: Matrix, simplex: Simplex, basis: Basis, tree: Tree, cutoff: float, work_limit: int) -> int:
    """Solve the node's relaxation, and credit the last branch with its gain."""
    outcome = solve(matrix, simplex, basis, cutoff, work_limit)
    if tree.depth[0] and outcome != Outcome.UNFINISHED.value:
        branch = tree.path[tree.depth[0] - 1]
        column, parent = int(branch[Branch.COLUMN.value]), branch[Branch.PARENT_COST.value]
        gain = _reached(simplex, basis, tree, outcome, parent, cutoff) - parent
        _record(tree, column, branch[Branch.VALUE.value], int(branch[Branch.IS_UP.value]), gain)
    return outcome


@lean_kernel
def _margin(matrix: Matrix, simplex: Simplex, cutoff: float) -> float:
    """How far past the cutoff the perturbed cost must be before the true cost is.

    A node that stopped sooner would survive with a point that is not optimal, and so would its children.
    """
    perturbation = 0.0
    for column in range(len(matrix.costs) - len(matrix.most)):
        perturbation += (simplex.costs[column] * simplex.scale - matrix.costs[column]) * simplex.upper[column]
    return perturbation + _CUTOFF_MARGIN * (abs(cutoff) + simplex.scale)


@lean_kernel
def advance(
    matrix: Matrix, simplex: Simplex, basis: Basis, trail: Trail, tree: Tree, cutoff: float, work_limit: int
) -> int:
    """Search for a solution that costs at most `cutoff`, until an `Event`. The cutoff must never rise."""
    loose_cutoff = cutoff + _margin(matrix, simplex, cutoff)
    while simplex.meters[Meter.WORK.value] < work_limit:
        simplex.meters[Meter.WORK.value] += _WORK_PER_NODE + 4 * len(basis.point)
        column, value = -1, 0.0
        if propagate(matrix, simplex, trail):
            outcome = _relax(matrix, simplex, basis, tree, loose_cutoff, work_limit)
            if outcome == Outcome.UNFINISHED.value:
                break
            if survives(matrix, simplex, basis, trail, outcome, cutoff):
                _try_branches(matrix, simplex, basis, tree, loose_cutoff)
                column = _most_promising(simplex, basis, tree, np.inf)
                if column >= 0:
                    value = basis.point[column]
                elif _is_solution(matrix, simplex, basis, tree.solution, cutoff):
                    return Event.FOUND.value
                else:
                    column = _widest(simplex, len(tree.solution))
                    value = np.floor((simplex.lower[column] + simplex.upper[column]) / 2) + 0.5
        if column < 0:
            if not _backtrack(matrix, simplex, trail, tree):
                return Event.EXHAUSTED.value
        elif trail.counts[Count.CHANGES.value] == len(trail.columns):
            return Event.TOO_DEEP.value
        else:
            branch = tree.path[tree.depth[0]]
            is_up = value - np.floor(value) >= _UP_FROM
            branch[Branch.COLUMN.value], branch[Branch.VALUE.value] = column, value
            branch[Branch.IS_UP.value], branch[Branch.IS_SECOND.value] = is_up, 0
            branch[Branch.CHANGES.value] = trail.counts[Count.CHANGES.value]
            branch[Branch.PARENT_COST.value] = objective(simplex, basis)
            tree.depth[0] += 1
            _enter(matrix, simplex, trail, branch)
    return Event.PAUSED.value
