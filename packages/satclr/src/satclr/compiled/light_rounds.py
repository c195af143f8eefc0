"""Any number of the light encoder's rounds as one autograd function, with its backward pass written out.

In torch a round is dozens of small operations, whose dispatch and temporaries cost more than their work.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from combicore.arrays import Float32s
from satclr.compiled import light_steps as steps
from satclr.compiled.lanes import empty_rows
from satclr.compiled.matrices import multiply
from satclr.compiled.norms import normalise, normalise_backward
from satclr.encoders.graph import FormulaGraph

_BLOCK_LITERALS = 1024  # even, to keep a variable's literals together, and small enough for the cache


class _Weights(NamedTuple):
    """Matrices have a row for each input, and biases are one row."""

    signal: Float32s
    signal_bias: Float32s
    rates: Float32s
    even: Float32s
    even_bias: Float32s
    odd: Float32s
    update: Float32s


class _Work(NamedTuple):
    """What a round computes for a block of literals, and its backward pass reads again."""

    even: Float32s
    odd: Float32s
    hidden: Float32s
    scales: Float32s


def advance(
    graph: FormulaGraph, states: Tensor, memory: Tensor, rounds: int, *weights: Tensor
) -> tuple[Tensor, Tensor]:
    """The literals' states and the clauses' memory after `rounds`. `weights` are as in `_Weights`."""
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in (states, memory, *weights)):
        return _Differentiable.apply(graph, rounds, states, memory, *weights)
    network, (new_states, new_memory) = _Network(graph, weights), _copies((states, memory))
    falsity, pressure = empty_rows(*states.shape), empty_rows(*memory.shape)
    work = network.empty_work(min(len(states), _BLOCK_LITERALS))
    for _ in range(rounds):
        network.press(new_states, new_memory, falsity, new_memory, pressure)
        for first in range(0, len(states), _BLOCK_LITERALS):
            block = new_states[first : first + _BLOCK_LITERALS]
            part = work if len(block) == len(work.scales) else network.empty_work(len(block))
            network.update(first, pressure, falsity, block, part, block)
    return torch.from_numpy(new_states), torch.from_numpy(new_memory)


def _copies(tensors: Iterable[Tensor]) -> list[Float32s]:
    copies = []
    for tensor in tensors:
        copies.append(empty_rows(*tensor.shape))
        copies[-1][...] = tensor.detach().numpy()
    return copies


class _Network:
    """The weights and the graph as arrays."""

    def __init__(self, graph: FormulaGraph, weights: Iterable[Tensor]) -> None:
        self.by_clause = graph.literals.numpy(), graph.offsets.numpy()
        self.clauses, self.starts = graph.clauses.numpy(), graph.starts.numpy()
        self.weights = _Weights(*_copies(weights))
        self.no_bias = np.zeros((1, max(max(weight.shape) for weight in self.weights)), np.float32)

    def empty_work(self, literals: int) -> _Work:
        inputs, hidden_width = self.weights.even.shape
        even, odd = empty_rows(2, literals // 2, inputs)
        return _Work(even, odd, empty_rows(literals, hidden_width), np.empty(literals, np.float32))

    def press(self, states: Float32s, memory: Float32s, falsity: Float32s, *outputs: Float32s) -> None:
        """Fill `falsity`, and the `outputs`: the next memory and the pressure."""
        multiply(states, self.weights.signal, self.weights.signal_bias, falsity)
        steps.squash(falsity)
        steps.press(*self.by_clause, falsity, self.weights.rates, memory, *outputs)

    def update(
        self, first: int, pressure: Float32s, falsity: Float32s, states: Float32s, work: _Work, new: Float32s
    ) -> None:
        """Fill `work` and `new` for the block of `states`, which starts at literal `first`."""
        weights, pairs, count = self.weights, empty_rows(*work.hidden.shape), len(work.even)
        steps.listen(
            self.clauses, self.starts[first:], pressure, falsity[first:], states, work.even, work.odd
        )
        multiply(work.even, weights.even, weights.even_bias, pairs[:count])
        multiply(work.odd, weights.odd, self.no_bias, pairs[count:])
        steps.rectify(pairs, work.hidden)
        multiply(work.hidden, weights.update, states, new)
        normalise(new, work.scales)


class _Round(NamedTuple):
    states: Float32s
    memory: Float32s
    falsity: Float32s
    work: _Work
    new_states: Float32s


class _Gradients:
    """The gradients of the states and the memory, taken back a round at a time, and those of the weights."""

    def __init__(self, network: _Network, d_states: Tensor, d_memory: Tensor) -> None:
        self.network = network
        self.states, self.memory = _copies((d_states, d_memory))
        self.transposed = _Weights(*_copies(torch.from_numpy(weight.T) for weight in network.weights))
        self.weights = _Weights(*_copies(torch.zeros(weight.shape) for weight in network.weights))
        self.work = network.empty_work(len(d_states))
        self.pairs = empty_rows(*self.work.hidden.shape)
        self.sums, self.logits = empty_rows(2, *d_states.shape)
        self.log_violation = empty_rows(*d_memory.shape)

    def undo_update(self, done: _Round) -> None:
        work, d_work, count = done.work, self.work, len(done.work.even)
        normalise_backward(done.new_states, work.scales, self.states)
        self._undo_product("update", work.hidden, self.states, self.network.no_bias, d_work.hidden)
        steps.rectify_backward(work.hidden, d_work.hidden, self.pairs, self.weights.even_bias)
        self._undo_product("even", work.even, self.pairs[:count], self.network.no_bias, d_work.even)
        self._undo_product("odd", work.odd, self.pairs[count:], self.network.no_bias, d_work.odd)
        steps.listen_backward(
            done.falsity, work.even, work.odd, d_work.even, d_work.odd, self.states, self.sums, self.logits
        )

    def undo_press(self, done: _Round) -> None:
        network, d_weights = self.network, self.weights
        inputs = done.falsity, network.weights.rates, done.memory
        steps.press_backward(
            *network.by_clause, *inputs, self.sums, self.memory, d_weights.rates, self.log_violation
        )
        steps.squash_backward(
            network.clauses,
            network.starts,
            done.falsity,
            self.log_violation,
            self.logits,
            d_weights.signal_bias,
        )
        self._undo_product("signal", done.states, self.logits, self.states, self.states)

    def _undo_product(
        self, name: str, inputs: Float32s, d_outputs: Float32s, addend: Float32s, d_inputs: Float32s
    ) -> None:
        d_weight = getattr(self.weights, name)
        multiply(inputs.T, d_outputs, d_weight, d_weight)
        multiply(d_outputs, getattr(self.transposed, name), addend, d_inputs)


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, graph: FormulaGraph, rounds: int, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        (states, memory), network = _copies(tensors[:2]), _Network(graph, tensors[2:])
        context.network, context.tape, pressure = network, [], empty_rows(*memory.shape)
        for _ in range(rounds):
            falsity, new_states = empty_rows(2, *states.shape)
            new_memory, work = empty_rows(*memory.shape), network.empty_work(len(states))
            network.press(states, memory, falsity, new_memory, pressure)
            network.update(0, pressure, falsity, states, work, new_states)
            context.tape.append(_Round(states, memory, falsity, work, new_states))
            states, memory = new_states, new_memory
        return torch.from_numpy(states.copy()), torch.from_numpy(memory)  # the tape holds `states`

    @staticmethod
    @once_differentiable
    def backward(context: Any, d_states: Tensor, d_memory: Tensor) -> tuple[Tensor | None, ...]:
        gradients = _Gradients(context.network, d_states, d_memory)
        for done in reversed(context.tape):
            gradients.undo_update(done)
            gradients.undo_press(done)
        return None, None, *map(torch.from_numpy, (gradients.states, gradients.memory, *gradients.weights))
