"""Linear constraints over integers. Short ones become clauses here; the rest go to the encodings."""

from collections.abc import Sequence

from combicore.csp.constraints import Relation
from combicore.csp.domain import Domain
from encsel.encodings.formula import MAX_CONSTRAINT_CLAUSES
from encsel.encodings.pairs import MAX_MAGNITUDE, encode_pair
from encsel.encodings.sink import FALSE, TRUE
from encsel.encodings.sums import SumEncoder
from encsel.translate.differences import Differences
from encsel.translate.integers import Integer, OrderInteger, Term, as_ladders

_FEWEST_FOR_KERNEL = 4  # up to here a loop in Python beats the call
_FEW_VALUES = 16
_MAX_VALUE_LITERALS = 512
MAX_TERMS_TO_HALVE = 4


def term_literal(term: Term, relation: Relation, bound: int) -> int:
    """The literal that is equivalent to a comparison of one term."""
    coefficient, integer = term
    if relation is Relation.AT_MOST:
        return integer.multiple_at_most(coefficient, bound)
    equal = integer.multiple_equals(coefficient, bound)
    return equal if relation is Relation.EQUAL else -equal


def _negated(terms: Sequence[Term]) -> list[Term]:
    return [(-coefficient, integer) for coefficient, integer in terms]


def _range(terms: Sequence[Term]) -> Domain:
    low = high = 0
    for coefficient, integer in terms:
        one, other = coefficient * integer.domain.low, coefficient * integer.domain.high
        low, high = (low + one, high + other) if coefficient > 0 else (low + other, high + one)
    return Domain(low, high)


def _short_halves(terms: Sequence[Term]) -> Sequence[Sequence[Term]]:
    """The two halves of a short sum, if each has few enough values for a literal apiece."""
    halves = terms[: len(terms) // 2], terms[len(terms) // 2 :]
    is_short = 2 < len(terms) <= MAX_TERMS_TO_HALVE
    return halves if is_short and all(_range(half).size <= _MAX_VALUE_LITERALS for half in halves) else ()


class LinearTranslator:
    def __init__(self, sums: SumEncoder) -> None:
        self.differences = Differences(sums)
        self._sums = sums
        self._formula = sums.formula
        self._totals: dict[tuple[Term, ...], Integer] = {}

    def post(self, terms: Sequence[Term], relation: Relation, bound: int, guard: int = TRUE) -> None:
        """If `guard` is true, the sum of `terms` has this relation to `bound`."""
        if guard == FALSE:
            return
        unfixed = [term for term in terms if term[0] and term[1].size > 1]
        if len(unfixed) < len(terms):
            bound -= sum(c * integer.domain.low for c, integer in terms if integer.size == 1)
            terms = unfixed
        if len(terms) == 1:
            self._formula.add(-guard, term_literal(terms[0], relation, bound))
        elif len(terms) == 2 and self._post_pair(terms, relation, bound, guard):
            return
        elif relation is Relation.DIFFERENT and (halves := _short_halves(terms)):
            self.post([self._total(half) for half in halves], relation, bound, guard)
        else:
            self._post_sum(terms, relation, bound, guard)

    def _post_sum(self, terms: Sequence[Term], relation: Relation, bound: int, guard: int) -> None:
        constant, ladders = as_ladders(terms)
        is_boolean = all(integer.size == 2 for _, integer in terms)
        self._sums.post(ladders, relation, bound - constant, guard, is_boolean)

    def _post_pair(self, terms: Sequence[Term], relation: Relation, bound: int, guard: int) -> bool:
        """Go through the values of the narrower term, if that is cheap. Returns whether it was."""
        narrow, wide = terms if terms[0][1].size <= terms[1][1].size else reversed(terms)
        (a, x), (b, y), add = narrow, wide, self._formula.add
        is_plain = a == -b and not bound and guard == TRUE and x is not y
        if relation is Relation.DIFFERENT and is_plain and y.size <= _MAX_VALUE_LITERALS:
            self.differences.add(x, y)
        elif relation is Relation.DIFFERENT and x.size <= _MAX_VALUE_LITERALS and isinstance(y, OrderInteger):
            for value in x.domain.values:
                add(-guard, -x.equals(value), -y.multiple_equals(b, bound - a * value))
        elif relation is Relation.DIFFERENT:
            return False
        elif relation is Relation.AT_MOST:
            return self._post_pair_at_most(narrow, wide, bound, guard)
        elif x.size > _FEW_VALUES and not (isinstance(x, OrderInteger) and isinstance(y, OrderInteger)):
            return False
        else:
            self.post([narrow, wide], Relation.AT_MOST, bound, guard)
            self.post(_negated([narrow, wide]), Relation.AT_MOST, -bound, guard)
            if 2 < y.size <= _FEW_VALUES:
                self._link_values(narrow, wide, bound, guard)
                self._link_values(wide, narrow, bound, guard)
        return True

    def _post_pair_at_most(self, narrow: Term, wide: Term, bound: int, guard: int) -> bool:
        (a, x), (b, y) = narrow, wide
        if x.size > _FEWEST_FOR_KERNEL and isinstance(x, OrderInteger) and isinstance(y, OrderInteger):
            span = _range((narrow, wide))
            if span.size < MAX_MAGNITUDE:
                room = max(-1, min(bound - span.low, span.size))
                tables = abs(a), x.table(a < 0), abs(b), y.table(b < 0)
                self._formula.run(encode_pair, MAX_CONSTRAINT_CLAUSES, *tables, room, guard)
                return True
        if x.size > _FEW_VALUES:
            return False
        for value in x.domain.values:
            others = -x.multiple_at_least(a, a * value), y.multiple_at_most(b, bound - a * value)
            self._formula.add(-guard, *others)
        return True

    def _link_values(self, source: Term, target: Term, bound: int, guard: int) -> None:
        """Bounds alone would not carry a removed value across an equation."""
        (a, x), (b, y) = source, target
        for value in x.domain.values:
            self._formula.add(-guard, -x.equals(value), y.multiple_equals(b, bound - a * value))

    def _total(self, terms: Sequence[Term]) -> Term:
        """A term for a short sum, shared by all who ask for that sum or its negation."""
        if len(terms) == 1:
            return terms[0]
        sign = 1 if terms[0][0] > 0 else -1
        key = tuple(terms if sign > 0 else _negated(terms))
        if key not in self._totals:
            total = self._totals[key] = OrderInteger(self._formula, _range(key))
            self.post([*key, (-1, total)], Relation.EQUAL, 0)
        return sign, self._totals[key]
