"""From the queries of a batch to circuits: by grounding, which is cached, or by search."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, TypeVar

import torch

from combicore.errors import CombiError, InputError
from dplastar.counting.collection import Collection, add_circuit, add_product
from dplastar.counting.compiler import Race, graph_of
from dplastar.engine.frontier import Search
from dplastar.engine.requests import keep, open_batch, take_weights
from dplastar.engine.search import GUESSING_STEPS, list_guided_goals
from dplastar.inference.exact import declared_evidence, named_answer
from dplastar.inference.proofs import Found, Plan, ProofSearch
from dplastar.neural.weighing import Record, Weighing
from dplastar.program import Program, Query, as_goal
from dplastar.runtime.evaluation import evaluate
from dplastar.runtime.session import Goal, Session
from dplastar.syntax.terms import Value, arguments, signature

Result = TypeVar("Result")
Answers = list[tuple[Value, int]]
"""Instances of a query, with their circuits."""

_LIBRARIES = ("tensors", "lists", "apply")
_MAX_CACHED_ROWS, _ROWS_PER_QUERY = 10_000_000, 20
"""A row takes about 25 bytes."""
_parsed = lru_cache(maxsize=1 << 14)(as_goal)


class _Postponed(Exception):
    """The search is to start again, once the model has answered its requests."""


class Prover:
    def __init__(self, program: Program) -> None:
        self.program = program
        builtins = {("$less_than", 2): self._less_than, **program.builtins}
        image = program.load_image(builtins, _LIBRARIES)
        self.session = Session(image, builtins, program.limits)
        self.session.run_directives()
        if declared_evidence(self.session):
            raise InputError("a model's program cannot have evidence. Divide by its probability instead")
        self._machine, self._exchange = self.session.machine, self.session.machine.exchange
        self._state = Search()
        self.records: dict[Any, Record] = {}
        self._forget()
        self.collection = self._grounded
        """Holds the circuits of the current batch."""
        self._weighing: Weighing
        self._plan, self._top_k, self._read_tensors = Plan(), 0, False

    def __reduce__(self) -> tuple[Any, ...]:
        return Prover, (self.program,)

    def _forget(self) -> None:
        self._grounded = Collection()
        self.records.clear()  # they name kept terms
        self._circuits: dict[Query, int] = {}
        self._answers: dict[Query, Answers] = {}

    def open(self, weighing: Weighing, top_k: int | None, plan: Plan) -> None:
        """Start a batch."""
        self._weighing, self._top_k, self._plan = weighing, top_k or 0, plan
        rows = self._exchange.kept.cells.size + self._grounded.edges.size + self._grounded.uses.size
        is_full = rows + _ROWS_PER_QUERY * self._grounded.circuits.size > _MAX_CACHED_ROWS
        if is_full:
            self._forget()
        open_batch(self._machine, is_full)
        self.collection = Collection() if top_k else self._grounded

    def circuits(self, queries: Sequence[Query]) -> list[int]:
        """For each query, the circuit in which some instance holds."""
        queries = list(map(self._hashable, queries))
        if self._top_k:
            return self._in_rounds(queries, self._search_whole)
        return self._cached(queries, self._circuits, self._ground_whole)

    def answers(self, queries: Sequence[Query]) -> list[Answers]:
        queries = list(map(self._hashable, queries))
        if self._top_k:
            return self._in_rounds(queries, self._search_answers)
        return self._cached(queries, self._answers, self._ground_answers)

    def _hashable(self, query: Query) -> Any:
        """The query, with any Python lists and tensors in it turned into terms."""
        try:
            hash(query)
        except TypeError:
            return self.session.term(self.session.goal(query).term)
        return query

    def _turn_to(self, example: int) -> None:
        self._exchange.example = example if self._weighing.has_inputs else 0
        self.session.reset()

    def _cached(
        self, queries: Sequence[Query], cache: dict[Query, Result], ground: Callable[[Query], Result]
    ) -> list[Result]:
        results = []
        for example, query in enumerate(queries):
            if (result := cache.get(query)) is None:
                self._turn_to(example)
                self._read_tensors = False
                result = ground(query)
                if not self._read_tensors:
                    cache[query] = result
            results.append(result)
        return results

    def _compile(self, literal: int) -> int:
        graph, limits = graph_of(self._machine, [literal], []), self.session.limits
        wiring = Race(graph, limits.memory_mb).wiring(limits.compile_steps)
        return add_circuit(self._machine, self.collection, graph, wiring)

    def _ground_whole(self, query: Query) -> int:
        session, (goal, truth) = self.session, as_goal(query)
        literals = [answer.literal for answer in session.answers(session.goal(goal))]
        return self._compile(session.combine(literals, conjunctive=False) ^ (not truth))

    def _ground_answers(self, query: Query) -> Answers:
        session, goal = self.session, as_goal(query).term()
        answers = session.answers(session.goal(goal))
        return [
            (named_answer(session, found.term, goal), self._compile(literal)) for found, literal in answers
        ]

    def _in_rounds(self, queries: Sequence[Query], search: Callable[[Query], Result]) -> list[Result]:
        """Each round runs the networks once, on all that the unfinished searches have asked for."""
        results: dict[int, Result] = {}
        while len(results) < len(queries):
            self._weighing.answer_searches()
            for example, query in enumerate(queries):
                if example not in results:
                    self._turn_to(example)
                    try:
                        results[example] = search(query)
                    except _Postponed:
                        continue
        return [results[example] for example in range(len(queries))]

    def _goal(self, query: Query) -> Goal:
        session = self.session
        if (goal := session.memo.get(query)) is None:
            signed = _parsed(query) if isinstance(query, str) else as_goal(query)
            goal = session.memo[query] = session.goal(signed.term())
        return goal

    def _search(self, query: Query) -> ProofSearch:
        session, state, work = self.session, self._state, self._machine.work
        weigh = partial(self._weigh, work + GUESSING_STEPS)
        plan = Plan(
            self._plan.ranking,
            work + session.limits.search_steps,
            weigh=weigh,
            learned_functors=self._plan.learned_functors,
        )
        search = ProofSearch(session, self._goal(query), plan, state)
        state.last_guess = work + GUESSING_STEPS
        try:
            search.extend(self._top_k)
        except CombiError:
            if not state.guessing:  # otherwise the real search may never get there
                raise
        if state.guessing:
            raise _Postponed
        if plan.learned_functors:
            for proof in search.proofs:
                list_guided_goals(self._machine, state, proof.path)
        return search

    def _weigh(self, last_guess: int, session: Session, variables: Sequence[int]) -> None:
        """A search that has run for long gets its answers at once, as starting it again would cost more."""
        missing = [variable for variable in variables if not take_weights(self._machine, variable)]
        if variables and not missing:
            return
        if self._machine.work < last_guess or self._state.guessing:
            raise _Postponed
        self._weighing.answer_searches()
        for variable in missing:
            take_weights(self._machine, variable)

    def _circuit(self, search: ProofSearch, proofs: list[Found]) -> int:
        if len(proofs) == 1 and proofs[0].is_product:
            return add_product(self._machine, self.collection, self._state, proofs[0].path)
        return self._compile(search.disjunction(proofs))

    def _search_whole(self, query: Query) -> int:
        search = self._search(query)
        return self._circuit(search, search.proofs)

    def _search_answers(self, query: Query) -> Answers:
        search, goal = self._search(query), as_goal(query).term()
        by_answer: dict[int, list[Found]] = {}
        for proof in search.proofs:
            by_answer.setdefault(proof.answer, []).append(proof)
        return [
            (named_answer(self.session, answer, goal), self._circuit(search, proofs))
            for answer, proofs in by_answer.items()
        ]

    def _less_than(self, session: Session, left: Value, right: Value) -> list[tuple[Value, Value]]:
        self._read_tensors = True
        values = [
            self._weighing.tensor(keep(self._machine, self.session.goal(arguments(term)[0]).term))
            if signature(term) == ("tensor", 1)
            else evaluate(term)
            for term in (left, right)
        ]
        return [(left, right)] if torch.as_tensor(values[0] < values[1]).all() else []
