"""Bounds on the value of a sum or a function, given the domains of its variables."""

from collections.abc import Iterable, Sequence

from combicore.csp.constraints import Operator
from combicore.csp.domain import Domain
from combicore.errors import LimitError

MAX_EXPONENT = 1024
MAX_PRODUCT_BITS = 2**16


def sum_range(terms: Iterable[tuple[int, int]], domains: Sequence[Domain]) -> tuple[int, int]:
    """The least and the greatest value of Σ coefficient · variable."""
    low = high = 0
    for coefficient, variable in terms:
        domain = domains[variable]
        if coefficient > 0:
            low += coefficient * domain.low
            high += coefficient * domain.high
        else:
            low += coefficient * domain.high
            high += coefficient * domain.low
    return low, high


def _check_bits(bits: int) -> None:
    """A chain of squares would otherwise double the length of a bound at each step."""
    if bits > MAX_PRODUCT_BITS:
        raise LimitError(f"a product or a power may have at most {MAX_PRODUCT_BITS:,} bits")


def function_range(operator: Operator, arguments: Sequence[Domain]) -> Domain:
    """An interval that holds every value of the function."""
    first, last = arguments[0], arguments[-1]
    magnitude = max(-first.low, first.high)
    match operator:
        case Operator.TIMES:
            _check_bits(magnitude.bit_length() + max(-last.low, last.high).bit_length())
            corners = [a * b for a in (first.low, first.high) for b in (last.low, last.high)]
            return Domain(min(corners), max(corners))
        case Operator.DIVIDE:
            return Domain(0 if first.low >= 0 and last.low >= 0 else -magnitude, magnitude)
        case Operator.MODULO:
            largest = max(-last.low, last.high) - 1
            return Domain(min(0, max(first.low, -largest)), max(0, min(first.high, largest)))
        case Operator.POWER:
            if last.high > MAX_EXPONENT:
                raise LimitError(f"an exponent may be at most {MAX_EXPONENT}, not {last.high}")
            _check_bits(magnitude.bit_length() * last.high)
            largest = max(1, magnitude ** max(0, last.high))
            return Domain(0 if first.low >= 0 else -largest, largest)
        case Operator.ABSOLUTE:
            return Domain(max(0, first.low, -first.high), magnitude)
        case Operator.MAXIMUM | Operator.MINIMUM:
            pick = max if operator is Operator.MAXIMUM else min
            return Domain(pick(d.low for d in arguments), pick(d.high for d in arguments))
        case Operator.ELEMENT:
            return Domain(min(d.low for d in arguments[1:]), max(d.high for d in arguments[1:]))
