"""At-most-one (AMO) constraints: their clauses, and their use as groups in other constraints.

A group is one layer of a diagram or one input of a counter, however many literals it has, so groups shrink
every encoding (Bofill, Coll, Suy and Villaret). A set is recorded only once its own clauses exist, so no
constraint ever leans on itself.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Group
from encsel.encodings.sink import FALSE, TRUE

_MAX_PAIRWISE = 6
_SPLIT = 3
_MAX_SETS_PER_LITERAL = 16


def encode_at_most_one(formula: Formula, literals: Sequence[int], guard: int) -> None:
    """Pairwise in small sets. In large ones a few literals at a time give way to one that they imply."""
    waiting = list(literals)
    start = 0
    while len(waiting) - start > _MAX_PAIRWISE:
        waiting.append(formula.fresh())
        few = waiting[start : start + _SPLIT]
        for literal in few:
            formula.add(-literal, waiting[-1])
        encode_at_most_one(formula, few, guard)
        start += _SPLIT
    for first, second in combinations(waiting[start:], 2):
        formula.add(-guard, -first, -second)


class Exclusions:
    """The sets of literals of which the formula allows at most one to be true."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._sets_of: dict[int, list[int]] = defaultdict(list)
        self._exact_sizes: list[int | None] = []
        self._none_of: dict[frozenset[int], int] = {}

    def record(self, literals: Sequence[int], is_exact: bool) -> None:
        """`is_exact` says that one of them is always true."""
        if len(set(map(abs, literals))) < len(literals) or TRUE in map(abs, literals):
            return
        for literal in literals:
            if len(self._sets_of[literal]) < _MAX_SETS_PER_LITERAL:
                self._sets_of[literal].append(len(self._exact_sizes))
        self._exact_sizes.append(len(literals) if is_exact else None)

    def regroup(self, groups: Sequence[Group]) -> tuple[int, Sequence[Group]]:
        """The same sum as a constant and groups, with single literals gathered greedily by their sets."""
        candidates: dict[int, dict[int, int]] = defaultdict(dict)
        for position, group in enumerate(groups if self._sets_of else ()):
            if len(group.literals) == 1:
                for literal in (group.literals[0], -group.literals[0]):
                    for number in self._sets_of.get(literal, ()):
                        candidates[number][literal] = position
        ungrouped, gathered, constant = dict(enumerate(groups)), [], 0
        for number in sorted(candidates, key=lambda number: -len(candidates[number])):
            members = {literal: at for literal, at in candidates[number].items() if at in ungrouped}
            if len(members) > 1:
                shift, group = self._gather({lit: ungrouped.pop(at) for lit, at in members.items()}, number)
                constant += shift
                gathered += [group] if group.weights else []
        return constant, [*ungrouped.values(), *gathered]

    def _gather(self, members: dict[int, Group], number: int) -> tuple[int, Group]:
        """One group for terms on the literals of a set or their negations, less its cheapest case."""
        # w · ¬x is w − w · x.
        cases = [(g.weights[0] if g.literals[0] == x else -g.weights[0], x) for x, g in members.items()]
        constant = -sum(weight for weight, _ in cases if weight < 0)
        if len(members) != self._exact_sizes[number]:
            cases.append((0, self._none(frozenset(members)) if constant else FALSE))
        cases.sort()
        least = cases[0][0]
        cases = [case for case in cases if case[0] > least]
        group = Group([weight - least for weight, _ in cases], [x for _, x in cases], len(cases) == 1)
        return constant + least, group

    def _none(self, literals: frozenset[int]) -> int:
        """A literal that is true exactly when none of these is."""
        if literals not in self._none_of:
            none = self._none_of[literals] = self._formula.fresh()
            self._formula.add(none, *literals)
            for literal in literals:
                self._formula.add(-none, -literal)
        return self._none_of[literals]
