"""Steer branch and bound: cuts at the root, a dive for a good solution, then ever looser cutoffs.

A depth-first search under a cutoff just above the bound visits about the nodes that a best-first one would,
in no memory. Such a cutoff also fixes most columns, and each round that fails raises the SAT search's bound.
"""

import math
from collections.abc import Generator, Iterator
from itertools import chain, compress

import numpy as np

from encsel.lp import cuts, simplex
from encsel.lp.bounds import Trail, propagate, undo
from encsel.lp.branching import Event, Tree, advance, survives
from encsel.lp.goal import Goal
from encsel.lp.linearisation import Unsuitable, is_linear, linearise
from encsel.lp.program import MAX_ROWS, Program
from encsel.lp.simplex import Meter, Outcome
from encsel.presolve.problem import Problem
from encsel.search.incumbent import Incumbent

_SLICE = 10**7  # about 10 ms
_WORK_PER_PROPAGATION = 700
_MIXED_WORK_PER_PROPAGATION = 100
_PENALTY_WHEN_BEHIND = 8
_WORK_PER_ENTRY = 200  # of a matrix that Python builds
_HEAD_START_PER_ENTRY = 10_000  # about what encoding would take
_WORK_PER_CUT_ROW = 20_000
_CUT_ROUNDS = 20
_MIN_CUT_GAIN = 1e-4
_DIVE_TIMES_THE_ROOT = 1
_FIRST_STRIDE = 2e-4  # of the bound
_FIRST_STRIDES_TO_CUTOFF = 64
_STRIDE_GROWTH = 1.6
_MAX_SHARE_LEFT_TO_RESTRICT = 0.75
_FIRST_RESTART = 5 * 10**7
_RESTART_GROWTH = 3


def linear_search(problem: Problem, incumbent: Incumbent, seed: int) -> Iterator[float] | None:
    """Steps that yield their work in the SAT solver's units, or None if the problem does not suit."""
    try:
        program = linearise(problem)
    except Unsuitable:
        return None
    goal, is_pure = Goal(program, incumbent), is_linear(problem)
    rate = _WORK_PER_PROPAGATION if is_pure else _MIXED_WORK_PER_PROPAGATION
    steps = chain([-_HEAD_START_PER_ENTRY * program.entries * is_pure], _steps(program, goal, seed))
    return (work / rate * (_PENALTY_WHEN_BEHIND if goal.is_behind else 1) for work in steps)


def _steps(program: Program, goal: Goal, seed: int) -> Iterator[int]:
    root = _Relaxation(program, goal, seed)
    bound = yield from root.cut()
    if any(program.costs) and math.isfinite(bound):
        lowest = math.ceil(bound)
        goal.rule_out(lowest - 1)
        if (yield from root.explore(math.inf, _SLICE + _DIVE_TIMES_THE_ROOT * root.work)) != Event.PAUSED:
            return
        stride = min(_FIRST_STRIDE * abs(bound), (goal.cutoff - bound) / _FIRST_STRIDES_TO_CUTOFF)
        while lowest <= goal.cutoff:
            target = lowest + math.floor(stride) if lowest + 2 * stride < goal.cutoff else goal.cutoff
            if not (yield from root.settle(target)):
                return
            lowest, stride = target + 1, _STRIDE_GROWTH * stride + 0.5
    else:
        yield from root.explore(math.inf, math.inf)


class _Relaxation:
    """A program with the state of the kernels. Its methods yield their work as they go."""

    def __init__(self, program: Program, goal: Goal, seed: int) -> None:
        self._program = program
        self._goal = goal
        self._seed = seed

    @property
    def work(self) -> int:
        return int(self._simplex.meters[Meter.WORK])

    def cut(self) -> Generator[int, None, float]:
        """Solve the root, with cuts while they pay, and return its bound. This must come first."""
        program, bound = self._program, -math.inf
        originals, columns = len(program.rows), len(program.widths)
        for rounds in range(_CUT_ROUNDS + 1):
            self._matrix, lower, upper = program.matrix()
            self._simplex, self._basis = simplex.start(self._matrix, lower, upper, self._seed)
            yield _WORK_PER_ENTRY * program.entries
            outcome = yield from self._solve()
            previous, bound = bound, program.base + simplex.safe_bound(self._matrix, self._simplex, 1.0)
            is_paying = any(program.costs) and bound - previous > _MIN_CUT_GAIN * abs(bound)
            if outcome != Outcome.OPTIMAL or rounds == _CUT_ROUNDS or not is_paying:
                break
            found = list(filter(program.is_exact, cuts.separate(program, self._basis.point[:columns])))
            yield _WORK_PER_CUT_ROW * len(program.rows)
            if not found or len(program.rows) + len(found) > MAX_ROWS:
                break
            is_binding = self._basis.is_basic[columns + originals :] == 0
            program.rows[originals:] = [*compress(program.rows[originals:], is_binding), *found]
        self._trail = Trail.empty(columns, len(program.rows))
        self._tree = Tree.empty(program, self._trail, self._basis)
        return bound

    def _solve(self) -> Generator[int, None, int]:
        outcome = int(Outcome.UNFINISHED)
        while outcome == Outcome.UNFINISHED:
            before = self.work
            outcome = simplex.solve(self._matrix, self._simplex, self._basis, math.inf, before + _SLICE)
            yield self.work - before
        return outcome

    def settle(self, target: int) -> Generator[int, None, bool]:
        """Whether `explore` gets to the end, in a smaller program if the target fixes many columns."""
        undo(self._simplex, self._trail, 0)
        outcome, state = (yield from self._solve()), (self._matrix, self._simplex)
        cutoff, columns = float(target - self._program.base), len(self._program.widths)
        if not (
            survives(*state, self._basis, self._trail, outcome, cutoff) and propagate(*state, self._trail)
        ):
            self._goal.rule_out(target)
            return True
        lower, upper = self._simplex.lower[:columns], self._simplex.upper[:columns]
        if 0 < np.count_nonzero(lower < upper) <= _MAX_SHARE_LEFT_TO_RESTRICT * columns:
            program = self._program.restricted(
                lower.astype(np.int64).tolist(), upper.astype(np.int64).tolist()
            )
            yield _WORK_PER_ENTRY * self._program.entries
            if program.rows:
                smaller = _Relaxation(program, self._goal, self._seed)
                yield from smaller.cut()
                return (yield from smaller.settle(min(target, self._goal.cutoff)))
        # A search that starts again branches on what it has learned, and may escape a bad first choice.
        work_limit = _FIRST_RESTART
        while (event := (yield from self.explore(target, work_limit))) == Event.PAUSED:
            work_limit *= _RESTART_GROWTH
            simplex.break_ties_anew(self._matrix, self._simplex, self._seed + work_limit)
        return event == Event.EXHAUSTED

    def explore(self, target: float, work_limit: float) -> Generator[int, None, int]:
        """Search from the root for solutions that cost at most `target`. Returns the last `Event`."""
        undo(self._simplex, self._trail, 0)
        self._tree.depth[0], work_limit = 0, self.work + work_limit
        state = self._matrix, self._simplex, self._basis, self._trail, self._tree
        while (before := self.work) < work_limit:
            cutoff = int(min(target, self._goal.cutoff))
            event = advance(*state, float(cutoff - self._program.base), before + _SLICE)
            if event == Event.FOUND:
                self._goal.offer(self._program, self._tree.solution.astype(np.int64).tolist())
            elif event == Event.EXHAUSTED:
                self._goal.rule_out(cutoff)
            yield self.work - before
            if event in (Event.EXHAUSTED, Event.TOO_DEEP):
                return event
        return Event.PAUSED
