"""Exact inference: ground the queries and the evidence, compile them, and count."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from combicore.arrays import Floats
from dplastar.counting.compiler import Race, compile_graph, graph_of
from dplastar.engine.formula import FALSE, TRUE
from dplastar.errors import GroundingError, InconsistentEvidenceError, NonGroundQuery
from dplastar.runtime.session import Grounded, Session
from dplastar.runtime.weights import Weigher, label_weights, logarithm, weigh_by_arithmetic
from dplastar.syntax.terms import NOT, Term, Value, Var, arguments, signature


class Signed(NamedTuple):
    """A goal that is asked or observed to be true, or to be false."""

    goal: Value
    truth: bool

    def term(self) -> Value:
        return self.goal if self.truth else Term(NOT, self.goal)


def signed(goal: Value, truth: bool = True) -> Signed:
    while signature(goal) == (NOT, 1):
        goal, truth = arguments(goal)[0], not truth
    if not isinstance(goal, str | Term):
        raise GroundingError("a query or evidence must be an atom or a compound term")
    return Signed(goal, truth)


def _declared(session: Session, name: str, arity: int) -> Iterator[tuple[Value, ...]]:
    if (name, arity) in session.image.defined:
        pattern = Term(name, *(Var(f"A{position}") for position in range(arity)))
        yield from (arguments(session.term(goal.term)) for goal, _ in session.answers(session.goal(pattern)))


def declared_queries(session: Session) -> list[Signed]:
    return [signed(goal) for (goal,) in _declared(session, "query", 1)]


def declared_evidence(session: Session) -> list[Signed]:
    observed = [signed(goal) for (goal,) in _declared(session, "evidence", 1)]
    pairs = _declared(session, "evidence", 2)
    return observed + [signed(goal, value == "true") for goal, value in pairs if value in ("true", "false")]


def named_answer(session: Session, term: int, like: Value) -> Value:
    """An answer, with its variables named as ProbLog names them."""
    return session.term(term, len(arguments(like)) + 1)


def instances(
    session: Session, query: Signed, last_step: int | None = None, deadline: float = math.inf
) -> list[tuple[Signed, int]]:
    """Each answer to a query with its literal, or the query itself if it has none."""
    goal, found = session.goal(query.goal), []
    for answer, literal in session.answers(goal, last_step, deadline) or [Grounded(goal, FALSE)]:
        term = named_answer(session, answer.term, query.goal) if goal.variables else query.goal
        if answer.variables and literal not in (TRUE, FALSE):
            raise NonGroundQuery(f"the answer {session.excerpt(term)} is uncertain and still has variables")
        found.append((Signed(term, query.truth), literal ^ (not query.truth)))
    return found


def ground_all(session: Session, goals: Iterable[Signed]) -> dict[str, tuple[Signed, int]]:
    """The answers to several queries, by their text."""
    return {session.show(found[0].term()): found for goal in goals for found in instances(session, goal)}


def evidence_literals(session: Session, evidence: Iterable[Signed]) -> list[int]:
    return [literal for observed in evidence for _, literal in instances(session, observed)]


def impossible_evidence() -> InconsistentEvidenceError:
    return InconsistentEvidenceError("the evidence has probability 0")


def log_marginals(
    session: Session,
    evidence: list[int],
    queries: list[int],
    steps: int,
    deadline: float = math.inf,
    weigh: Weigher = weigh_by_arithmetic,
) -> tuple[float, Floats]:
    """log P(evidence), and log P(query and evidence) for each query."""
    graph = graph_of(session.machine, evidence, queries)
    weights = logarithm(label_weights(session, graph, weigh))
    return compile_graph(graph, steps, session.limits.memory_mb, deadline).marginals(weights)


class Conditionals:
    """The probabilities of some literals given others, from one circuit."""

    def __init__(self, session: Session, evidence: list[int], queries: list[int]) -> None:
        self._queries = [literal for literal in dict.fromkeys(queries) if literal not in (TRUE, FALSE)]
        graph = graph_of(session.machine, evidence, self._queries)
        self.size = graph.vertices.size
        self._weights = logarithm(label_weights(session, graph))
        self._race = Race(graph, session.limits.memory_mb)

    def count(self, steps: int) -> dict[int, float]:
        """By literal. After a LimitError, a call with more steps goes on from there."""
        total, joint = self._race.run(steps).marginals(self._weights)
        if total == -math.inf:
            raise impossible_evidence()
        shares = np.exp(np.minimum(joint - total, 0)).tolist()
        return {TRUE: 1.0, FALSE: 0.0} | dict(zip(self._queries, shares, strict=True))
