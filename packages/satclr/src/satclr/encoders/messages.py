"""What each literal hears from its clauses: m[l] = Σ over the clauses of l of relu(b + Σ of the others' x).

In torch this takes a row for every occurrence of a literal. The kernels keep one row, for the clause at hand,
and their backward pass computes it again. Devices other than the CPU take the plain torch path.

Sums are taken in double precision, so that the order of their terms does not show in single precision. On
symmetric formulas, such as parity constraints, the rounds would magnify a difference in the last digit.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from combicore.arrays import Float32s, Floats, Int32s, Int64s
from combicore.jit import kernel
from satclr.encoders.graph import FormulaGraph

_ZERO = np.float32(0)


def clause_messages(signals: Tensor, bias: Tensor, graph: FormulaGraph) -> Tensor:
    """`signals` is x, with a row for each literal, and `bias` is b."""
    if signals.is_cpu and signals.dtype == torch.float32:
        return _CompiledMessages.apply(signals.contiguous(), bias, graph)
    return plain_clause_messages(signals, bias, graph)


def plain_clause_messages(signals: Tensor, bias: Tensor, graph: FormulaGraph) -> Tensor:
    clause_at, sent = torch.repeat_interleave(graph.offsets.diff()), signals.double()[graph.literals]
    totals = bias.double().expand(len(graph.offsets) - 1, -1).index_add(0, clause_at, sent)
    heard = (totals[clause_at] - sent).relu()
    return sent.new_zeros(signals.shape).index_add(0, graph.literals, heard).to(signals.dtype)


class _CompiledMessages(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, signals: Tensor, bias: Tensor, graph: FormulaGraph) -> Tensor:
        context.save_for_backward(graph.literals, graph.offsets, signals, bias)
        messages = torch.zeros_like(signals, dtype=torch.float64)
        _forward(*_arrays(graph.literals, graph.offsets, signals, bias, messages))
        return messages.float()

    @staticmethod
    @once_differentiable
    def backward(context: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None]:
        literals, offsets, signals, bias = context.saved_tensors
        gradients = torch.zeros_like(signals), torch.zeros_like(bias)
        _backward(*_arrays(literals, offsets, signals, bias, upstream.contiguous(), *gradients))
        return *gradients, None


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().numpy() for tensor in tensors]


@kernel(inline="always")
def _sum_clause(
    literals: Int32s, start: int, end: int, signals: Float32s, bias: Float32s, total: Floats
) -> None:
    for feature in range(len(total)):
        total[feature] = bias[feature]
    for position in range(start, end):
        literal = np.uint32(literals[position])  # an unsigned index needs no test for wrapping around
        for feature in range(len(total)):
            total[feature] += signals[literal, feature]


@kernel
def _forward(literals: Int32s, offsets: Int64s, signals: Float32s, bias: Float32s, messages: Floats) -> None:
    """Add m to `messages`."""
    total = np.empty(len(bias), np.float64)
    for clause in range(len(offsets) - 1):
        _sum_clause(literals, offsets[clause], offsets[clause + 1], signals, bias, total)
        for position in range(offsets[clause], offsets[clause + 1]):
            literal = np.uint32(literals[position])
            for feature in range(len(total)):
                messages[literal, feature] += max(total[feature] - signals[literal, feature], _ZERO)


@kernel
def _backward(
    literals: Int32s,
    offsets: Int64s,
    signals: Float32s,
    bias: Float32s,
    upstream: Float32s,
    signal_gradient: Float32s,
    bias_gradient: Float32s,
) -> None:
    """Add to the gradients. A literal gets what passes the relu of each other literal in its clause."""
    total, passed = np.empty(len(bias), np.float64), np.zeros_like(bias)
    for clause in range(len(offsets) - 1):
        _sum_clause(literals, offsets[clause], offsets[clause + 1], signals, bias, total)
        for position in range(offsets[clause], offsets[clause + 1]):
            literal = np.uint32(literals[position])
            for feature in range(len(total)):
                own = upstream[literal, feature] * np.float32(total[feature] > signals[literal, feature])
                passed[feature] += own
                signal_gradient[literal, feature] -= own
        for position in range(offsets[clause], offsets[clause + 1]):
            literal = np.uint32(literals[position])
            for feature in range(len(total)):
                signal_gradient[literal, feature] += passed[feature]
        for feature in range(len(total)):
            bias_gradient[feature] += passed[feature]
            passed[feature] = _ZERO
