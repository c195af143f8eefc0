"""The model as presolve rewrites it, and the way back to values of the original variables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

from combicore.csp.constraints import Constraint, Function, Linear, Reified, Values
from combicore.csp.domain import Domain
from combicore.csp.model import Model, Objective
from combicore.deadline import Deadline

Definition = Linear | Function | Reified


class Infeasible(Exception):
    """The problem has no solution."""


class Want(IntEnum):
    """Which values of a variable its uses are glad of. These are bit flags; for a Boolean, LARGE is true."""

    NOTHING = 0
    SMALL = 1
    LARGE = 2
    EXACT = 3


def signed(want: int, sign: int) -> int:
    """What is wanted of x, if `want` is wanted of sign · x."""
    return want if sign >= 0 or want in (Want.NOTHING, Want.EXACT) else Want.EXACT - want


class Relaxed(NamedTuple):
    """Half of a definition: its result, or literal, is at least (SMALL) or at most (LARGE) the true value."""

    definition: Function | Reified
    want: int


@dataclass
class Problem:
    """Minimise offset + Σ cost · variable. Constraints are shared with the model: never edit one."""

    domains: list[Domain]
    constraints: list[Constraint]
    costs: dict[int, int]
    offset: int = 0
    kept: set[int] = field(default_factory=set)
    """Variables that are neither eliminated nor relaxed."""
    merged: dict[int, int] = field(default_factory=dict)
    """Variables that gave way to an equal one."""
    relaxed: list[Relaxed] = field(default_factory=list)
    eliminated: list[tuple[int, Definition]] = field(default_factory=list)
    """Variables with the definitions that give their values. Each may rest on later ones only."""

    @classmethod
    def from_model(cls, model: Model) -> "Problem":
        if any(domain.low > domain.high for domain in model.domains):
            raise Infeasible
        terms, constant, maximize = model.objective or Objective({})
        sign = -1 if maximize else 1
        costs = {variable: sign * cost for variable, cost in terms.items()}
        return cls(list(model.domains), list(model.constraints), costs, sign * constant)

    def require_better_than(self, values: Values) -> None:
        cost = sum(cost * values[variable] for variable, cost in self.costs.items())
        self.constraints.append(Linear.comparing(list(self.costs.values()), list(self.costs), "<", cost))

    def occurrences(self, deadline: Deadline) -> list[list[int]]:
        """The positions of the constraints that hold each variable, once for each time they do."""
        positions: list[list[int]] = [[] for _ in self.domains]
        for position, constraint in deadline.watch(enumerate(self.constraints)):
            for variable in constraint.variables:
                positions[variable].append(position)
        return positions

    def values_in_use(self) -> Counter[int]:
        """For each size of domain, that size times the number of uses of such variables."""
        constraints = chain(self.constraints, (relaxed.definition for relaxed in self.relaxed))
        totals: Counter[int] = Counter()
        for variable, uses in Counter(chain.from_iterable(c.variables for c in constraints)).items():
            totals[self.domains[variable].size] += self.domains[variable].size * uses
        return totals


def restored(values: list[int], eliminated: Sequence[tuple[int, Definition]]) -> list[int]:
    """Turn a solution of a problem into one of its model, in place."""
    for variable, definition in reversed(eliminated):
        match definition:
            case Linear():
                values[variable] = 0
                unit = definition.coefficients[definition.variables.index(variable)]
                values[variable] = unit * (definition.bound - definition.total(values))
            case _:
                values[variable] = definition.evaluate(values) or 0
    return values
