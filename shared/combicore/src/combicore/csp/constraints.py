"""The kinds of constraint, each with the definition that solutions are checked by.

A variable is its index in the model. Booleans are variables over 0 and 1. A literal is a Boolean's index
`b`, or `~b` for its negation. Arithmetic is on Python integers, so it is exact at any size.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NoReturn

from combicore.csp.domain import Domain
from combicore.errors import InputError

Values = Sequence[int]


class Relation(StrEnum):
    AT_MOST = "<="
    EQUAL = "=="
    DIFFERENT = "!="


class Operator(StrEnum):
    TIMES = "times"
    DIVIDE = "divide"
    MODULO = "modulo"
    POWER = "power"
    ABSOLUTE = "absolute"
    MAXIMUM = "maximum"
    MINIMUM = "minimum"
    ELEMENT = "element"


def variable_of(literal: int) -> int:
    return literal if literal >= 0 else ~literal


def is_true(literal: int, values: Values) -> bool:
    return values[literal] == 1 if literal >= 0 else values[~literal] == 0


_COMPARISONS = {Relation.AT_MOST: operator.le, Relation.EQUAL: operator.eq, Relation.DIFFERENT: operator.ne}


@dataclass(slots=True)
class Linear:
    """Σ coefficient · variable, compared with `bound`."""

    coefficients: Sequence[int]
    variables: Sequence[int]
    relation: Relation
    bound: int

    @classmethod
    def comparing(
        cls, coefficients: Sequence[int], variables: Sequence[int], comparison: str, bound: int
    ) -> "Linear":
        """Takes any of <=, <, >=, >, == and !=."""
        if comparison in ("<", ">="):
            below = cls(coefficients, variables, Relation.AT_MOST, bound - 1)
            return below if comparison == "<" else below.negated()
        if comparison == ">":
            return cls(coefficients, variables, Relation.AT_MOST, bound).negated()
        if comparison not in _COMPARISONS:
            raise InputError(f"the comparison must be one of <=, <, >=, >, == and !=, not {comparison!r}")
        return cls(coefficients, variables, Relation(comparison), bound)

    def negated(self) -> "Linear":
        if self.relation is Relation.AT_MOST:
            return Linear([-c for c in self.coefficients], self.variables, self.relation, -self.bound - 1)
        opposite = Relation.DIFFERENT if self.relation is Relation.EQUAL else Relation.EQUAL
        return Linear(self.coefficients, self.variables, opposite, self.bound)

    def terms(self) -> Iterator[tuple[int, int]]:
        return zip(self.coefficients, self.variables, strict=True)

    def total(self, values: Values) -> int:
        return sum(map(operator.mul, self.coefficients, map(values.__getitem__, self.variables)))

    def holds(self, values: Values) -> bool:
        return _COMPARISONS[self.relation](self.total(values), self.bound)

    def __bool__(self) -> NoReturn:
        # Python would silently keep only half of `0 <= x <= 5`.
        raise InputError("a constraint has no truth value: add each comparison to the model on its own")


@dataclass(slots=True)
class Clause:
    """At least one literal is true."""

    literals: Sequence[int]

    @property
    def variables(self) -> Sequence[int]:
        return [literal if literal >= 0 else ~literal for literal in self.literals]

    def holds(self, values: Values) -> bool:
        return any(is_true(literal, values) for literal in self.literals)


@dataclass(slots=True)
class Member:
    """The variable takes one of the `allowed` values."""

    variable: int
    allowed: Domain

    @property
    def variables(self) -> Sequence[int]:
        return (self.variable,)

    def holds(self, values: Values) -> bool:
        return values[self.variable] in self.allowed


Condition = Linear | Clause | Member


@dataclass(slots=True)
class Reified:
    """The literal is true exactly when the condition holds."""

    literal: int
    condition: Condition

    @property
    def variables(self) -> Sequence[int]:
        return (variable_of(self.literal), *self.condition.variables)

    def evaluate(self, values: Values) -> int:
        """The value that the literal's variable must have."""
        return int(self.condition.holds(values) == (self.literal >= 0))

    def holds(self, values: Values) -> bool:
        return is_true(self.literal, values) == self.condition.holds(values)


def _divide(dividend: int, divisor: int) -> int | None:
    if not divisor:
        return None
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def _modulo(dividend: int, divisor: int) -> int | None:
    quotient = _divide(dividend, divisor)
    return None if quotient is None else dividend - quotient * divisor


OPERATIONS: dict[Operator, Callable[..., int | None]] = {
    Operator.TIMES: operator.mul,
    Operator.DIVIDE: _divide,
    Operator.MODULO: _modulo,
    Operator.POWER: lambda base, exponent: base**exponent if exponent >= 0 else _divide(1, base**-exponent),
    Operator.ABSOLUTE: abs,
    Operator.MAXIMUM: lambda *values: max(values, default=None),
    Operator.MINIMUM: lambda *values: min(values, default=None),
    Operator.ELEMENT: lambda index, *entries: entries[index] if 0 <= index < len(entries) else None,
}
"""None where the operation is undefined. Division rounds towards zero, as in FlatZinc."""


@dataclass(slots=True)
class Function:
    """`result` is `operator` of `arguments`. For ELEMENT those are an index from 0, then the entries."""

    operator: Operator
    arguments: Sequence[int]
    result: int

    @property
    def variables(self) -> Sequence[int]:
        return (self.result, *self.arguments)

    def evaluate(self, values: Values) -> int | None:
        return OPERATIONS[self.operator](*map(values.__getitem__, self.arguments))

    def holds(self, values: Values) -> bool:
        return self.evaluate(values) == values[self.result]


Constraint = Condition | Reified | Function
