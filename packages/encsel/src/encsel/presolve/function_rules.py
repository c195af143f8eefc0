"""Propagation for products, absolute values, extremes and elements."""

from combicore.csp.constraints import Clause, Constraint, Function, Linear, Operator, Reified, Relation
from combicore.csp.domain import Domain
from encsel.presolve.images import function_image
from encsel.presolve.store import Store


def simplify_function(store: Store, function: Function) -> Constraint:
    function = Function(
        function.operator, list(map(store.find, function.arguments)), store.find(function.result)
    )
    if function.operator is Operator.ELEMENT:
        _narrow_index(store, function)
    store.restrict(function.result, function_image(function, store.domains))
    return _RULES[function.operator](store, function)


def _multiple(result: int, factor: int, variable: int) -> Linear:
    return Linear((1, -factor), (result, variable), Relation.EQUAL, 0)


def _simplify_product(store: Store, product: Function) -> Constraint:
    left, right = product.arguments
    for factor, other in ((left, right), (right, left)):
        domain = store.domains[factor]
        if domain.size == 1:
            return _multiple(product.result, domain.low, other)
        if domain.low > 0 and store.domains[other].low >= 0:
            result = store.domains[product.result]
            store.bound(other, -(-result.low // domain.high), result.high // domain.low)
    if all(
        store.domains[factor].low >= 0 and store.domains[factor].high <= 1 for factor in product.variables
    ):
        return Reified(~product.result, Clause((~left, ~right)))
    return product


def _simplify_absolute(store: Store, absolute: Function) -> Constraint:
    (argument,), magnitude = absolute.arguments, store.domains[absolute.result].high
    store.bound(argument, -magnitude, magnitude)
    domain = store.domains[argument]
    if domain.low < 0 < domain.high:
        return absolute
    return _multiple(absolute.result, 1 if domain.low >= 0 else -1, argument)


def _simplify_extreme(store: Store, extreme: Function) -> Constraint:
    domains, result = store.domains, store.domains[extreme.result]
    is_maximum = extreme.operator is Operator.MAXIMUM
    for argument in extreme.arguments:
        domain = domains[argument]
        store.bound(argument, *((domain.low, result.high) if is_maximum else (result.low, domain.high)))
    if is_maximum:
        leader = max(extreme.arguments, key=lambda argument: domains[argument].low)
        rivals = [argument for argument in extreme.arguments if domains[argument].high > domains[leader].low]
    else:
        leader = min(extreme.arguments, key=lambda argument: domains[argument].high)
        rivals = [argument for argument in extreme.arguments if domains[argument].low < domains[leader].high]
    arguments = list(dict.fromkeys([leader, *rivals]))
    if len(arguments) == 1:
        return _multiple(extreme.result, 1, leader)
    return Function(extreme.operator, arguments, extreme.result)


def _narrow_index(store: Store, element: Function) -> None:
    index, *entries = element.arguments
    result = store.domains[element.result]

    def can_match(entry: Domain) -> bool:
        if entry.low == entry.high:
            return entry.low in result
        return entry.low <= result.high and result.low <= entry.high

    positions = store.domains[index].between(0, len(entries) - 1).values
    store.restrict(index, Domain.of(p for p in positions if can_match(store.domains[entries[p]])))


def _simplify_element(store: Store, element: Function) -> Constraint:
    index = store.domains[element.arguments[0]]
    return element if index.size > 1 else _multiple(element.result, 1, element.arguments[1 + index.low])


_RULES = {
    Operator.TIMES: _simplify_product,
    Operator.ABSOLUTE: _simplify_absolute,
    Operator.MAXIMUM: _simplify_extreme,
    Operator.MINIMUM: _simplify_extreme,
    Operator.ELEMENT: _simplify_element,
}
