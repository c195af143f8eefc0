"""Steer branch and bound: cuts at the root, a dive for a good solution, then ever looser cutoffs.

A depth-first search under a cutoff just above the bound visits about the nodes that a best-first one would,
in no memory, and each round that fails raises the bound for the SAT search too.
"""

import math
from collections.abc import Generator, Iterator
from functools import partial
from itertools import compress
from operator import mul

import numpy as np

from encsel.lp import cuts, simplex
from encsel.lp.bounds import Trail, undo
from encsel.lp.branching import Event, Tree, advance
from encsel.lp.program import MAX_MAGNITUDE, MAX_ROWS, Program, Row
from encsel.lp.simplex import Meter, Outcome
from encsel.presolve.problem import Problem
from encsel.search.incumbent import Incumbent

_SLICE = 10**7  # about 10 ms
_WORK_PER_PROPAGATION = 100
_WORK_PER_CUT_ROW = 20_000
_CUT_ROUNDS = 20
_MIN_CUT_GAIN = 1e-4
_DIVE_TIMES_THE_ROOT = 2
_FIRST_STRIDE = 1e-3  # of the bound, or of the gap to the best solution


def linear_search(problem: Problem, incumbent: Incumbent, seed: int) -> Iterator[float] | None:
    """Steps that yield their work in the SAT solver's units, or None if the problem does not suit."""
    program = Program.of(problem)
    if program is None:
        return None
    return (work / _WORK_PER_PROPAGATION for work in _Search(problem, program, incumbent, seed).steps())


def _opposing_row(program: Program) -> tuple[int, int] | None:
    """The longest row, if it looks like an objective with a limit, and the sign for minimising it."""
    position, longest = max(enumerate(program.rows), key=lambda item: len(item[1].columns))
    if not longest.is_equation:
        return position, 1
    resistance = [0] * len(program.widths)  # how many more inequalities oppose a column's rise than its fall
    for row in program.rows:
        for coefficient, column in zip(
            row.coefficients, () if row.is_equation else row.columns, strict=False
        ):
            resistance[column] += 1 if coefficient > 0 else -1
    pull = sum(
        c * resistance[column] for c, column in zip(longest.coefficients, longest.columns, strict=True)
    )
    return (position, -1 if pull > 0 else 1) if pull else None


class _Search:
    def __init__(self, problem: Problem, program: Program, incumbent: Incumbent, seed: int) -> None:
        self._problem = problem
        self._program = program
        self._incumbent = incumbent
        self._seed = seed
        self._is_optimising = any(program.costs)
        self._limit = math.inf
        self._promoted: int | None = None
        if not self._is_optimising and (opposing := _opposing_row(program)):
            self._promote(*opposing)

    def _promote(self, position: int, sign: int) -> None:
        """Without an objective there are no reduced costs to narrow by, so a row stands in for one."""
        row = self._program.rows[position]
        for coefficient, column in zip(row.coefficients, row.columns, strict=True):
            self._program.costs[column] += sign * coefficient
        self._limit, self._promoted = sign * row.bound, position

    def steps(self) -> Iterator[int]:
        root_work, bound = yield from self._cut()
        columns = len(self._program.widths)
        trail = Trail.empty(columns, len(self._program.rows))
        tree = Tree.empty(columns, trail, self._basis)
        if self._is_optimising and math.isfinite(bound):
            lowest = math.ceil(bound)
            self._raise_bound(lowest)
            yield from self._explore(trail, tree, math.inf, _SLICE + _DIVE_TIMES_THE_ROOT * root_work)
            stride = _FIRST_STRIDE * min(abs(bound), 16 * (self._cutoff() - bound))
            while lowest + 2 * stride < self._cutoff():
                target = lowest + math.floor(stride)
                if not (yield from self._explore(trail, tree, target)):
                    return
                lowest, stride = target + 1, 2 * stride + 0.5
        yield from self._explore(trail, tree, math.inf)

    def _cut(self) -> Generator[int, None, tuple[int, float]]:
        """Solve the root, with cuts while they pay. Returns the work of its last solution, and its bound."""
        program, bound = self._program, -math.inf
        originals = len(program.rows)
        for round_number in range(_CUT_ROUNDS + 1):
            outcome = yield from self._solve_root()
            previous, bound = bound, simplex.safe_bound(self._matrix, self._simplex, 1.0)
            if outcome != Outcome.OPTIMAL or round_number == _CUT_ROUNDS or not any(program.costs):
                break
            if bound - previous < _MIN_CUT_GAIN * abs(bound):
                break
            point = self._basis.point[: len(program.widths)]
            found: list[Row] = list(filter(program.is_exact, cuts.separate(program, point)))
            yield _WORK_PER_CUT_ROW * len(program.rows)
            if not found or len(program.rows) + len(found) > MAX_ROWS:
                break
            is_binding = self._basis.is_basic[len(point) + originals :] == 0
            program.rows[originals:] = [*compress(program.rows[originals:], is_binding), *found]
        return int(self._simplex.meters[Meter.WORK]), bound

    def _solve_root(self) -> Generator[int, None, int]:
        self._matrix, lower, upper = self._program.matrix()
        if self._promoted is not None:  # its limits still propagate, but must not hold the cost in place
            slack = len(self._program.widths) + self._promoted
            upper[slack] = self._matrix.magnitudes[self._promoted] / 2
            lower[slack] = -upper[slack]
        self._simplex, self._basis = simplex.start(self._matrix, lower, upper, self._seed)
        meters, outcome = self._simplex.meters, int(Outcome.UNFINISHED)
        while outcome == Outcome.UNFINISHED:
            before = int(meters[Meter.WORK])
            outcome = simplex.solve(self._matrix, self._simplex, self._basis, math.inf, before + _SLICE)
            yield int(meters[Meter.WORK]) - before
        return outcome

    def _cutoff(self) -> float:
        """The most that a better solution can cost, in the program's terms."""
        if not self._is_optimising:
            return self._limit
        if (best := self._incumbent.cost) is None:
            return sum(
                cost * width
                for cost, width in zip(self._program.costs, self._program.widths, strict=True)
                if cost > 0
            )
        return max(
            -MAX_MAGNITUDE, min(MAX_MAGNITUDE, (best - 1 - self._program.offset) // self._program.unit)
        )

    def _raise_bound(self, bound: int) -> None:
        self._incumbent.raise_bound(self._program.offset + self._program.unit * bound)

    def _explore(
        self, trail: Trail, tree: Tree, target: float, work_limit: float = math.inf
    ) -> Generator[int, None, bool]:
        """Search from the root for solutions that cost at most `target`. Returns whether it got through."""
        undo(self._simplex, trail, 0)
        tree.depth[0] = 0
        meters = self._simplex.meters
        work_limit += meters[Meter.WORK]
        while (before := int(meters[Meter.WORK])) < work_limit:
            useful = self._cutoff()
            cutoff = min(target, useful)
            event = advance(
                self._matrix, self._simplex, self._basis, trail, tree, float(cutoff), before + _SLICE
            )
            if event == Event.FOUND:
                point = tree.solution.astype(np.int64).tolist()
                cost = self._program.unit * sum(map(mul, point, self._program.costs)) * self._is_optimising
                self._incumbent.offer(
                    self._program.offset + cost, partial(self._program.values, point, self._problem)
                )
            elif event == Event.EXHAUSTED and cutoff == useful:
                self._incumbent.exhaust()
            elif event == Event.EXHAUSTED:
                self._raise_bound(int(cutoff) + 1)
            yield int(meters[Meter.WORK]) - before
            if event in (Event.EXHAUSTED, Event.TOO_DEEP):
                return event == Event.EXHAUSTED
        return False
