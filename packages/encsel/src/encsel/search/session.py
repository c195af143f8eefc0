"""The solver, the best solution so far and the bound, as all strategies share them."""

from collections.abc import Sequence

import numpy as np

from combicore.arrays import Bools
from combicore.deadline import Deadline
from combicore.sat.backend import SatResult
from combicore.sat.solver import SatSolver
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import common_divisor, divided
from encsel.encodings.sink import FALSE, TRUE
from encsel.translate.integers import Term, as_ladders

_FIRST_CONFLICT_LIMIT = 64
_MAX_CONFLICT_LIMIT = 2**30


class Effort:
    """The work of one strategy. Limits start low and double, so they also tell what a call has cost."""

    def __init__(self) -> None:
        self.spent = 0
        self.conflict_limit = _FIRST_CONFLICT_LIMIT

    def record(self, result: SatResult) -> None:
        if result.satisfiable is None:
            self.spent += self.conflict_limit
            self.conflict_limit = min(2 * self.conflict_limit, _MAX_CONFLICT_LIMIT)
        else:
            self.spent += self.conflict_limit // 2
            self.conflict_limit = max(self.conflict_limit // 2, _FIRST_CONFLICT_LIMIT)


class Session:
    """Costs are values of the sum of `ladders`: the objective, shifted to start at 0 and in lowest terms.

    Strategies may add any clause that keeps all solutions cheaper than the best.
    """

    def __init__(
        self, solver: SatSolver, formula: Formula, objective: Sequence[Term], deadline: Deadline
    ) -> None:
        self.formula = formula
        self.best: Bools | None = None
        self.best_cost = 0
        self.lower_bound = 0
        self._is_exhausted = False
        self._guide: Bools | None = None
        self._solver = solver
        self._deadline = deadline
        self._objective = objective
        self._constant, ladders = as_ladders(objective)
        self._divisor = common_divisor(ladders)
        self.ladders = divided(ladders, self._divisor)
        self._problem_variables = np.arange(1, formula.num_vars + 1, dtype=np.int32)

    @property
    def is_finished(self) -> bool:
        return self._is_exhausted or (self.best is not None and self.lower_bound >= self.best_cost)

    def raise_bound(self, bound: int) -> None:
        self.lower_bound = max(self.lower_bound, bound)

    def solve(self, assumptions: Sequence[int], conflict_limit: int | None) -> SatResult:
        """Call the solver, and keep what it finds. Raises `OutOfTime`."""
        self._deadline.check()
        if FALSE in assumptions:
            return SatResult(False, core=(FALSE,))
        for block in self.formula.take():
            self._solver.add(block)
        seconds = self._deadline.remaining
        result = self._solver.solve([a for a in assumptions if a != TRUE], seconds, conflict_limit)
        if result.model is not None:
            self._offer(result.model)
        elif result.satisfiable is False and not result.core:
            self._is_exhausted = True
        return result

    def _offer(self, model: Bools) -> None:
        total = sum(coefficient * integer.value_in(model) for coefficient, integer in self._objective)
        cost = (total - self._constant) // self._divisor
        if self.best is None or cost < self.best_cost:
            self.best, self.best_cost = model, cost

    def stay_near_best(self, wanted: bool) -> None:
        """Better solutions tend to lie near the best one, but looking only there slows a proof."""
        guide = self.best if wanted else None
        if guide is not self._guide:
            variables = self._problem_variables[: 0 if guide is None else len(guide)]
            self._solver.prefer(
                () if guide is None else np.where(guide[: len(variables)], variables, -variables)
            )
            self._guide = guide
