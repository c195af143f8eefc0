"""The values that a definition can give, with their gaps where those are cheap to find.

Gaps matter because the order encoding spends a variable on each value: 1000 · x has no more than x.
"""

from collections.abc import Sequence
from itertools import product
from math import gcd, prod

from combicore.csp.constraints import Function, Linear, Operator
from combicore.csp.domain import Domain
from combicore.csp.ranges import function_range, sum_range

MAX_LISTED = 1024
"""The most values that are listed to show a gap."""
MAX_LISTED_TERMS = 4


def _has_few_cases(domains: Sequence[Domain], hull: Domain) -> bool:
    return len(domains) <= MAX_LISTED_TERMS and prod(d.size for d in domains) < min(MAX_LISTED, hull.size)


def solved_for(equation: Linear, variable: int) -> tuple[list[tuple[int, int]], int]:
    """The terms and the constant whose sum is `variable`, which must have the coefficient 1 or -1."""
    unit = equation.coefficients[equation.variables.index(variable)]
    return [(-unit * c, other) for c, other in equation.terms() if other != variable], unit * equation.bound


def _spacing(domain: Domain) -> int:
    """The greatest step of which all distances between values are multiples."""
    return gcd(*(value - domain.low for value in domain.listed)) if domain.listed else int(domain.size > 1)


def sum_image(terms: Sequence[tuple[int, int]], constant: int, domains: Sequence[Domain]) -> Domain:
    low, high = sum_range(terms, domains)
    hull = Domain(constant + low, constant + high)
    if _has_few_cases([domains[variable] for _, variable in terms], hull):
        multiples = [[c * value for value in domains[variable].values] for c, variable in terms]
        return Domain.of(constant + sum(case) for case in product(*multiples))
    step = gcd(*(c * _spacing(domains[variable]) for c, variable in terms))
    if step > 1 and hull.size <= step * MAX_LISTED:
        return Domain.of(range(hull.low, hull.high + 1, step))
    return hull


def function_image(function: Function, domains: Sequence[Domain]) -> Domain:
    """For an element, the index must already be held to the array."""
    if function.operator is Operator.ELEMENT:
        positions = domains[function.arguments[0]].values
        return _union([domains[function.arguments[1 + position]] for position in positions])
    arguments = [domains[variable] for variable in function.arguments]
    hull = function_range(function.operator, arguments)
    if function.operator is Operator.TIMES:
        left, right = arguments
        if function.arguments[0] == function.arguments[1] and left.size <= MAX_LISTED:
            return Domain.of(value * value for value in left.values)
        if _has_few_cases(arguments, hull):
            return Domain.of(a * b for a, b in product(left.values, right.values))
    elif function.operator is Operator.ABSOLUTE:
        return Domain.of(map(abs, arguments[0].listed)) if arguments[0].listed else hull
    elif all(domain.listed or domain.size == 1 for domain in arguments):
        return hull & _union(arguments)
    return hull


def _union(domains: Sequence[Domain]) -> Domain:
    if sum(domain.size - 1 for domain in domains) <= MAX_LISTED:
        return Domain.of(value for domain in domains for value in domain.values)
    return Domain(min(domain.low for domain in domains), max(domain.high for domain in domains))


def cuts_gaps(domain: Domain, image: Domain) -> bool:
    """Whether `domain` rules out values of `image` other than by its two bounds."""
    if domain.listed is None:
        return False
    inside = image.between(domain.low, domain.high)
    return (inside & domain).size < inside.size
