"""Keep only the half of each definition that its uses need: half reification, for integers as well.

If every use of y = f(x) is glad of a smaller y, then y ≥ f(x) is enough, and a solution is mended by
computing y afterwards. Definitions are settled from the outside in: one is ready when all other
constraints on its result are settled, and then tells its arguments what is wanted of them.
"""

from collections.abc import Iterator, Sequence

from combicore.csp.constraints import (
    Clause,
    Constraint,
    Function,
    Linear,
    Member,
    Operator,
    Reified,
    Relation,
    variable_of,
)
from combicore.csp.domain import BOOLEAN, Domain
from combicore.deadline import Deadline
from encsel.presolve.images import cuts_gaps, function_image, solved_for, sum_image
from encsel.presolve.inlining import bounds_on_sum
from encsel.presolve.problem import Definition, Problem, Relaxed, Want, signed

# Trying each variable of a long equation as its result would take quadratic time.
_MAX_TRIES = 3


def relax_definitions(problem: Problem, deadline: Deadline) -> None:
    _Relaxer(problem).run(deadline)


def _may_define(constraint: Constraint) -> bool:
    if isinstance(constraint, Linear):
        return constraint.relation is Relation.EQUAL
    return isinstance(constraint, Function | Reified)


def _passed_on(constraint: Constraint, want: int, domains: Sequence[Domain]) -> Iterator[tuple[int, int]]:
    """What is wanted of each argument, if `want` is wanted of a condition's truth or a function's value."""
    match constraint:
        case Linear(relation=Relation.AT_MOST):
            yield from ((variable, signed(want, -c)) for c, variable in constraint.terms())
        case Clause(literals):
            yield from ((variable_of(literal), signed(want, literal)) for literal in literals)
        case Linear() | Member():
            yield from ((variable, Want.EXACT) for variable in constraint.variables)
        case Function(Operator.ELEMENT, [index, *entries]):
            yield index, Want.EXACT
            yield from ((entry, want) for entry in entries)
        case Function(operator, arguments):
            is_rising = operator in (Operator.MAXIMUM, Operator.MINIMUM) or (
                operator is Operator.TIMES and all(domains[argument].low >= 0 for argument in arguments)
            )
            yield from ((argument, want if is_rising else Want.EXACT) for argument in arguments)


class _Relaxer:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._domains = problem.domains
        self._wants = [0] * len(problem.domains)
        self._unsettled: dict[int, Definition] = {}
        self._open_uses = [0] * len(problem.domains)
        # The sum of the positions of those uses: when one is left, that is its position.
        self._open_positions = [0] * len(problem.domains)
        self._tries = [0] * len(problem.constraints)

    def run(self, deadline: Deadline) -> None:
        problem = self._problem
        constraints, problem.constraints = problem.constraints, []
        for variable, cost in problem.costs.items():
            self._wants[variable] |= signed(Want.SMALL, cost)
        for variable in problem.kept:
            self._wants[variable] = Want.EXACT
        for position, constraint in deadline.watch(enumerate(constraints)):
            if _may_define(constraint) and isinstance(constraint, Definition):
                self._unsettled[position] = constraint
                self._count_uses(position, constraint, 1)
            else:
                self._keep(constraint)
        # Widest first, since the sum in an equation is wider than its terms.
        ready = [variable for variable, uses in enumerate(self._open_uses) if uses == 1]
        ready.sort(key=lambda variable: self._domains[variable].size)
        while ready:
            deadline.check()
            ready += self._settle(ready.pop())
        problem.constraints += self._unsettled.values()

    def _count_uses(self, position: int, definition: Definition, change: int) -> None:
        for variable in definition.variables:
            self._open_uses[variable] += change
            self._open_positions[variable] += change * position

    def _keep(self, constraint: Constraint) -> None:
        self._problem.constraints.append(constraint)
        self._pass_on(constraint, Want.LARGE)

    def _pass_on(self, constraint: Constraint, want: int) -> None:
        for variable, passed in _passed_on(constraint, want, self._domains):
            self._wants[variable] |= passed

    def _settle(self, variable: int) -> list[int]:
        """Relax the one open constraint on `variable`, if it defines it. Returns who is ready next."""
        if self._open_uses[variable] != 1 or self._wants[variable] == Want.EXACT:
            return []
        position = self._open_positions[variable]
        definition, domain = self._unsettled[position], self._domains[variable]
        image = self._image(position, variable)
        if image is None or cuts_gaps(domain, image):
            return []
        want = self._wants[variable]
        want |= (Want.LARGE if image.low < domain.low else 0) | (
            Want.SMALL if image.high > domain.high else 0
        )
        if want == Want.EXACT:
            return []
        if want:
            self._relax(definition, variable, image, want)
        self._problem.eliminated.append((variable, definition))
        self._count_uses(position, self._unsettled.pop(position), -1)
        return [argument for argument in definition.variables if self._open_uses[argument] == 1]

    def _image(self, position: int, variable: int) -> Domain | None:
        """The values that a constraint gives to `variable`, or None if it does not define it."""
        match definition := self._unsettled[position]:
            case Reified(literal) if variable_of(literal) == variable:
                return BOOLEAN
            case Function(result=result) if result == variable:
                return function_image(definition, self._domains)
            case Linear(coefficients, variables) if self._tries[position] < _MAX_TRIES:
                self._tries[position] += 1
                if abs(coefficients[variables.index(variable)]) == 1:
                    return sum_image(*solved_for(definition, variable), self._domains)
        return None

    def _relax(self, definition: Definition, variable: int, image: Domain, want: int) -> None:
        match definition:
            case Reified(literal, condition):
                self._problem.relaxed.append(Relaxed(definition, signed(want, literal)))
                self._pass_on(condition, signed(want, literal))
            case Function():
                self._problem.relaxed.append(Relaxed(definition, want))
                self._pass_on(definition, want)
            case Linear() if not self._wants[variable]:
                for bound in bounds_on_sum(*solved_for(definition, variable), image, self._domains[variable]):
                    self._keep(bound)
            case Linear(coefficients, variables, _, bound):
                is_at_most = signed(want, coefficients[variables.index(variable)]) == Want.LARGE
                self._keep(Linear.comparing(coefficients, variables, "<=" if is_at_most else ">=", bound))
