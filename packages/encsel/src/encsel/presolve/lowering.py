"""Division, remainders and powers, rewritten with products, so that later stages need not know them."""

from combicore.csp.constraints import Function, Operator
from combicore.csp.expression import Operand, Variable
from combicore.csp.model import Model
from combicore.deadline import Deadline
from combicore.errors import UnsupportedError

MAX_EXPONENT = 64


def lower(model: Model, deadline: Deadline) -> Model:
    """A copy of `model` with the same variables first."""
    lowered = Model()
    lowered.domains, lowered.objective = list(model.domains), model.objective
    for constraint in deadline.watch(model.constraints):
        if isinstance(constraint, Function) and constraint.operator in _RULES:
            _RULES[constraint.operator](lowered, constraint)
        else:
            lowered.constraints.append(constraint)
    return lowered


def _lower_division(model: Model, function: Function) -> None:
    dividend, divisor = map(Variable, function.arguments)
    domain = model.domains[dividend.index]
    magnitude = max(abs(domain.low), abs(domain.high))
    result, other = Variable(function.result), model.int_var(-magnitude, magnitude)
    quotient, remainder = (result, other) if function.operator is Operator.DIVIDE else (other, result)
    model.add(
        model.apply("times", quotient, divisor) + remainder == dividend,
        model.apply("absolute", remainder) < model.apply("absolute", divisor),
        # The remainder has the dividend's sign.
        model.reify(remainder > 0) <= model.reify(dividend > 0),
        model.reify(remainder < 0) <= model.reify(dividend < 0),
    )


def _lower_power(model: Model, function: Function) -> None:
    base, exponent = map(Variable, function.arguments)
    exponents = model.domains[exponent.index]
    if exponents.low < 0 or exponents.high > MAX_EXPONENT:
        raise UnsupportedError(f"powers are supported only for exponents from 0 to {MAX_EXPONENT}")
    powers: list[Operand] = [1]
    while len(powers) <= exponents.high:
        powers.append(model.apply("times", powers[-1], base))
    model.add(model.apply("element", exponent, *powers) == Variable(function.result))


_RULES = {Operator.DIVIDE: _lower_division, Operator.MODULO: _lower_division, Operator.POWER: _lower_power}
