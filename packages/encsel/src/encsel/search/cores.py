"""Raise the lower bound with unsatisfiable cores: OLL (Andres and others; Morgado and others).

Assume that no costly literal is true. If some cannot all be false, their least weight is certain, and a
counter over them takes on the cost of each further one. Heavy literals are assumed first, and counters wait
until no more cores can be had without them (Berg and Järvisalo).
"""

from itertools import pairwise

from encsel.encodings.counters import count_literals
from encsel.encodings.sink import FALSE, TRUE
from encsel.search.session import Patience, Session

_TRIMMING_ROUNDS = 3
_TRIMMING_CONFLICTS = 200


class CoreSearch:
    """Once no core is waiting, the cost is `_certain` plus the weights of the true literals."""

    def __init__(self, session: Session) -> None:
        self._patience = Patience()
        self._session = session
        self._weights: dict[int, int] = {}
        for ladder in session.ladders:
            for (below, weight), literal in zip(pairwise([0, *ladder.weights]), ladder.literals, strict=True):
                self._charge(literal, weight - below)
        self._weights.pop(FALSE, None)
        self._certain = self._weights.pop(TRUE, 0)
        self._waiting: list[tuple[list[int], int]] = []
        self._threshold = max(self._weights.values(), default=0)
        session.raise_bound(self._certain)

    def _charge(self, literal: int, weight: int) -> None:
        self._weights[literal] = self._weights.get(literal, 0) + weight

    @property
    def _room(self) -> int:
        """What a better solution can spend beyond the certain cost."""
        return self._session.best_cost - 1 - self._certain

    def step(self) -> None:
        self._forbid_unaffordable()
        assumptions = [-literal for literal, weight in self._weights.items() if weight >= self._threshold]
        result = self._session.solve(assumptions, self._patience.conflict_limit)
        self._patience.record(result)
        if result.core:
            self._take([-literal for literal in self._trimmed(result.core)])
        elif result.satisfiable and self._waiting:
            self._add_counters()
        elif result.satisfiable:
            self._threshold = max((w for w in self._weights.values() if w < self._threshold), default=0) // 2

    def _forbid_unaffordable(self) -> None:
        room = self._room
        for literal in [literal for literal, weight in self._weights.items() if weight > room]:
            self._session.formula.add(-literal)
            del self._weights[literal]

    def _trimmed(self, core: tuple[int, ...]) -> tuple[int, ...]:
        """Solving again under a core alone, in another order, often finds a smaller one."""
        for _ in range(_TRIMMING_ROUNDS if len(core) > 1 else 0):
            smaller = self._session.solve(core[::-1], _TRIMMING_CONFLICTS).core
            if not 0 < len(smaller) < len(core):
                break
            core = smaller
        return core

    def _take(self, literals: list[int]) -> None:
        weight = min(self._weights[literal] for literal in literals)
        for literal in literals:
            self._weights[literal] -= weight
            if not self._weights[literal]:
                del self._weights[literal]
        self._certain += weight
        self._session.raise_bound(self._certain)
        self._session.formula.add(*literals)
        if len(literals) > 1:
            self._waiting.append((literals, weight))

    def _add_counters(self) -> None:
        formula = self._session.formula
        for literals, weight in self._waiting:
            affordable = 1 + max(0, self._room) // weight
            outputs = count_literals(formula, literals, min(len(literals), affordable + 1))
            for output in outputs[1:affordable]:
                self._charge(output, weight)
            for output in outputs[affordable:]:
                formula.add(-output)
        self._waiting.clear()
