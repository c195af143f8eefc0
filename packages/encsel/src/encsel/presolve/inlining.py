"""Recover whole sums: put the terms of a sum in place of the variable that only names it.

Flattening cuts a long sum into a chain of short equations, and always names the objective. Whole sums
need no literals for the partial ones, and show the search which terms cost what.
"""

from collections import deque

from combicore.csp.constraints import Constraint, Linear, Reified, Relation
from combicore.csp.domain import Domain
from combicore.deadline import Deadline
from encsel.presolve.images import cuts_gaps, solved_for, sum_image
from encsel.presolve.problem import Problem

# Each step copies the sum so far, so an unlimited chain would take quadratic time.
_MAX_TERMS = 500


def inline_sums(problem: Problem, deadline: Deadline) -> None:
    _Inliner(problem, deadline).run()


def bounds_on_sum(terms: list[tuple[int, int]], constant: int, image: Domain, domain: Domain) -> list[Linear]:
    """The inequalities that keep a sum, whose values are `image`, within the bounds of `domain`."""
    coefficients, variables = [c for c, _ in terms], [variable for _, variable in terms]
    sides = [(">=", domain.low, image.low < domain.low), ("<=", domain.high, image.high > domain.high)]
    return [
        Linear.comparing(coefficients, variables, c, bound - constant) for c, bound, cuts in sides if cuts
    ]


def _sum_in(constraint: Constraint | None, variable: int) -> Linear | None:
    """The sum that holds `variable`, if a longer one would serve as well."""
    if isinstance(constraint, Reified) and variable not in (constraint.literal, ~constraint.literal):
        condition = constraint.condition
        return condition if isinstance(condition, Linear) and condition.relation is Relation.AT_MOST else None
    is_sum = isinstance(constraint, Linear) and constraint.relation is not Relation.DIFFERENT
    return constraint if isinstance(constraint, Linear) and is_sum else None


def _substitute(terms: dict[int, int], variable: int, replacement: list[tuple[int, int]]) -> int:
    """Returns the coefficient that `variable` had."""
    factor = terms.pop(variable)
    for coefficient, other in replacement:
        terms[other] = terms.get(other, 0) + factor * coefficient
    return factor


class _Inliner:
    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self._problem = problem
        self._deadline = deadline
        self._constraints: list[Constraint | None] = list(problem.constraints)
        self._uses = [set(positions) for positions in deadline.watch(problem.occurrences(deadline))]

    def run(self) -> None:
        for variable, uses in self._deadline.watch(enumerate(self._uses)):
            if len(uses) == 2 and self._is_replaceable(variable) and variable not in self._problem.costs:
                first, second = sorted(uses)
                if not self._inline(variable, first, second):
                    self._inline(variable, second, first)
        waiting = deque(self._problem.costs)
        while waiting:
            self._deadline.check()
            waiting += self._inline_cost(waiting.popleft())
        self._problem.constraints = [constraint for constraint in self._constraints if constraint is not None]

    def _is_replaceable(self, variable: int) -> bool:
        return self._problem.domains[variable].size > 2 and variable not in self._problem.kept

    def _definition(self, variable: int, position: int) -> Linear | None:
        equation = self._constraints[position]
        if not isinstance(equation, Linear) or equation.relation is not Relation.EQUAL:
            return None
        return equation if abs(equation.coefficients[equation.variables.index(variable)]) == 1 else None

    def _inline(self, variable: int, source: int, target: int) -> bool:
        consumer = self._constraints[target]
        equation, linear = self._definition(variable, source), _sum_in(consumer, variable)
        if equation is None or linear is None or len(equation.variables) + len(linear.variables) > _MAX_TERMS:
            return False
        terms, constant = solved_for(equation, variable)
        image = sum_image(terms, constant, self._problem.domains)
        if (image & self._problem.domains[variable]).size < image.size:
            return False
        merged = dict(zip(linear.variables, linear.coefficients, strict=True))
        bound = linear.bound - constant * _substitute(merged, variable, terms)
        whole = Linear(list(merged.values()), list(merged), linear.relation, bound)
        self._place(target, Reified(consumer.literal, whole) if isinstance(consumer, Reified) else whole)
        self._eliminate(variable, source, equation)
        return True

    def _inline_cost(self, variable: int) -> list[int]:
        """Replace a variable of the objective that has no other use. Returns the variables it is made of."""
        if len(self._uses[variable]) != 1 or not self._is_replaceable(variable):
            return []
        (source,) = self._uses[variable]
        if (equation := self._definition(variable, source)) is None:
            return []
        terms, constant = solved_for(equation, variable)
        image, domain = sum_image(terms, constant, self._problem.domains), self._problem.domains[variable]
        if cuts_gaps(domain, image):
            return []
        self._problem.offset += constant * _substitute(self._problem.costs, variable, terms)
        self._eliminate(variable, source, equation)
        for inequality in bounds_on_sum(terms, constant, image, domain):
            self._constraints.append(None)
            self._place(len(self._constraints) - 1, inequality)
        return [other for _, other in terms]

    def _place(self, position: int, constraint: Constraint) -> None:
        self._constraints[position] = constraint
        for variable in constraint.variables:
            self._uses[variable].add(position)

    def _eliminate(self, variable: int, position: int, equation: Linear) -> None:
        self._constraints[position] = None
        for other in equation.variables:
            self._uses[other].discard(position)
        self._uses[variable].clear()
        self._problem.eliminated.append((variable, equation))
