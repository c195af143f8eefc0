"""Recover all-different constraints from their pairs.

Flattening leaves a disequality for each pair. A clique of them needs only an at-most-one constraint for each
value, and where there are as many values as integers, every value must be taken. The pairs alone would leave
a solver to prove that as a pigeonhole problem.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations

from combicore.deadline import Deadline
from encsel.encodings.sums import SumEncoder
from encsel.translate.integers import Integer


class Differences:
    def __init__(self, sums: SumEncoder) -> None:
        self._sums = sums
        # Dictionaries serve as sets that keep their order, which is often that of the lost constraint.
        self._neighbours: dict[Integer, dict[Integer, None]] = defaultdict(dict)

    def add(self, first: Integer, second: Integer) -> None:
        self._neighbours[first][second] = self._neighbours[second][first] = None

    def flush(self, deadline: Deadline) -> None:
        """Encode the disequalities so far."""
        for clique in deadline.watch(self._cliques()):
            if len(clique) > 2:
                self._post_clique(clique, deadline)
                continue
            first, second = clique
            for value in filter(second.domain.__contains__, first.domain.values):
                self._sums.formula.add(-first.equals(value), -second.equals(value))
        self._neighbours.clear()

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

    def _cliques(self) -> Iterator[list[Integer]]:
        """Cover the pairs greedily. Each clique starts from a pair that none before it has."""
        uncovered = {integer: dict(others) for integer, others in self._neighbours.items()}
        for first, waiting in uncovered.items():
            for second in filter(waiting.__contains__, list(waiting)):
                clique = [first, second]
                candidates = min(self._neighbours[first], self._neighbours[second], key=len)
                for other in sorted(candidates, key=waiting.__contains__, reverse=True):
                    if all(map(self._neighbours[other].__contains__, clique)):
                        clique.append(other)
                for member, other in permutations(clique, 2):
                    uncovered[member].pop(other, None)
                yield clique
