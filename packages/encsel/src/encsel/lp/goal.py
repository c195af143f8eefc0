"""What branch and bound minimises, and what its findings mean for the incumbent."""

import math
from functools import partial
from operator import mul

from encsel.lp.program import MAX_MAGNITUDE, Program
from encsel.search.incumbent import Incumbent


class Goal:
    """The objective or, without one, a row that stands in for it, since reduced costs narrow so much."""

    def __init__(self, program: Program, incumbent: Incumbent) -> None:
        self._incumbent = incumbent
        self._offset, self._unit = program.offset, program.unit
        self._own_bound: float = math.inf
        self._is_objective = any(program.costs)
        self._limit = sum(
            max(0, cost) * width for cost, width in zip(program.costs, program.widths, strict=True)
        )
        if not self._is_objective:
            incumbent.raise_bound(self._offset)  # which is what every solution costs
            self._promote_longest_row(program)

    def _promote_longest_row(self, program: Program) -> None:
        position, row = max(enumerate(program.rows), key=lambda item: len(item[1].columns))
        sign = _direction(program, position) if row.is_equation else 1
        for coefficient, column in zip(row.coefficients, row.columns, strict=True):
            program.costs[column] += sign * coefficient
        program.rows[position], self._limit = row._replace(is_goal=bool(sign)), sign * row.bound

    @property
    def cutoff(self) -> int:
        """The most that a solution can cost and still be wanted."""
        if not self._is_objective or (best := self._incumbent.cost) is None:
            return self._limit
        return max(-MAX_MAGNITUDE, min(self._limit, (best - 1 - self._offset) // self._unit))

    def offer(self, program: Program, point: list[int]) -> None:
        cost = program.base + sum(map(mul, point, program.costs)) if self._is_objective else 0
        self._incumbent.offer(self._offset + self._unit * cost, partial(program.decode, point))

    def rule_out(self, cost: int) -> None:
        """No wanted solution costs this or less."""
        if cost >= self.cutoff:
            self._incumbent.exhaust()
        elif self._is_objective:
            bound = self._offset + self._unit * (cost + 1)
            self._own_bound = bound if bound > self._incumbent.bound else -math.inf
            self._incumbent.raise_bound(bound)

    @property
    def is_behind(self) -> bool:
        """Whether the SAT search has the better bound."""
        return self._own_bound < self._incumbent.bound


def _direction(program: Program, equation: int) -> int:
    """The sign with which the inequalities resist minimising an equation's sum, or 0 if they take no side."""
    resistance = [0] * len(program.widths)  # how many more oppose a column's rise than its fall
    for row in program.rows:
        if not row.is_equation:
            for coefficient, column in zip(row.coefficients, row.columns, strict=True):
                resistance[column] += 1 if coefficient > 0 else -1
    row = program.rows[equation]
    pull = sum(map(mul, row.coefficients, map(resistance.__getitem__, row.columns)))
    return (pull < 0) - (pull > 0)
