"""The way from a comparison of a sum to its clauses: normal form, groups, choice of encoding."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from combicore.csp.constraints import Relation
from combicore.deadline import Deadline
from encsel.encodings import choice, ggpw, glpw, gmto, gswc, mdd, rggt, totalizer, tree
from encsel.encodings.configuration import BY_SIZE, Configuration
from encsel.encodings.exclusions import Exclusions, encode_at_most_one
from encsel.encodings.formula import MAX_CONSTRAINT_CLAUSES, Formula, TooLarge
from encsel.encodings.normal_form import Group, Inequality, common_divisor, divided, normalise, reach
from encsel.encodings.sink import TRUE

ENCODINGS: dict[str, Callable[[Formula, Inequality, int], None]] = {
    "tree": tree.encode,
    "mdd": mdd.encode,
    "gswc": gswc.encode,
    "ggtd": partial(totalizer.encode, is_balanced=True),
    "ggt": totalizer.encode,
    "rggt": rggt.encode,
    "ggpw": ggpw.encode,
    "glpw": glpw.encode,
    "gmto": gmto.encode,
}


def _are_single_literals(groups: Sequence[Group]) -> bool:
    return max([len(group.literals) for group in groups]) == 1


def _mirrored(groups: Sequence[Group]) -> list[Group]:
    return [group.mirrored() for group in groups]


class Sum(NamedTuple):
    """A comparison that is too long for plain clauses, in normal form."""

    terms: Inequality
    grouped: Inequality
    """The same, with exclusive literals gathered."""
    is_boolean: bool
    is_equation: bool = False


class SumEncoder:
    """Sums wait until `flush`, so that a configuration can be chosen in sight of them all."""

    def __init__(self, formula: Formula, sums: int) -> None:
        """`sums` is about how many long sums will share the formula."""
        self.formula = formula
        self.exclusions = Exclusions(formula)
        self.configuration = Configuration()
        self.waiting: list[Sum] = []
        self.used: Counter[str] = Counter()
        self._allowance = choice.allowance_for(sums)

    def name_for(self, is_boolean: bool) -> str:
        return self.configuration.boolean if is_boolean else self.configuration.integer

    def is_binding(self, name: str) -> bool:
        return name != BY_SIZE and self.configuration.is_binding

    def _size_limit(self, name: str, groups: Sequence[Group]) -> int:
        return choice.size_limit(self.is_binding(name), groups, self._allowance, self.formula.num_clauses)

    def post(
        self, ladders: Sequence[Group], relation: Relation, bound: int, guard: int, is_boolean: bool
    ) -> None:
        """If `guard` is true, the sum of `ladders` has this relation to `bound`."""
        method = {Relation.AT_MOST: self._at_most, Relation.EQUAL: self._equal}.get(relation, self._different)
        method(ladders, bound, guard, is_boolean)

    def flush(self, deadline: Deadline) -> None:
        self.waiting.reverse()
        while self.waiting:
            deadline.check()
            each = self.waiting.pop()
            if not each.is_equation:
                self._encode(each.grouped, self.name_for(each.is_boolean))
            elif not self._encode_equation(each):
                self._at_least(*each.terms, each.is_boolean)
                self._at_most(*each.terms, each.is_boolean)

    def _at_most(self, ladders: Sequence[Group], bound: int, guard: int, is_boolean: bool) -> None:
        terms = grouped = normalise(self.formula, Inequality(ladders, bound, guard))
        if terms is None or self._encode_plainly(terms):
            return
        constant, groups = self.exclusions.regroup(terms.groups)
        if len(groups) < len(terms.groups):
            grouped = normalise(self.formula, Inequality(groups, terms.bound - constant, guard))
        if grouped is not None:
            self.waiting.append(Sum(terms, grouped, is_boolean))

    def _at_least(self, ladders: Sequence[Group], bound: int, guard: int, is_boolean: bool) -> None:
        self._at_most(_mirrored(ladders), reach(ladders) - bound, guard, is_boolean)

    def _equal(self, ladders: Sequence[Group], bound: int, guard: int, is_boolean: bool) -> None:
        divisor = common_divisor(ladders)
        if bound % divisor or not 0 <= bound <= reach(ladders):
            self.formula.add(-guard)
            return
        ladders, bound = divided(ladders, divisor), bound // divisor
        if 2 * bound > reach(ladders):
            ladders, bound = _mirrored(ladders), reach(ladders) - bound
        if not bound:
            self._at_most(ladders, bound, guard, is_boolean)
        elif bound == 1 and reach(ladders) == len(ladders):
            self.at_most_one([ladder.literals[0] for ladder in ladders], guard, is_exact=True)
        else:
            constant, groups = self.exclusions.regroup(ladders)
            forms = Inequality(ladders, bound, guard), Inequality(groups, bound - constant, guard)
            self.waiting.append(Sum(*forms, is_boolean, is_equation=True))

    def _different(self, ladders: Sequence[Group], bound: int, guard: int, is_boolean: bool) -> None:
        below, above = self.formula.fresh(), self.formula.fresh()
        self.formula.add(-guard, below, above)
        self._at_most(ladders, bound - 1, below, is_boolean)
        self._at_least(ladders, bound + 1, above, is_boolean)

    def _encode_plainly(self, inequality: Inequality) -> bool:
        """Encode a clause or an at-most-one constraint as just that."""
        groups, bound, guard = inequality
        if not _are_single_literals(groups):
            return False
        literals, weights = [g.literals[0] for g in groups], sorted(g.weights[0] for g in groups)
        if sum(weights) - weights[0] <= bound:
            self.formula.add(-guard, *(-literal for literal in literals))
        elif weights[0] + weights[1] > bound:
            self.at_most_one(literals, guard)
        else:
            return False
        return True

    def at_most_one(self, literals: Sequence[int], guard: int = TRUE, is_exact: bool = False) -> None:
        if is_exact:
            self.formula.add(-guard, *literals)
        encode_at_most_one(self.formula, literals, guard)
        if guard == TRUE:
            self.exclusions.record(literals, is_exact)

    def _encode_equation(self, each: Sum) -> bool:
        """Encode both directions in one tree, if a tree is wanted and groups would not do better."""
        equation, name = each.terms, self.name_for(each.is_boolean)
        if "tree" not in choice.candidates(name, equation.groups):
            return False
        if name != "tree" and 2 * len(each.grouped.groups) <= len(equation.groups):
            return False
        with suppress(TooLarge):
            limit = 2 * self._size_limit(name, equation.groups)
            tree.encode(self.formula, equation, limit, is_equation=True)
            self.used["tree"] += 1
            return True
        return False

    def _encode(self, inequality: Inequality, name: str) -> None:
        limit = self._size_limit(name, inequality.groups)
        for candidate in choice.candidates(name, inequality.groups):
            with suppress(TooLarge):
                ENCODINGS[candidate](self.formula, inequality, limit)
                self.used[candidate] += 1
                return
        fallback = choice.fallback(inequality.groups)
        ENCODINGS[fallback](self.formula, inequality, MAX_CONSTRAINT_CLAUSES)
        self.used[fallback] += 1
