"""Products, extremes, absolute values and elements, each as linear constraints under guards."""

from collections import defaultdict
from collections.abc import Sequence

from combicore.csp.constraints import Operator, Relation
from encsel.encodings.formula import Formula
from encsel.encodings.sink import TRUE
from encsel.presolve.problem import Want, signed
from encsel.translate.integers import BinaryInteger, Integer, OrderInteger, Term
from encsel.translate.linear import LinearTranslator

_FEW_CASES = 8
_FEW_VALUES = 64
_MAX_PRODUCT_PAIRS = 200_000
_MODEL_PRODUCT_PAIRS = 10**6


def _are_ordered(*integers: Integer) -> bool:
    return all(isinstance(integer, OrderInteger) for integer in integers)


class FunctionTranslator:
    def __init__(self, formula: Formula, linear: LinearTranslator, products: int) -> None:
        self._pairs_per_product = min(_MAX_PRODUCT_PAIRS, _MODEL_PRODUCT_PAIRS // max(1, products))
        self._formula = formula
        self._linear = linear
        self._binary_copies: dict[Integer, BinaryInteger] = {}

    def post(self, operator: Operator, arguments: Sequence[Integer], result: Integer, want: int) -> None:
        """`result` is at least the function's value if SMALL is wanted, and at most that if LARGE is."""
        match operator:
            case Operator.MAXIMUM | Operator.MINIMUM:
                sign = 1 if operator is Operator.MAXIMUM else -1
                self._maximum(
                    [(sign, argument) for argument in arguments], (sign, result), signed(want, sign)
                )
            case Operator.ABSOLUTE:
                self._maximum([(1, arguments[0]), (-1, arguments[0])], (1, result), want)
            case Operator.ELEMENT:
                self._element(arguments[0], arguments[1:], result, want)
            case _:
                narrow, wide = sorted(arguments, key=lambda factor: factor.size)
                self._product(narrow, wide, result, want)

    def _relate(
        self, terms: Sequence[Term], constant: int, result: Term, want: int, guard: int = TRUE
    ) -> None:
        """Under `guard`, `result` is the sum, or on the side of it that `want` asks for."""
        sign = -1 if want == Want.LARGE else 1
        difference = [(sign * c, integer) for c, integer in terms] + [(-sign * result[0], result[1])]
        relation = Relation.EQUAL if want == Want.EXACT else Relation.AT_MOST
        self._linear.post(difference, relation, -sign * constant, guard)

    def _maximum(self, terms: Sequence[Term], result: Term, want: int) -> None:
        if want & Want.SMALL:
            for term in terms:
                self._relate([term], 0, result, Want.SMALL)
        if not want & Want.LARGE:
            return
        sign, top = result
        if top.size <= _FEW_VALUES or _are_ordered(top, *(integer for _, integer in terms)):
            for value in top.domain.values:
                reasons = [integer.multiple_at_least(c, sign * value) for c, integer in terms]
                self._formula.add(-top.multiple_at_least(sign, sign * value), *reasons)
        else:
            is_largest = self._formula.fresh_range(len(terms))
            self._formula.add(*is_largest)
            for term, guard in zip(terms, is_largest, strict=True):
                self._relate([term], 0, result, Want.LARGE, guard)

    def _element(self, index: Integer, entries: Sequence[Integer], result: Integer, want: int) -> None:
        positions = index.domain.between(0, len(entries) - 1).values
        cases = [(index.equals(position), entries[position]) for position in positions]
        self._formula.add(*(chosen for chosen, _ in cases))
        for chosen, entry in cases:
            self._relate([(1, entry)], 0, (1, result), want, chosen)
        if want == Want.EXACT and all(entry.size == 1 for _, entry in cases):
            supports = defaultdict(list)
            for chosen, entry in cases:
                supports[entry.domain.low].append(chosen)
            for value, literals in supports.items():
                self._formula.add(-result.equals(value), *literals)

    def _product(self, narrow: Integer, wide: Integer, result: Integer, want: int) -> None:
        is_small = _are_ordered(narrow, wide, result) and narrow.size * wide.size <= self._pairs_per_product
        if not (is_small or narrow.size <= _FEW_CASES):
            self._long_multiplication(self._in_binary(narrow), self._in_binary(wide), result, want)
            return
        for value in narrow.domain.values:
            if wide.domain.low < 0:
                self._relate([(value, wide)], 0, (1, result), want, narrow.equals(value))
                continue
            # The product rises with the narrow factor, so its bounds serve as guards, and fire sooner.
            if want & Want.SMALL:
                self._relate([(value, wide)], 0, (1, result), Want.SMALL, narrow.at_least(value))
            if want & Want.LARGE:
                self._relate([(value, wide)], 0, (1, result), Want.LARGE, -narrow.at_least(value + 1))

    def _long_multiplication(
        self, left: BinaryInteger, right: BinaryInteger, result: Integer, want: int
    ) -> None:
        """With x = a + X and y = b + Y for the lower bounds a and b, xy = XY + bx + ay − ab."""
        a, b, formula = left.domain.low, right.domain.low, self._formula
        terms: list[Term] = [
            (1 << (i + j), OrderInteger.of_literal(formula, formula.both(first, second)))
            for i, first in enumerate(left.bits)
            for j, second in enumerate(right.bits)
        ]
        self._relate([*terms, (b, left), (a, right)], -a * b, (1, result), want)

    def _in_binary(self, integer: Integer) -> BinaryInteger:
        if isinstance(integer, BinaryInteger):
            return integer
        if integer not in self._binary_copies:
            copy = BinaryInteger(self._formula, integer.domain.low, integer.domain.high)
            self._binary_copies[integer] = copy
            self._relate([(1, integer)], 0, (1, copy), Want.EXACT)
        return self._binary_copies[integer]
