"""One solver with one encoding of the problem, as the strategies that search in it share it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from combicore.arrays import Bools
from combicore.deadline import Deadline
from combicore.sat.backend import SatResult
from combicore.sat.solver import SatSolver
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import common_divisor, divided
from encsel.encodings.sink import FALSE, TRUE
from encsel.search.incumbent import Incumbent
from encsel.translate.integers import as_ladders
from encsel.translate.translator import Translator

_FIRST_CONFLICT_LIMIT = 64
_MAX_CONFLICT_LIMIT = 2**30
# Work is counted in propagations, not seconds, so that a run can be repeated. What else takes as long:
_WORK_PER_CONFLICT = 100
_WORK_PER_CALL = 1500
_WORK_PER_ASSUMPTION = 3
_WORK_PER_CLAUSE = 3


def new_solver(seed: int) -> SatSolver:
    # False leaves integers at their least and sums at zero, where most constraints hold.
    return SatSolver(seed=seed, first_guess=False)


def solve_formula(
    solver: SatSolver,
    formula: Formula,
    assumptions: Sequence[int],
    deadline: Deadline,
    conflict_limit: int | None = None,
) -> SatResult:
    """Load the formula's new clauses and solve. Raises `OutOfTime`."""
    if FALSE in assumptions:
        return SatResult(False, core=(FALSE,))
    for block in formula.take():
        solver.add(block)
    result = solver.solve([a for a in assumptions if a != TRUE], deadline, conflict_limit)
    if result.satisfiable is None:
        deadline.check()
    return result


class Patience:
    """A limit on conflicts that starts low, doubles when it is reached and halves when it is not."""

    def __init__(self) -> None:
        self.conflict_limit = _FIRST_CONFLICT_LIMIT

    def record(self, result: SatResult) -> None:
        if result.satisfiable is None:
            self.conflict_limit = min(2 * self.conflict_limit, _MAX_CONFLICT_LIMIT)
        else:
            self.conflict_limit = max(self.conflict_limit // 2, _FIRST_CONFLICT_LIMIT)


class Session:
    """Costs here are values of the sum of `ladders`: the objective, shifted to start at 0, in lowest terms.

    Strategies may add any clause that keeps all solutions cheaper than the best.
    """

    def __init__(
        self, solver: SatSolver, translator: Translator, incumbent: Incumbent, deadline: Deadline
    ) -> None:
        self.formula = translator.formula
        self.sums = translator.sums
        self.best: Bools | None = None
        """The best model that this solver has found. The incumbent may be better."""
        self.best_cost = self.lower_bound = 0
        self._guide: Bools | None = None
        self._solver = solver
        self._translator = translator
        self._incumbent = incumbent
        self._deadline = deadline
        self._offset, self.objective = translator.objective()
        constant, ladders = as_ladders(self.objective)
        self._least, self._divisor = self._offset + constant, common_divisor(ladders)
        self.ladders = divided(ladders, self._divisor)
        self._problem_variables = np.arange(1, self.formula.num_vars + 1, dtype=np.int32)
        self._search_work = 0
        self.raise_bound(0)

    @property
    def work(self) -> int:
        return self._search_work + _WORK_PER_CLAUSE * self.formula.num_clauses

    def refresh(self) -> None:
        """Take over the incumbent's cost and bound. Other threads change those, but not in mid-step here."""
        if (cost := self._incumbent.cost) is not None:
            self.best_cost = -((self._least - cost) // self._divisor)
        self.raise_bound(-((self._least - self._incumbent.bound) // self._divisor))

    def raise_bound(self, bound: int) -> None:
        self.lower_bound = max(self.lower_bound, bound)
        self._incumbent.raise_bound(self._least + self._divisor * self.lower_bound)

    def solve(self, assumptions: Sequence[int], conflict_limit: int | None) -> SatResult:
        """Call the solver, and keep what it finds. Raises `OutOfTime`."""
        self._deadline.check()
        result = solve_formula(self._solver, self.formula, assumptions, self._deadline, conflict_limit)
        self._search_work += result.propagations + _WORK_PER_CONFLICT * result.conflicts
        self._search_work += _WORK_PER_CALL + _WORK_PER_ASSUMPTION * len(assumptions)
        if result.model is not None:
            self._offer(result.model)
        elif result.satisfiable is False and not result.core:
            self._incumbent.exhaust()
        return result

    def _offer(self, model: Bools) -> None:
        cost = self._offset + sum(weight * integer.value_in(model) for weight, integer in self.objective)
        if self.best is None or cost < self._least + self._divisor * self.best_cost:
            self.best = model
        self._incumbent.offer(cost, partial(self._translator.values_in, model))
        self.refresh()

    def stay_near_best(self, wanted: bool) -> None:
        """Better solutions tend to lie near the best one, but looking only there slows a proof."""
        guide = self.best if wanted else None
        if guide is not self._guide:
            variables = self._problem_variables[: 0 if guide is None else len(guide)]
            self._solver.prefer(
                () if guide is None else np.where(guide[: len(variables)], variables, -variables)
            )
            self._guide = guide
