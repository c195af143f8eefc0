"""All of arithmetic, with Python's meaning as in ProbLog. The kernels handle the common cases themselves."""

import math
import operator
import sys
from collections.abc import Callable
from typing import Any

from combicore.errors import LimitError
from dplastar.errors import CallModeError, EvaluationError
from dplastar.limits import MAX_INTEGER_BITS
from dplastar.syntax.printer import show
from dplastar.syntax.terms import Signature, String, Value, fold, signature, variables


def _check_size(bits: float) -> None:
    if bits > MAX_INTEGER_BITS:
        raise LimitError(f"an integer has more than {MAX_INTEGER_BITS:,} bits")


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, int) and isinstance(exponent, int) and exponent >= 0:
        _check_size(min(exponent, 2 * MAX_INTEGER_BITS) * math.log2(abs(base) or 1))
        return base**exponent
    return math.pow(base, exponent)


def _shift_left(number: Any, places: Any) -> Any:
    _check_size(places)
    return number << places


_FROM_MATH = (
    "exp log log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh gamma lgamma erf erfc"
)
_CONSTANTS = {"pi": math.pi, "e": math.e, "epsilon": sys.float_info.epsilon, "inf": math.inf, "nan": math.nan}
_UNARY: dict[str, Callable[[Any], Any]] = {
    **{name: getattr(math, name) for name in _FROM_MATH.split()},
    **dict.fromkeys(["integer", "truncate", "float_integer_part"], math.trunc),
    "-": operator.neg,
    "+": operator.pos,
    "\\": operator.invert,
    "abs": abs,
    "float": float,
    "round": round,
    "ceiling": math.ceil,
    "floor": math.floor,
    "sign": lambda number: (number > 0) - (number < 0),
    "float_fractional_part": lambda number: number - math.trunc(number),
}
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(["//", "div"], operator.floordiv),
    **dict.fromkeys(["mod", "rem"], operator.mod),
    **dict.fromkeys(["**", "^"], _power),
    **dict.fromkeys(["#", "><", "xor"], operator.xor),
    **dict.fromkeys(["atan", "atan2"], math.atan2),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "/\\": operator.and_,
    "\\/": operator.or_,
    "<<": _shift_left,
    ">>": operator.rshift,
    "exp": math.pow,
    "min": min,
    "max": max,
}
_FUNCTIONS: dict[Signature, Callable[..., Any]] = {
    **{(name, 0): value.__float__ for name, value in _CONSTANTS.items()},
    **{(name, 1): function for name, function in _UNARY.items()},
    **{(name, 2): function for name, function in _BINARY.items()},
}


def _apply(term: Value, values: list[Any]) -> Any:
    if isinstance(term, int | float):
        return term
    name, arity = signature(term)
    if isinstance(term, String) or (name, arity) not in _FUNCTIONS:
        raise EvaluationError(f"{show(term) if arity < 1 else f'{name}/{arity}'} is not arithmetic")
    result = _FUNCTIONS[name, arity](*values)
    if isinstance(result, int):
        _check_size(result.bit_length())
    return result


def evaluate(expression: Value) -> int | float:
    if variables(expression):
        raise CallModeError("arithmetic needs all its variables bound")
    try:
        return fold(expression, _apply)
    except (ArithmeticError, TypeError, ValueError) as error:
        raise EvaluationError(str(error)) from error
