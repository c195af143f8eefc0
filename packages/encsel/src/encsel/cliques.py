"""Cover the edges of a graph with cliques, to recover all-different constraints from their pairs."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import permutations
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def covering_cliques(edges: Iterable[tuple[Node, Node]]) -> Iterator[list[Node]]:
    """Greedily: each clique starts from an edge that none before it has."""
    # Dictionaries serve as sets that keep their order, which is often that of the lost constraint.
    neighbours: dict[Node, dict[Node, None]] = defaultdict(dict)
    for first, second in edges:
        neighbours[first][second] = neighbours[second][first] = None
    uncovered = {node: dict(others) for node, others in neighbours.items()}
    for first, waiting in uncovered.items():
        for second in filter(waiting.__contains__, list(waiting)):
            clique, candidates = [first, second], min(neighbours[first], neighbours[second], key=len)
            for other in sorted(candidates, key=waiting.__contains__, reverse=True):
                if all(map(neighbours[other].__contains__, clique)):
                    clique.append(other)
            for member, other in permutations(clique, 2):
                uncovered[member].pop(other, None)
            yield clique
