"""At-most-one (AMO) constraints: their clauses, and their use as groups in other constraints.

A group is one layer of a diagram or one input of a counter, however many literals it has, so groups shrink
every encoding (Bofill, Coll, Suy and Villaret). A set is recorded only once its own clauses exist, so no
constraint ever leans on itself.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, combinations

from encsel.encodings.formula import Formula
from encsel.encodings.mutexes import MutexGraph
from encsel.encodings.normal_form import Group
from encsel.encodings.sink import FALSE, TRUE

_MAX_PAIRWISE = 6
_MAX_SETS_PER_LITERAL = 16
MIN_GROUPS_FOR_MUTEXES = 4


def encode_at_most_one(formula: Formula, literals: Sequence[int], guard: int) -> None:
    """Pairwise in small sets. In large ones three literals at a time give way to one that they imply."""
    waiting, start = list(literals), 0
    cells: list[int] = []
    while len(waiting) - start > _MAX_PAIRWISE:
        a, b, c = waiting[start : start + 3]
        waiting.append(any_of := formula.fresh())
        cells += (-a, any_of, 0, -b, any_of, 0, -c, any_of, 0)
        cells += (-guard, -a, -b, 0, -guard, -a, -c, 0, -guard, -b, -c, 0)
        start += 3
    for first, second in combinations(waiting[start:], 2):
        cells += (-guard, -first, -second, 0)
    formula.extend(cells)


class Exclusions:
    """The sets of literals of which the formula allows at most one to be true."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self._sets_of: dict[int, list[int]] = defaultdict(list)
        self._exact_sizes: list[int | None] = []
        self._none_of: dict[frozenset[int], int] = {}
        self._mutexes: MutexGraph | None = None

    def record(self, literals: Sequence[int], is_exact: bool) -> None:
        """`is_exact` says that one of them is always true."""
        if len(set(map(abs, literals))) < len(literals) or TRUE in map(abs, literals):
            return
        for literal in literals:
            if len(self._sets_of[literal]) < _MAX_SETS_PER_LITERAL:
                self._sets_of[literal].append(len(self._exact_sizes))
        self._exact_sizes.append(len(literals) if is_exact else None)

    def detect_mutexes(self) -> None:
        """From now on, also group the literals that the clauses so far keep apart."""
        self._mutexes = MutexGraph(self._formula.peek(), self._formula.num_vars)

    def regroup(self, groups: Sequence[Group]) -> tuple[int, Sequence[Group]]:
        """The same sum as a constant and groups, with single literals gathered greedily."""
        if not self._sets_of and self._mutexes is None:
            return 0, groups
        ungrouped, gathered, constant = dict(enumerate(groups)), [], 0
        for members, is_exact in chain(self._in_recorded_sets(ungrouped), self._in_cliques(ungrouped)):
            shift, group = self._gather({x: ungrouped.pop(at) for x, at in members.items()}, is_exact)
            constant += shift
            gathered += [group] if group.weights else []
        return constant, [*ungrouped.values(), *gathered]

    def _in_recorded_sets(self, ungrouped: dict[int, Group]) -> Iterator[tuple[dict[int, int], bool]]:
        """Exclusive literals with the positions of their terms, and whether one of them is always true."""
        candidates: dict[int, dict[int, int]] = defaultdict(dict)
        for position, group in ungrouped.items() if self._sets_of else ():
            if len(group.literals) == 1:
                for literal in (group.literals[0], -group.literals[0]):
                    for number in self._sets_of.get(literal, ()):
                        candidates[number][literal] = position
        for number in sorted(candidates, key=lambda number: -len(candidates[number])):
            members = {literal: at for literal, at in candidates[number].items() if at in ungrouped}
            if len(members) > 1:
                yield members, len(members) == self._exact_sizes[number]

    def _in_cliques(self, ungrouped: dict[int, Group]) -> Iterator[tuple[dict[int, int], bool]]:
        for sign in (1, -1):
            if self._mutexes is not None and len(ungrouped) >= MIN_GROUPS_FOR_MUTEXES:
                singles = {sign * g.literals[0]: at for at, g in ungrouped.items() if len(g.literals) == 1}
                for clique in self._mutexes.cliques(list(singles)):
                    yield {literal: singles[literal] for literal in clique}, False

    def _gather(self, members: dict[int, Group], is_exact: bool) -> tuple[int, Group]:
        """One group for terms on the literals of a set or their negations, less its cheapest case."""
        # w · ¬x is w − w · x.
        cases = [(g.weights[0] if g.literals[0] == x else -g.weights[0], x) for x, g in members.items()]
        constant = -sum(weight for weight, _ in cases if weight < 0)
        if not is_exact:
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
