"""What queries return."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dplastar.syntax.terms import Value

_WIDEST_INDENT = 120
"""Or the text of a deep proof would be quadratic in its depth."""


@dataclass(frozen=True)
class Answer:
    """The probability of one answer to a query. The true value lies between `lower` and `upper`."""

    query: str
    probability: float
    """If the answer is not exact, the estimate that the proofs found so far give."""
    lower: float
    upper: float
    exact: bool
    term: Value = field(repr=False)
    note: str = ""
    """Why the default gave up on an exact answer."""

    def __str__(self) -> str:
        return f"{self.query}: {self.value_text()}"

    def value_text(self) -> str:
        return f"{self.probability:.8g}" if self.exact else f"[{self.lower:.8g}, {self.upper:.8g}]"


@dataclass(frozen=True)
class ProofTree:
    """A goal and the goals that its clause needed."""

    goal: str
    probability: float | None = None
    """Of the random choice that the clause made, if it made one."""
    children: tuple["ProofTree", ...] = ()

    def walk(self) -> Iterator[tuple[int, "ProofTree"]]:
        """Each goal with its depth, parents first."""
        waiting = [(0, self)]
        while waiting:
            depth, tree = waiting.pop()
            yield depth, tree
            waiting += [(depth + 1, child) for child in reversed(tree.children)]

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, as pickle recurses.
        return _unflattened, ([(tree.goal, tree.probability, len(tree.children)) for _, tree in self.walk()],)

    def __str__(self) -> str:
        lines, waiting = [], [(self, "", "")]
        while waiting:
            tree, branch, indent = waiting.pop()
            chance = "" if tree.probability is None else f"  (p = {tree.probability:.8g})"
            lines.append(f"{branch}{tree.goal}{chance}")
            for position, child in enumerate(reversed(tree.children)):
                corner, below = ("├─ ", "│  ") if position else ("└─ ", "   ")
                waiting.append((child, indent + corner, (indent + below)[-_WIDEST_INDENT:]))
        return "\n".join(lines)


def _unflattened(rows: list[tuple[str, float | None, int]]) -> ProofTree:
    done: list[ProofTree] = []
    for goal, probability, children in reversed(rows):
        done.append(ProofTree(goal, probability, tuple(done.pop() for _ in range(children))))
    return done[0]


@dataclass(frozen=True)
class Proof:
    query: str
    probability: float
    """That everything the proof relies on holds, before any evidence."""
    tree: ProofTree


@dataclass(frozen=True)
class Explanation:
    """The most probable world in which the evidence holds."""

    facts: dict[str, bool]
    """The heads of the probabilistic clauses that the queries and the evidence depend on."""
    queries: dict[str, bool]
    probability: float
    """Of this world, not divided by that of the evidence."""
    log_probability: float
