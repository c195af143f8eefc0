"""A program with its networks, as a torch module that gives the log-probabilities of queries."""

import math
import os
from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from combicore.arrays import as_count
from combicore.errors import InputError, LimitError
from dplastar.heuristics import Ranking
from dplastar.inference.proofs import Plan
from dplastar.neural.distributions import kind_of, learned_probabilities
from dplastar.neural.exploration import Exploration
from dplastar.neural.neural_heuristic import NeuralHeuristic
from dplastar.neural.prover import Prover
from dplastar.neural.tape import Tensors
from dplastar.neural.tensors import EXAMPLE_BITS
from dplastar.neural.weighing import Weighers, Weighing
from dplastar.program import MAX_COUNT, Program, Query, search_plan
from dplastar.syntax.terms import Value

NEURAL = "neural"

# A forked worker inherits OpenMP's pool without its threads, and would wait for them for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class Prediction(NamedTuple):
    term: Value | None
    """The query with its variables filled in, or None if it has no proof."""
    probability: float


def checked_inputs(queries: Sequence[Query], inputs: Mapping[str, Any]) -> dict[str, Tensor]:
    if isinstance(queries, str) or not isinstance(queries, Sized):
        raise InputError("pass a list of queries")
    try:
        tensors = {name: torch.as_tensor(rows) for name, rows in inputs.items()}
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"inputs must be tensors: {error}") from error
    for name, rows in tensors.items():
        if rows.shape[:1] != (len(queries),):
            raise InputError(
                f"{name} has shape {tuple(rows.shape)}, not a row for each of {len(queries)} queries"
            )
    return tensors


class Model(nn.Module):
    """Call it with a batch of queries, and tensors with a row for each, to get their log-probabilities.

    In query b, `tensor(images(2))` is `images[b, 2]`. Queries that differ only in their rows share a circuit.
    With `top_k`, a query's probability is that of its k best proofs, which is a lower bound. `top_k`,
    `explores` and `ranking`, which holds the heuristic or "neural", may be changed between calls.
    """

    _anchor: Tensor

    def __init__(
        self,
        program: Program | str | os.PathLike[str],
        networks: Mapping[str, nn.Module] | None = None,
        *,
        sources: Mapping[str, Any] | None = None,
        embeddings: Mapping[str, Tensor] | None = None,
        predicates: Mapping[str, Callable[..., Any]] | None = None,
        top_k: int | None = None,
        heuristic: Ranking | NeuralHeuristic | Sequence[NeuralHeuristic] = "uniform-cost",
        explores: bool = False,
    ) -> None:
        super().__init__()
        if predicates and isinstance(program, Program):
            raise InputError("give the predicates to the Program")
        self.program = program if isinstance(program, Program) else Program(program, predicates=predicates)
        self._prover = Prover(self.program)
        rules = self._prover.session.image.chances
        kinds = [kind_of(clause, rule) for clause, rule in enumerate(rules)]
        numbers = {kind: number for number, kind in enumerate(dict.fromkeys(kinds))}
        self._kinds, self._kind_of_clause = list(numbers), np.array([*map(numbers.get, kinds), len(numbers)])

        try:
            self.networks = nn.ModuleDict(networks)
        except (KeyError, TypeError) as error:
            raise InputError(
                f"networks must be torch modules, with names that torch allows: {error}"
            ) from error
        self.learned = learned_probabilities(rules, self._kinds)
        self.embeddings = nn.ParameterList((embeddings or {}).values())
        self._embedded, self.sources = list(embeddings or {}), dict(sources or {})
        learned = [heuristic] if isinstance(heuristic, NeuralHeuristic) else heuristic
        self.heuristics = nn.ModuleList(learned if isinstance(learned, list | tuple) else ())
        self.exploration = Exploration(self._kinds)
        self.register_buffer("_anchor", torch.empty(0), persistent=False)  # follows `to(device)`

        self.top_k, self.explores = top_k, explores
        self.ranking: Any = NEURAL if self.heuristics else heuristic
        self._plan(self._heuristic_of_functor())  # refuses an unknown ranking now
        self.unproved = 0
        """How many queries have had no proof, or only impossible ones."""
        self.heuristic_loss = torch.zeros((), dtype=torch.float64)
        """Of the last call. Add it to the loss, to train the neural heuristics."""

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"heuristic_loss": self.heuristic_loss.detach()}

    def forward(self, queries: Sequence[Query], /, **inputs: Tensor) -> Tensor:
        """A query with variables asks whether any instance holds. One with no proof gets −inf."""
        weighing = self._open(queries, inputs, self.top_k, self.explores and self.training)
        circuits = self._prover.circuits(queries)
        totals = weighing.log_probabilities(self._prover.collection, circuits, np.arange(len(queries)))
        self.unproved += int(np.isinf(totals.detach().numpy()).sum())
        if self.heuristics:
            self.heuristic_loss = weighing.heuristic_loss()
        return totals

    @torch.no_grad()
    def predict(
        self, queries: Sequence[Query], /, top_k: int | None = None, **inputs: Tensor
    ) -> list[Prediction]:
        """The most probable answer to each query: exactly, or among its best proofs if there is a `top_k`."""
        weighing = self._open(queries, inputs, self.top_k if top_k is None else top_k, explores=False)
        answers = self._prover.answers(queries)
        circuits = [circuit for own in answers for _, circuit in own]
        examples = np.arange(len(queries)).repeat([len(own) for own in answers])
        totals = iter(weighing.log_probabilities(self._prover.collection, circuits, examples).tolist())
        predictions = []
        for own in answers:
            scored = [(-math.inf, None), *((next(totals), term) for term, _ in own)]
            total, term = max(scored, key=lambda pair: pair[0])
            predictions.append(Prediction(term, math.exp(total)))
        self.unproved += sum(prediction.term is None for prediction in predictions)
        return predictions

    def learned_probabilities(self) -> list[tuple[str, float]]:
        """Each head of the clauses with `t(...)`, and its probability now."""
        show, clauses = self._prover.session.show, list[Any](self.learned.values())
        return [
            (show(head), probability)
            for clause in clauses
            for head, probability in zip(clause.heads, clause().tolist(), strict=False)
        ]

    def unnamed_weights(self) -> list[str]:
        """What the weights stand for that `state_dict` only numbers."""
        return [*(head for head, _ in self.learned_probabilities()), *self._embedded]

    def _plan(self, heuristics: Mapping[int, Any]) -> Plan:
        if self.ranking != NEURAL or not heuristics:
            return search_plan(self.ranking, None)
        return Plan(learned_functors=tuple(heuristics))

    def _heuristic_of_functor(self) -> dict[int, Any]:
        functor, heuristics = self._prover.session.symbols.functor, list[Any](self.heuristics)
        return {functor(heuristic.name, heuristic.arity): heuristic for heuristic in heuristics}

    def _open(
        self, queries: Sequence[Query], inputs: Mapping[str, Tensor], top_k: int | None, explores: bool
    ) -> Weighing:
        inputs = checked_inputs(queries, inputs)
        if len(queries) > 1 << EXAMPLE_BITS:
            raise LimitError(f"a batch can hold at most {1 << EXAMPLE_BITS:,} queries")
        top_k = None if top_k is None else as_count(top_k, "top_k", 1, MAX_COUNT)
        embeddings = dict(zip(self._embedded, self.embeddings, strict=True)) if self._embedded else {}
        tensors = Tensors(dict(self.networks.items()), embeddings, self.sources, inputs, self._anchor.device)
        heuristics = self._heuristic_of_functor()
        weighers = Weighers(self._kinds, self._kind_of_clause, self.learned, heuristics, self._prover.records)
        exploration = self.exploration if explores and top_k else None
        weighing = Weighing(self._prover.session, weighers, tensors, exploration)
        self._prover.open(weighing, top_k, self._plan(heuristics))
        return weighing
