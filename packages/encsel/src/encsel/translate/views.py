"""Which integers get which representation, each made when a constraint first needs it."""

from collections.abc import Sequence

from combicore.arrays import Bools
from combicore.csp.constraints import variable_of
from combicore.csp.domain import Domain
from encsel.encodings.formula import Formula
from encsel.presolve.problem import Problem
from encsel.translate.integers import BinaryInteger, Integer, OrderInteger

_ORDER_SIZES = (4096, 2048, 1024, 512, 256, 128, 64, 32)
_SHORT_LADDER = 256
_ORDER_CLAUSES = 4 * 10**6


def _largest_order_size(problem: Problem) -> int:
    """The widest domain to order-encode. Each use of one costs about a clause for each value."""
    clauses = problem.values_in_use()
    for largest in _ORDER_SIZES:
        # A constraint between a long ladder and a binary integer has the faults of both.
        splits_alike = largest > _SHORT_LADDER and any(largest < size <= 2 * largest for size in clauses)
        if not splits_alike and sum(n for size, n in clauses.items() if size <= largest) <= _ORDER_CLAUSES:
            return largest
    return _ORDER_SIZES[-1]


class Views(dict[int, Integer]):
    """The representation of each variable, by its index."""

    def __init__(self, formula: Formula, problem: Problem) -> None:
        self._formula = formula
        self._domains = list(problem.domains)
        self._merged = dict(problem.merged)
        self._largest_order_size = _largest_order_size(problem)

    def __missing__(self, variable: int) -> Integer:
        domain = self._domains[variable]
        if variable in self._merged:
            self[variable] = self[self._merged[variable]]
        elif domain.listed or domain.size <= self._largest_order_size:
            self[variable] = OrderInteger(self._formula, domain)
        else:
            self[variable] = BinaryInteger(self._formula, domain.low, domain.high)
        return self[variable]

    def declare(self, domains: Sequence[Domain]) -> None:
        """Take on the variables that are new among `domains`."""
        self._domains += domains[len(self._domains) :]

    def forget_from(self, first: int) -> None:
        """Free the indices of presolve's own variables, for those that the model may gain."""
        self.update({variable: self[variable] for variable in self._merged})
        self._merged.clear()
        for variable in range(first, len(self._domains)):
            self.pop(variable, None)
        del self._domains[first:]

    def literal(self, literal: int) -> int:
        """The SAT literal for one of the model's."""
        return self[literal].at_least(1) if literal >= 0 else -self[~literal].at_least(1)

    def equate(self, literal: int, sat_literal: int) -> None:
        """Make the two equivalent: the very same, if the model's has no SAT literal yet."""
        variable = variable_of(literal)
        if variable not in self and self._domains[variable].size == 2:
            self[variable] = OrderInteger.of_literal(
                self._formula, sat_literal if literal >= 0 else -sat_literal
            )
        else:
            self._formula.add(-self.literal(literal), sat_literal)
            self._formula.add(self.literal(literal), -sat_literal)

    def values_in(self, model: Bools) -> list[int]:
        """A variable that no constraint needed takes its least value."""
        values = [domain.low for domain in self._domains]
        for variable, integer in list(self.items()):  # another thread may be adding to them
            values[variable] = integer.value_in(model)
        return values
