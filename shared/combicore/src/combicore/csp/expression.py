"""Linear expressions, written with Python's operators."""

import operator
from collections.abc import Iterator
from typing import Any

from combicore.csp.constraints import Linear, Values
from combicore.errors import InputError


def as_integer(value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"expected an integer, not {value!r}") from None


class Expression:
    """A constant plus multiples of variables. Comparing two gives a constraint.

    Sums are kept as a tree until `flattened`, so that `sum()` over many terms takes linear time.
    """

    __slots__ = ("_constant", "_parts")
    __array_ufunc__ = None  # makes NumPy's integers defer to the operators below

    def __init__(self, parts: tuple[tuple[int, "Expression"], ...] = (), constant: int = 0) -> None:
        self._parts = parts
        self._constant = constant

    def _walk(self) -> Iterator[tuple[int, "Expression"]]:
        waiting = [(1, self)]
        while waiting:
            scale, node = waiting.pop()
            yield scale, node
            waiting += [(scale * factor, part) for factor, part in reversed(node._parts)]

    def flattened(self) -> tuple[dict[int, int], int]:
        """The non-zero coefficient of each variable, by index, and the constant."""
        terms: dict[int, int] = {}
        constant = 0
        for scale, node in self._walk():
            constant += scale * node._constant
            if isinstance(node, Variable):
                terms[node.index] = terms.get(node.index, 0) + scale
        return {index: coefficient for index, coefficient in terms.items() if coefficient}, constant

    def evaluate(self, values: Values) -> int:
        terms, constant = self.flattened()
        return constant + sum(coefficient * values[index] for index, coefficient in terms.items())

    def __add__(self, other: "Operand") -> "Expression":
        return Expression(((1, self), (1, as_expression(other))))

    def __sub__(self, other: "Operand") -> "Expression":
        return Expression(((1, self), (-1, as_expression(other))))

    def __rsub__(self, other: "Operand") -> "Expression":
        return -self + other

    def __mul__(self, factor: int) -> "Expression":
        if isinstance(factor, Expression):
            raise InputError("a product of variables is not linear: use model.apply('times', x, y)")
        return Expression(((as_integer(factor), self),))

    def __neg__(self) -> "Expression":
        return self * -1

    __radd__ = __add__
    __rmul__ = __mul__

    def _compare(self, comparison: str, other: "Operand") -> Linear:
        terms, constant = (self - other).flattened()
        return Linear.comparing(list(terms.values()), list(terms), comparison, -constant)

    def __le__(self, other: "Operand") -> Linear:
        return self._compare("<=", other)

    def __lt__(self, other: "Operand") -> Linear:
        return self._compare("<", other)

    def __ge__(self, other: "Operand") -> Linear:
        return self._compare(">=", other)

    def __gt__(self, other: "Operand") -> Linear:
        return self._compare(">", other)

    def __eq__(self, other: "Operand") -> Linear:  # type: ignore[override]
        return self._compare("==", other)

    def __ne__(self, other: "Operand") -> Linear:  # type: ignore[override]
        return self._compare("!=", other)

    __hash__ = object.__hash__


class Variable(Expression):
    """The variable at `index` in its model."""

    __slots__ = ("index",)

    def __init__(self, index: int) -> None:
        super().__init__()
        self.index = index

    def __repr__(self) -> str:
        return f"Variable({self.index})"


Operand = Expression | int


def as_expression(operand: Operand) -> Expression:
    return operand if isinstance(operand, Expression) else Expression(constant=as_integer(operand))
