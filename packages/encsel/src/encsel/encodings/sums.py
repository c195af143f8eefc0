"""The way from a comparison of a sum to its clauses: normal form, groups, choice of encoding."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from combicore.csp.constraints import Relation
from encsel.encodings import choice, ggpw, glpw, gmto, gswc, mdd, rggt, totalizer, tree
from encsel.encodings.configuration import AUTO, Configuration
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
    return all(len(group.literals) == 1 for group in groups)


def _mirrored(groups: Sequence[Group]) -> list[Group]:
    return [group.mirrored() for group in groups]


class SumEncoder:
    def __init__(self, formula: Formula, configuration: Configuration, sums: int) -> None:
        """`sums` is about how many long sums will share the formula."""
        self.formula = formula
        self.exclusions = Exclusions(formula)
        self.used: Counter[str] = Counter()
        self._configuration = configuration
        self._allowance = choice.allowance_for(sums)

    def name_for(self, is_boolean: bool) -> str:
        return self._configuration.boolean if is_boolean else self._configuration.integer

    def is_binding(self, name: str) -> bool:
        return name != AUTO and self._configuration.is_binding

    def _size_limit(self, name: str, groups: Sequence[Group]) -> int:
        return choice.size_limit(self.is_binding(name), groups, self._allowance, self.formula.num_clauses)

    def post(
        self, ladders: Sequence[Group], relation: Relation, bound: int, guard: int, is_boolean: bool
    ) -> None:
        """If `guard` is true, the sum of `ladders` has this relation to `bound`."""
        method = {Relation.AT_MOST: self._at_most, Relation.EQUAL: self._equal}.get(relation, self._different)
        method(ladders, bound, guard, self.name_for(is_boolean))

    def _at_most(self, ladders: Sequence[Group], bound: int, guard: int, name: str) -> None:
        inequality = normalise(self.formula, Inequality(ladders, bound, guard))
        if inequality is None or self._encode_plainly(inequality):
            return
        constant, groups = self.exclusions.regroup(inequality.groups)
        if len(groups) < len(inequality.groups):
            inequality = normalise(self.formula, Inequality(groups, inequality.bound - constant, guard))
        if inequality is not None:
            self._encode(inequality, name)

    def _at_least(self, ladders: Sequence[Group], bound: int, guard: int, name: str) -> None:
        self._at_most(_mirrored(ladders), reach(ladders) - bound, guard, name)

    def _equal(self, ladders: Sequence[Group], bound: int, guard: int, name: str) -> None:
        divisor = common_divisor(ladders)
        if bound % divisor or not 0 <= bound <= reach(ladders):
            self.formula.add(-guard)
            return
        ladders, bound = divided(ladders, divisor), bound // divisor
        if 2 * bound > reach(ladders):
            ladders, bound = _mirrored(ladders), reach(ladders) - bound
        if bound == 1 and reach(ladders) == len(ladders):
            self.at_most_one([ladder.literals[0] for ladder in ladders], guard, is_exact=True)
        elif not (bound and self._encode_equation(Inequality(ladders, bound, guard), name)):
            self._at_most(ladders, bound, guard, name)
            self._at_least(ladders, bound, guard, name)

    def _different(self, ladders: Sequence[Group], bound: int, guard: int, name: str) -> None:
        below, above = self.formula.fresh(), self.formula.fresh()
        self.formula.add(-guard, below, above)
        self._at_most(ladders, bound - 1, below, name)
        self._at_least(ladders, bound + 1, above, name)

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

    def _encode_equation(self, equation: Inequality, name: str) -> bool:
        """Encode both directions in one tree, if a tree is wanted and groups would not do better."""
        if "tree" not in choice.candidates(name, equation.groups):
            return False
        if name != "tree" and 2 * len(self.exclusions.regroup(equation.groups)[1]) <= len(equation.groups):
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
