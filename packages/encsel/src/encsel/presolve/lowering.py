"""Division, remainders and powers, rewritten with products, so that later stages need not know them."""

from combicore.csp.constraints import Function, Operator
from combicore.csp.expression import Operand, Variable
from combicore.csp.model import Model
from combicore.deadline import Deadline
from combicore.errors import LimitError

MAX_POWER_BITS = 4096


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
    bases, results = model.domains[base.index], model.domains[function.result]
    # Past this exponent only the bases -1, 0 and 1 fit the result, and their powers repeat.
    top = min(max(exponents.high, 0), max(-results.low, results.high, 1).bit_length())
    if top * max(-bases.low, bases.high).bit_length() > MAX_POWER_BITS:
        raise LimitError(f"a power may have at most {MAX_POWER_BITS:,} bits")
    powers: list[Operand] = [1]
    while len(powers) <= top:
        powers.append(model.apply("times", powers[-1], base))
    if exponents.low >= 0 and exponents.high <= top:
        model.add(model.apply("element", exponent, *powers) == Variable(function.result))
        return
    is_negative, is_huge = model.reify(exponent < 0), model.reify(exponent > top)
    magnitude = model.apply("absolute", base)
    is_tiny, is_odd = model.reify(magnitude <= 1), model.bool_var()
    model.add(exponent == 2 * model.int_var(exponents.low // 2, exponents.high // 2) + is_odd)
    model.add(is_huge <= is_tiny, is_negative <= magnitude)
    # A negative exponent gives 1 divided by the power, rounded towards zero.
    repeating = model.apply("element", is_tiny, 0, model.apply("element", is_odd, magnitude, base))
    usual = model.apply("element", model.apply("minimum", model.apply("maximum", exponent, 0), top), *powers)
    model.add(model.apply("element", is_negative + is_huge, usual, repeating) == Variable(function.result))


_RULES = {Operator.DIVIDE: _lower_division, Operator.MODULO: _lower_division, Operator.POWER: _lower_power}
