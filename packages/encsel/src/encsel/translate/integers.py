"""Integer variables as SAT literals: in the order encoding, or in binary where that would be too long."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from combicore.arrays import Bools, Int64s
from combicore.csp.domain import BOOLEAN, Domain
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Group, weighted
from encsel.encodings.sink import FALSE, TRUE

Multiple = tuple[int, list[Group]]
"""A constant and ladders that add up to a multiple of an integer."""


def holds(literal: int, model: Bools) -> bool:
    """Variables that the solver never saw are free, and count as false."""
    if abs(literal) == TRUE:
        return literal == TRUE
    return (abs(literal) <= len(model) and bool(model[abs(literal) - 1])) == (literal > 0)


class Integer(ABC):
    __slots__ = ("_formula", "_multiples", "_value_literals", "domain", "size")

    def __init__(self, formula: Formula, domain: Domain) -> None:
        self.domain = domain
        self.size = domain.size
        self._formula = formula
        self._value_literals: dict[int, int] = {}
        self._multiples: dict[int, Multiple] = {}

    @abstractmethod
    def at_least(self, value: int) -> int:
        """The literal that is true exactly when this integer is `value` or more."""

    @abstractmethod
    def _multiple(self, coefficient: int) -> Multiple: ...

    @abstractmethod
    def value_in(self, model: Bools) -> int: ...

    @abstractmethod
    def literals_in(self, model: Bools) -> list[int]:
        """Literals that are all true exactly when this integer has its value in `model`."""

    def multiple(self, coefficient: int) -> Multiple:
        if coefficient not in self._multiples:
            self._multiples[coefficient] = self._multiple(coefficient)
        return self._multiples[coefficient]

    def equals(self, value: int) -> int:
        """The literal for one value, made when it is first asked for."""
        if value not in self._value_literals:
            self._value_literals[value] = self._formula.both(self.at_least(value), -self.at_least(value + 1))
        return self._value_literals[value]

    def multiple_at_most(self, coefficient: int, bound: int) -> int:
        if coefficient > 0:
            return -self.at_least(bound // coefficient + 1)
        return self.at_least(-(bound // -coefficient))

    def multiple_at_least(self, coefficient: int, bound: int) -> int:
        return -self.multiple_at_most(coefficient, bound - 1)

    def multiple_equals(self, coefficient: int, value: int) -> int:
        return FALSE if value % coefficient else self.equals(value // coefficient)


Term = tuple[int, Integer]


class OrderInteger(Integer):
    """`steps[i]` is true when the integer is above its i-th value. A Boolean has one step."""

    __slots__ = ("_tables", "steps")

    def __init__(self, formula: Formula, domain: Domain, steps: Sequence[int] | None = None) -> None:
        super().__init__(formula, domain)
        self.steps = formula.fresh_ladder(self.size - 1) if steps is None else steps
        self._tables: dict[bool, Int64s] = {}

    @classmethod
    def of_literal(cls, formula: Formula, literal: int) -> "OrderInteger":
        return cls(formula, BOOLEAN, (literal,))

    def at_least(self, value: int) -> int:
        domain = self.domain
        if not domain.low < value <= domain.high:
            return TRUE if value <= domain.low else FALSE
        return self.steps[
            (value - domain.low if domain.listed is None else bisect_left(domain.listed, value)) - 1
        ]

    def _multiple(self, coefficient: int) -> Multiple:
        low, high = self.domain.low, self.domain.high
        least = coefficient * (low if coefficient > 0 else high)
        if self.size == 2:
            return least, [weighted(coefficient * (high - low), self.steps[0])[1]]
        ladder = Group(
            [abs(coefficient) * (value - low) for value in self.domain.values[1:]], list(self.steps)
        )
        return least, [ladder if coefficient > 0 else ladder.mirrored()]

    def table(self, is_negated: bool) -> Int64s:
        """For kernels: how far each value is above the least, and the literal for reaching it."""
        if is_negated not in self._tables:
            low, listed = self.domain.low, self.domain.listed
            table = np.empty((2, self.size), np.int64)
            table[0] = np.arange(self.size) if listed is None else [value - low for value in listed]
            table[1, 0], table[1, 1:] = TRUE, self.steps[0] + np.arange(self.size - 1)
            if is_negated:
                table[0], table[1, 1:] = table[0, -1] - table[0, ::-1], -table[1, :0:-1]
            self._tables[is_negated] = table
        return self._tables[is_negated]

    def value_in(self, model: Bools) -> int:
        return self.domain.values[bisect_left(self.steps, True, key=lambda step: not holds(step, model))]

    def literals_in(self, model: Bools) -> list[int]:
        value = self.value_in(model)
        return [self.at_least(value), -self.at_least(value + 1)]


class BinaryInteger(Integer):
    """The domain's lower bound plus a number in binary. Its literals for bounds are made on demand."""

    def __init__(self, formula: Formula, low: int, high: int) -> None:
        super().__init__(formula, Domain(low, high))
        self.bits = formula.fresh_range((high - low).bit_length())
        for position, bit in enumerate(self.bits):
            if not (high - low) >> position & 1:
                higher = range(position + 1, len(self.bits))
                formula.add(-bit, *(-self.bits[other] for other in higher if (high - low) >> other & 1))

    def at_least(self, value: int) -> int:
        if not self.domain.low < value <= self.domain.high:
            return TRUE if value <= self.domain.low else FALSE
        both, reached = self._formula.both, TRUE
        for position, bit in enumerate(self.bits):
            reached = (
                both(bit, reached) if (value - self.domain.low) >> position & 1 else -both(-bit, -reached)
            )
        return reached

    def _multiple(self, coefficient: int) -> Multiple:
        terms = [weighted(coefficient << position, bit) for position, bit in enumerate(self.bits)]
        return coefficient * self.domain.low + sum(least for least, _ in terms), [group for _, group in terms]

    def value_in(self, model: Bools) -> int:
        return self.domain.low + sum(holds(bit, model) << position for position, bit in enumerate(self.bits))

    def literals_in(self, model: Bools) -> list[int]:
        return [bit if holds(bit, model) else -bit for bit in self.bits]


def as_ladders(terms: Sequence[Term]) -> Multiple:
    """A sum of unfixed integers with coefficients other than 0, as a constant and ladders."""
    constant, ladders = 0, []
    for coefficient, integer in terms:
        least, own = integer.multiple(coefficient)
        constant += least
        ladders += own
    return constant, ladders
