"""A program with its networks, as a torch module that gives the log-probabilities of queries."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from combicore.arrays import Int64s, as_count
from combicore.errors import InputError
from dplastar.counting.circuit import Circuit
from dplastar.counting.compiler import compile_graph, graph_of
from dplastar.counting.graph import CERTAIN
from dplastar.heuristics import Ranking
from dplastar.inference.exact import Signed, declared_evidence
from dplastar.inference.proofs import ProofSearch
from dplastar.neural.distributions import (
    Distribution,
    Kind,
    distribution_of,
    learned_probabilities,
    probabilities,
)
from dplastar.neural.prefetch import Prefetched
from dplastar.neural.tensors import Evaluator, Expression, expression_of, reads_only
from dplastar.program import Program, Query, as_goal, load_image, search_plan, start_session
from dplastar.runtime.session import Session
from dplastar.runtime.weights import set_weights
from dplastar.syntax.terms import Value

_MAX_PREFETCHED = 256
_MAX_CACHED_EDGES = 10_000_000
_EDGES_PER_DISTRIBUTION = 40
"""About as much memory."""


class _Compiled(NamedTuple):
    circuit: Circuit
    distributions: list[Distribution]
    """Their values, end to end, are the circuit's labels from 1 on."""


class Model(nn.Module):
    """Call it with a batch of queries, and tensors with a row for each, to get their log-probabilities.

    In query b, `tensor(images(2))` is `images[b, 2]`. Queries that differ only in their rows share a circuit.
    With `top_k`, a query's probability is that of its k best proofs, which is a lower bound.
    """

    def __init__(
        self,
        program: Program | str | os.PathLike[str],
        networks: Mapping[str, nn.Module] | None = None,
        *,
        sources: Mapping[str, Any] | None = None,
        embeddings: Mapping[str, Tensor] | None = None,
        top_k: int | None = None,
        heuristic: Ranking = "uniform-cost",
    ) -> None:
        super().__init__()
        program = program if isinstance(program, Program) else Program(program)
        builtins = {("$less_than", 2): self._less_than, **program.builtins}
        image = load_image(program.source, builtins, libraries=["tensors"])
        self._session = start_session(image, builtins, program.limits)
        if declared_evidence(self._session):
            raise InputError("a model's program cannot have evidence. Divide by its probability instead")
        self.networks = nn.ModuleDict(networks)
        self.learned = learned_probabilities(image.chances)
        self.embeddings = nn.ParameterList((embeddings or {}).values())
        self._embedded, self._sources = list(embeddings or {}), dict(sources or {})
        self.top_k = None if top_k is None else as_count(top_k, "top_k", 1, 2**40)
        self._plan = search_plan(heuristic, None)
        self._cache: dict[Query, _Compiled] = {}
        self._cached_edges = self._example = 0
        self._evaluator = Evaluator({}, {}, {}, {})
        self._looked_at_tensors = False
        self._shapes: dict[str, torch.Size] = {}
        self._asked: dict[Value, Distribution] = {}

    def forward(self, queries: Sequence[Query], **inputs: Tensor) -> Tensor:
        """A query with variables asks whether any instance holds. One with no proof gets −inf."""
        if isinstance(queries, str) or any(len(rows) != len(queries) for rows in inputs.values()):
            raise InputError("pass a list of queries, and tensors with a row for each query")
        embeddings = dict(zip(self._embedded, self.embeddings, strict=True))
        self._evaluator = Evaluator(dict(self.networks.items()), embeddings, self._sources, inputs)
        prefetched = self._prefetch(len(queries), {name: rows.shape[1:] for name, rows in inputs.items()})
        compiled = [self._compiled(example, query, prefetched) for example, query in enumerate(queries)]
        weights, labels = self._log_weights(compiled)
        values, totals, gradients = weights.detach().numpy(), [], [np.empty(0)]
        for (circuit, _), own in zip(compiled, labels, strict=True):
            total, gradient = circuit.gradient(values[own])
            totals.append(total)
            gradients.append(gradient)
        # The circuits have done the backward pass. This term is zero, and hands their gradients to torch.
        used = weights[torch.from_numpy(np.concatenate([np.empty(0, np.int64), *labels]))]
        change = torch.from_numpy(np.concatenate(gradients)) * (used - used.detach())
        owners = torch.from_numpy(np.repeat(np.arange(len(labels)), [len(own) for own in labels]))
        return torch.tensor(totals, dtype=torch.float64).index_add(0, owners, change)

    @torch.no_grad()
    def _prefetch(self, examples: int, shapes: dict[str, torch.Size]) -> Prefetched | None:
        """Run the networks on the inputs that earlier searches asked about, while their shapes stay."""
        if shapes != self._shapes:
            self._shapes, self._asked = shapes, {}
        if not self._asked or not examples:
            return None
        kinds = dict.fromkeys(distribution.kind for distribution in self._asked.values())
        groups = [{key: d for key, d in self._asked.items() if d.kind == kind} for kind in kinds]
        items = [[(example, d) for example in range(examples) for d in group.values()] for group in groups]
        rows = [probabilities(own, self._evaluator, self.learned).reshape(examples, -1) for own in items]
        return Prefetched([key for group in groups for key in group], torch.cat(rows, 1).numpy())

    def _log_weights(self, compiled: list[_Compiled]) -> tuple[Tensor, list[Int64s]]:
        """The log weights of the whole batch, and for each query where its labels are among them."""
        kinds: dict[Kind, list[tuple[int, Distribution]]] = {}
        for example, (_, distributions) in enumerate(compiled):
            for distribution in distributions:
                kinds.setdefault(distribution.kind, []).append((example, distribution))
        blocks, next_label = [torch.ones(1, dtype=torch.float64)], {}
        for kind, items in kinds.items():
            next_label[kind] = sum(map(len, blocks))
            blocks.append(probabilities(items, self._evaluator, self.learned).flatten())
        labels = []
        for _, distributions in compiled:
            own = [CERTAIN]
            for kind, _ in distributions:
                own += range(next_label[kind], next_label[kind] + kind.size)
                next_label[kind] += kind.size
            labels.append(np.array(own))
        return torch.cat(blocks).clamp_min(torch.finfo(torch.float64).tiny).log(), labels

    def _compiled(self, example: int, query: Query, prefetched: Prefetched | None) -> _Compiled:
        if (known := self._cache.get(query)) and self.top_k is None:
            return known
        session, limits = self._session, self._session.limits
        self._example, self._looked_at_tensors = example, False
        session.reset()
        if prefetched:
            prefetched.supply(session, example)
        graph = graph_of(session.machine, [self._literal(as_goal(query))], [])
        variables = graph.variables.view()["source"].tolist()
        compiled = _Compiled(
            compile_graph(graph, limits.compile_steps, limits.memory_mb),
            [distribution_of(session, variable) for variable in variables],
        )
        if not self._looked_at_tensors and self.top_k is None and self._cached_edges < _MAX_CACHED_EDGES:
            self._cache[query] = compiled
            self._cached_edges += len(compiled.circuit.edges) + _EDGES_PER_DISTRIBUTION * (1 + len(variables))
        return compiled

    def _literal(self, query: Signed) -> int:
        session = self._session
        if self.top_k is None:
            answers = session.answers(session.goal(query.goal))
            return session.combine([answer.literal for answer in answers], conjunctive=False) ^ (
                not query.truth
            )
        last_step = session.machine.work + session.limits.search_steps
        plan = replace(self._plan, last_step=last_step, weigh=self._weigh)
        search = ProofSearch(session, session.goal(query.term()), plan)
        search.extend(self.top_k)
        return search.disjunction(search.proofs)

    @torch.no_grad()
    def _weigh(self, session: Session, variable: int) -> None:
        distribution = distribution_of(session, variable)
        [row] = probabilities([(self._example, distribution)], self._evaluator, self.learned).tolist()
        set_weights(session, variable, row)
        call = distribution.parts[0] if distribution.kind.is_neural else None
        if (
            isinstance(call, Expression)
            and len(self._asked) < _MAX_PREFETCHED
            and reads_only(call, self._shapes)
        ):
            self._asked[session.term(session.machine.formula.variables[variable].key)] = distribution

    @torch.no_grad()
    def _less_than(self, session: Session, left: Value, right: Value) -> list[tuple[Value, Value]]:
        self._looked_at_tensors = True
        one, other = (self._evaluator([(self._example, expression_of(term))]) for term in (left, right))
        return [(left, right)] if (one < other).all() else []
