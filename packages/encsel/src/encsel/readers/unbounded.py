"""Bounds for FlatZinc's `var int`, taken from the constraints. Guessing a range could give a wrong answer."""

import math
from collections.abc import Collection
from typing import Any

from combicore.csp.constraints import Constraint, Function, Linear, Member, Relation
from combicore.csp.domain import Domain
from combicore.csp.model import Model
from combicore.csp.ranges import function_range
from combicore.deadline import Deadline

_INFINITY: Any = math.inf
UNBOUNDED = Domain(-_INFINITY, _INFINITY)


def infer_bounds(model: Model, unbounded: Collection[int], deadline: Deadline) -> list[int]:
    """Give each missing bound the first value that a constraint implies. Returns who still lacks one."""
    domains = model.domains
    uses: dict[int, list[Constraint]] = {variable: [] for variable in unbounded}
    for constraint in deadline.watch(model.constraints):
        for variable in uses.keys() & constraint.variables:
            uses[variable].append(constraint)
    waiting = {id(constraint): constraint for constraints in uses.values() for constraint in constraints}
    while waiting:
        deadline.check()
        for variable, low, high in _implied(waiting.popitem()[1], domains):
            old = domains[variable]
            new = Domain(
                low if old.low == UNBOUNDED.low else old.low, high if old.high == UNBOUNDED.high else old.high
            )
            if variable in uses and new != old:
                domains[variable] = new
                waiting |= {id(constraint): constraint for constraint in uses[variable]}
    return [variable for variable in unbounded if not _is_bounded(domains[variable])]


def _is_bounded(domain: Domain) -> bool:
    return domain.low != UNBOUNDED.low and domain.high != UNBOUNDED.high


def _implied(constraint: Constraint, domains: list[Domain]) -> list[tuple[int, int, int]]:
    match constraint:
        case Member(variable, allowed):
            return [(variable, allowed.low, allowed.high)]
        case Function(operator, arguments, result) if all(_is_bounded(domains[a]) for a in arguments):
            image = function_range(operator, [domains[argument] for argument in arguments])
            return [(result, image.low, image.high)]
        case Linear(coefficients, variables, Relation.EQUAL, bound):
            sides = (Linear.comparing(coefficients, variables, side, bound) for side in ("<=", ">="))
            return [bounds for side in sides for bounds in _implied(side, domains)]
        case Linear(relation=Relation.AT_MOST):
            return _implied_by_inequality(constraint, domains)
    return []


def _implied_by_inequality(inequality: Linear, domains: list[Domain]) -> list[tuple[int, int, int]]:
    terms = [(c, v, domains[v].low if c > 0 else domains[v].high) for c, v in inequality.terms() if c]
    open_terms = [term for term in terms if abs(term[2]) == _INFINITY]
    room = inequality.bound - sum(c * end for c, _, end in terms if abs(end) != _INFINITY)
    implied = []
    for c, variable, end in terms if not open_terms else open_terms if len(open_terms) == 1 else ():
        most = (room if open_terms else room + c * end) // abs(c)
        implied.append((variable, UNBOUNDED.low, most) if c > 0 else (variable, -most, UNBOUNDED.high))
    return implied
