"""The state of propagation: domains, merged variables, and the constraints that are due another look."""

from collections import deque

from combicore.csp.constraints import Linear, Relation, variable_of
from combicore.csp.domain import Domain
from combicore.deadline import Deadline
from encsel.presolve.problem import Infeasible, Problem

# Bounds can creep a step at a time (x < y < x), so looking again is rationed. The solver finds the rest.
_LOOKS_PER_OCCURRENCE = 12
_FREE_LOOKS = 50_000


class Store:
    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self.domains = problem.domains
        self.due = deque(range(len(problem.constraints)))
        self.is_due = [True] * len(problem.constraints)
        self._problem = problem
        self._watchers = problem.occurrences(deadline)
        self._representatives = list(range(len(self.domains)))
        self._lengths = [len(constraint.variables) for constraint in deadline.watch(problem.constraints)]
        self._ration = _FREE_LOOKS + _LOOKS_PER_OCCURRENCE * sum(self._lengths)

    def find(self, variable: int) -> int:
        """The variable that stands for all those merged with this one."""
        while (representative := self._representatives[variable]) != variable:
            variable = representative
        return variable

    def find_literal(self, literal: int) -> int:
        return self.find(literal) if literal >= 0 else ~self.find(~literal)

    def truth(self, literal: int) -> bool | None:
        domain = self.domains[variable_of(literal)]
        return None if domain.low < domain.high else (domain.low == 1) == (literal >= 0)

    def assign(self, literal: int, truth: bool = True) -> None:
        value = int(truth == (literal >= 0))
        self.bound(variable_of(literal), value, value)

    def bound(self, variable: int, low: int, high: int) -> None:
        domain = self.domains[variable]
        if low > domain.low or high < domain.high:
            self._shrink(variable, domain.between(low, high))

    def restrict(self, variable: int, allowed: Domain) -> None:
        domain = self.domains[variable]
        narrowed = domain & allowed
        if narrowed is not domain and narrowed.size < domain.size:
            self._shrink(variable, narrowed)

    def merge(self, first: int, second: int) -> None:
        """Make two representatives one."""
        gone, kept = sorted((first, second), key=lambda variable: len(self._watchers[variable]))
        self.restrict(kept, self.domains[gone])
        self._representatives[gone] = self._problem.merged[gone] = kept
        self._problem.eliminated.append((gone, Linear((1, -1), (gone, kept), Relation.EQUAL, 0)))
        self._wake(gone)
        self._watchers[kept] += self._watchers[gone]

    def _shrink(self, variable: int, domain: Domain) -> None:
        if domain.low > domain.high:
            raise Infeasible
        self.domains[variable] = domain
        if self._ration > 0:
            self._wake(variable)

    def _wake(self, variable: int) -> None:
        self._ration -= len(self._watchers[variable])
        for position in self._watchers[variable]:
            if not self.is_due[position]:
                self.is_due[position] = True
                self.due.append(position)
                self._ration -= self._lengths[position]
