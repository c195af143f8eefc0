"""Recover all-different constraints from their pairs.

Flattening leaves a disequality for each pair. A clique of them needs only an at-most-one constraint for each
value, and where there are as many values as integers, every value must be taken. The pairs alone would leave
a solver to prove that as a pigeonhole problem.
"""

from collections import defaultdict

from combicore.deadline import Deadline
from encsel.cliques import covering_cliques
from encsel.encodings.sums import SumEncoder
from encsel.translate.integers import Integer


class Differences:
    def __init__(self, sums: SumEncoder) -> None:
        self._sums = sums
        self._pairs: list[tuple[Integer, Integer]] = []

    def add(self, first: Integer, second: Integer) -> None:
        self._pairs.append((first, second))

    def flush(self, deadline: Deadline) -> None:
        """Encode the disequalities so far."""
        for clique in deadline.watch(covering_cliques(self._pairs)):
            if len(clique) > 2:
                self._post_clique(clique, deadline)
                continue
            first, second = clique
            for value in filter(second.domain.__contains__, first.domain.values):
                self._sums.formula.add(-first.equals(value), -second.equals(value))
        self._pairs.clear()

    def _post_clique(self, clique: list[Integer], deadline: Deadline) -> None:
        takers: dict[int, list[Integer]] = defaultdict(list)
        for integer in clique:
            for value in integer.domain.values:
                takers[value].append(integer)
        if len(takers) < len(clique):
            self._sums.formula.add()
        is_permutation = len(takers) == len(clique)
        for value, integers in deadline.watch(takers.items()):
            if len(integers) > 1 or is_permutation:
                self._sums.at_most_one(
                    [integer.equals(value) for integer in integers], is_exact=is_permutation
                )
