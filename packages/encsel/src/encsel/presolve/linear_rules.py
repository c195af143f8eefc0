"""Propagation for linear constraints."""

from math import gcd

from combicore.csp.constraints import Linear, Relation
from combicore.csp.domain import Domain
from combicore.csp.ranges import sum_range
from encsel.presolve.images import MAX_LISTED, solved_for, sum_image
from encsel.presolve.store import Store

_MAX_UNITS_FOR_GAPS = 3


def reduce_linear(store: Store, linear: Linear) -> Linear | bool:
    """The constraint over distinct, unfixed variables in lowest terms, or its truth if that is settled."""
    terms: dict[int, int] = {}
    bound, relation = linear.bound, linear.relation
    for coefficient, variable in linear.terms():
        variable = store.find(variable)
        domain = store.domains[variable]
        if domain.low == domain.high:
            bound -= coefficient * domain.low
        elif total := terms.get(variable, 0) + coefficient:
            terms[variable] = total
        else:
            terms.pop(variable, None)
    coefficients = list(terms.values())
    if (divisor := gcd(*coefficients)) > 1:
        if bound % divisor and relation is not Relation.AT_MOST:
            return relation is Relation.DIFFERENT
        coefficients, bound = [coefficient // divisor for coefficient in coefficients], bound // divisor
    reduced = Linear(coefficients, list(terms), relation, bound)
    truth = _truth(store, reduced)
    return reduced if truth is None else truth


def _truth(store: Store, linear: Linear) -> bool | None:
    low, high = sum_range(linear.terms(), store.domains)
    if linear.relation is Relation.AT_MOST:
        return None if low <= linear.bound < high else high <= linear.bound
    if len(linear.variables) == 1:
        can_be_equal = linear.coefficients[0] * linear.bound in store.domains[linear.variables[0]]
    else:
        can_be_equal = low <= linear.bound <= high
    return None if can_be_equal and low < high else can_be_equal == (linear.relation is Relation.EQUAL)


def enforce_linear(store: Store, linear: Linear) -> Linear | None:
    """Narrow domains by a reduced constraint. Returns it, unless they now say all that it does."""
    if linear.relation is Relation.DIFFERENT:
        return _remove_value(store, linear) if len(linear.variables) == 1 else linear
    if linear.relation is Relation.EQUAL and not linear.bound and linear.coefficients in ([1, -1], [-1, 1]):
        store.merge(*linear.variables)
        return None
    _narrow_bounds(store, linear)
    if linear.relation is Relation.EQUAL:
        _narrow_to_images(store, linear)
    return linear if len(linear.variables) > 1 else None


def _narrow_bounds(store: Store, linear: Linear) -> None:
    low, high = sum_range(linear.terms(), store.domains)
    may_rise = linear.bound - low
    may_fall = high - linear.bound if linear.relation is Relation.EQUAL else high - low
    for coefficient, variable in linear.terms():
        domain = store.domains[variable]
        up, down = (may_rise, may_fall) if coefficient > 0 else (may_fall, may_rise)
        store.bound(variable, domain.high - down // abs(coefficient), domain.low + up // abs(coefficient))


def _narrow_to_images(store: Store, equation: Linear) -> None:
    """Carry gaps over to the variables for which the equation can be solved."""
    units = [variable for coefficient, variable in equation.terms() if abs(coefficient) == 1]
    for variable in units if len(units) <= _MAX_UNITS_FOR_GAPS else ():
        if store.domains[variable].size > 2:
            store.restrict(variable, sum_image(*solved_for(equation, variable), store.domains))


def _remove_value(store: Store, linear: Linear) -> Linear | None:
    variable, value = linear.variables[0], linear.coefficients[0] * linear.bound
    domain = store.domains[variable]
    if value in (domain.low, domain.high):
        store.bound(variable, domain.low + (value == domain.low), domain.high - (value == domain.high))
    elif domain.size <= MAX_LISTED:
        store.restrict(variable, Domain.of(other for other in domain.values if other != value))
    else:
        return linear
    return None
