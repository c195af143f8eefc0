"""Answering the requests of one batch with tensors, and handing the circuits' gradients back to those."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from combicore.arrays import Int64s
from combicore.errors import LimitError
from dplastar.counting.collection import Collection, Counted, evaluate, request_uses
from dplastar.neural.distributions import Kind, checked_values, outputs, tensors_in, written_probabilities
from dplastar.neural.exploration import Exploration
from dplastar.neural.kept_terms import KeptTerms, groups
from dplastar.neural.neural_heuristic import NeuralHeuristic
from dplastar.neural.tape import ROW_BITS, Recipe, Tape, Tensors
from dplastar.neural.tensors import Evaluator
from dplastar.runtime.session import Session

_RECORDS = 8
_CERTAIN = np.ones(1)
_HEADROOM = 256
"""Gradients stay this many times below the largest number of their type, so that later sums stay finite."""


class Weighers(NamedTuple):
    """The parts of a model that answer requests."""

    kinds: Sequence[Kind]
    kind_of_clause: Int64s
    """Its last item, which ESTIMATE indexes, is past the end of `kinds`."""
    learned: nn.ModuleDict
    heuristics: dict[int, NeuralHeuristic]
    """By functor."""
    records: dict[Any, "Record"]


class _Block(NamedTuple):
    """Distributions of one kind, a row each, and where they lie among the batch's probabilities."""

    number: int
    """On the tape."""
    part: slice
    kind: Kind | None
    """None for a heuristic's estimates."""


class Record(NamedTuple):
    """How the first requests of a batch were answered. Most batches of a training run make the same ones."""

    tape: Tape
    blocks: list[_Block]
    offsets: Int64s


class Weighing:
    def __init__(
        self, session: Session, weighers: Weighers, tensors: Tensors, exploration: Exploration | None
    ) -> None:
        self._machine, self._weighers, self._exploration = session.machine, weighers, exploration
        self._exchange, self._terms = session.machine.exchange, KeptTerms(session)
        self._evaluator = Evaluator(self._terms, Tape(tensors))
        self.has_inputs = bool(tensors.inputs)
        self._blocks: list[_Block] = []
        self._values, self._ranks = [_CERTAIN], [_CERTAIN]
        self._answered = 0

    @property
    def _tape(self) -> Tape:
        return self._evaluator.tape

    @property
    def _size(self) -> int:
        return self._blocks[-1].part.stop if self._blocks else len(_CERTAIN)

    def tensor(self, expression: int) -> Tensor:
        """The value of a kept expression in the current example."""
        self._terms.refresh()
        places = self._evaluator.locate(np.array([self._exchange.example]), np.array([expression]))
        return self._tape.gathering(places)(self._tape)[0]

    def answer_searches(self) -> None:
        self._answer()
        self._exchange.answers.assign(np.concatenate(self._ranks))

    def _answer(self) -> None:
        if self._answered == self._exchange.requests.size:
            return
        requests, known = self._exchange.requests.view()[self._answered :], len(self._blocks)
        requests["offset"] = self._planned(requests) if self._tape.blocks else self._repeated(requests)
        self._answered += len(requests)
        for number, _, kind in self._blocks[known:]:
            values = ranks = checked_values(self._tape.blocks[number])
            if self._exploration and kind and kind.network:
                ranks = self._exploration.optimistic(kind, values)
            self._values.append(values.ravel())
            self._ranks.append(ranks.ravel())

    def _repeated(self, requests: NDArray[np.void]) -> Int64s:
        tensors, records = self._tape.tensors, self._weighers.records
        key = requests.tobytes(), tensors.layout()
        if record := records.get(key):
            self._evaluator.tape, self._blocks = record.tape.replayed(tensors), list(record.blocks)
            return record.offsets
        offsets = self._planned(requests)
        if self._tape.is_repeatable:
            if len(records) >= _RECORDS:
                del records[next(iter(records))]
            records[key] = Record(self._tape.blank(), list(self._blocks), offsets)
        return offsets

    def _planned(self, requests: NDArray[np.void]) -> Int64s:
        self._terms.refresh()
        try:
            return self._offsets(requests["example"], requests["clause"], requests["term"])
        except RecursionError:
            raise LimitError("a tensor expression nests deeper than Python's recursion limit") from None

    def _offsets(self, examples: Int64s, clauses: Int64s, terms: Int64s) -> Int64s:
        kinds, offsets, pending = self._weighers.kinds, np.empty(len(terms), np.int64), []
        for number, rows in groups(self._weighers.kind_of_clause[clauses]):
            if number == len(kinds):
                own = np.arange(len(terms))[rows]
                for functor, part in groups(self._terms.functors(terms[own])):
                    heuristic = self._weighers.heuristics[functor]
                    offsets[own[part]] = self._estimate(heuristic, examples[own[part]], terms[own[part]])
            elif (clause := kinds[number].learned_clause) is not None:
                offsets[rows] = self._add(_one_row(self._weighers.learned[str(clause)]), 1, kinds[number])[0]
            else:
                kind = kinds[number]
                pending.append((kind, rows, tensors_in(self._terms, kind, examples[rows], terms[rows])))
        if len(pending) > 1:  # all at once, so that each network runs once
            self._evaluator.locate(*map(np.concatenate, zip(*(items for *_, items in pending), strict=True)))
        for kind, rows, items in pending:
            places = self._evaluator.locate(*items)
            if kind.is_disjunction:
                recipe = outputs(self._tape, places, kind.size)
            else:
                recipe = written_probabilities(self._terms, self._tape, kind, terms[rows], places)
            offsets[rows] = self._add(recipe, len(terms[rows]), kind)
        return offsets

    def _estimate(self, heuristic: NeuralHeuristic, examples: Int64s, goals: Int64s) -> Int64s:
        last, width = heuristic.arity - 1, len(heuristic.columns)
        places = self._evaluator.apply(lambda _: heuristic.network, examples, goals, range(last))
        values, inverse = np.unique(self._terms.argument(goals, last), return_inverse=True)
        # A value that the network does not list gets an extra column of zeros.
        columns = np.array([heuristic.columns.get(self._terms.decode(v), width) for v in values.tolist()])
        rows = outputs(self._tape, places, width)
        return (
            self._add(lambda tape: nn.functional.pad(rows(tape), (0, 1)), len(goals), None) + columns[inverse]
        )

    def _add(self, recipe: Recipe, rows: int, kind: Kind | None) -> Int64s:
        """Append distributions, and return the offset of each."""
        number, start = int(self._tape.store(recipe, rows)[0]) >> ROW_BITS, self._size
        width = self._tape.blocks[number].shape[1]
        self._blocks.append(_Block(number, slice(start, start + rows * width), kind))
        return np.arange(start, self._size, width)

    def log_probabilities(self, collection: Collection, circuits: list[int], examples: Int64s) -> Tensor:
        collection.members.assign(circuits)
        collection.examples.assign(examples * self.has_inputs)
        request_uses(self._machine, collection)
        self._answer()
        probabilities = np.concatenate(self._values)
        counted = evaluate(self._machine, collection, probabilities)
        if self._exploration:
            choices = counted.gradient(np.ones(len(circuits))) * probabilities
            for _, part, kind in self._blocks:
                if kind and kind.network:
                    self._exploration.count(kind, choices[part].reshape(-1, kind.size).sum(0))
        blocks = [(self._tape.blocks[number], part) for number, part, kind in self._blocks if kind]
        blocks = [(rows, part) for rows, part in blocks if rows.requires_grad]
        layout = [(part, rows.shape, rows.dtype, rows.device) for rows, part in blocks]
        return _Differentiable.apply(counted, layout, *(rows for rows, _ in blocks))

    def heuristic_loss(self) -> Tensor:
        """The mean of −log H over the goals of the proofs that were found."""
        offsets = self._exchange.requests.view()["offset"][self._exchange.proved.view()]
        total = torch.zeros((), dtype=torch.float64)
        for number, part, kind in self._blocks:
            own = offsets[(part.start <= offsets) & (offsets < part.stop)] - part.start
            if kind is None and len(own):
                estimates = self._tape.blocks[number].flatten()[own]
                total = total - estimates.clamp_min(torch.finfo(estimates.dtype).tiny).log().sum().cpu()
        return total / max(len(offsets), 1)


def _one_row(module: nn.Module) -> Recipe:
    return lambda _: module()[None]


class _Differentiable(torch.autograd.Function):
    """Log-probabilities whose derivatives the circuits have already worked out."""

    @staticmethod
    def forward(context: Any, counted: Counted, layout: list[Any], *_: Tensor) -> Tensor:
        context.counted, context.layout = counted, layout
        return torch.from_numpy(counted.totals)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        whole, gradients = context.counted.gradient(np.ascontiguousarray(upstream.numpy())), []
        for part, shape, dtype, device in context.layout:
            largest = torch.finfo(dtype).max / _HEADROOM
            own = torch.from_numpy(whole[part].reshape(shape))
            gradients.append(own.clamp_(-largest, largest).to(device, dtype))
        return None, None, *gradients
