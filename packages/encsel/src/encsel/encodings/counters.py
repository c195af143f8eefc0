"""Unary counters: output k is implied when more than k inputs are true.

Short counts are merged as in the totalizer (Bailleux and Boufkhad), which adds no inner variables. That
takes a clause for each pair of outputs, so long ones go through Batcher's odd-even merge.
"""

from collections.abc import Sequence

import numpy as np

from combicore.arrays import Int32s, Int64s
from combicore.jit import kernel
from encsel.encodings.formula import MAX_CONSTRAINT_CLAUSES, Formula
from encsel.encodings.sink import FALSE, TRUE, can_afford, emit, fresh

MAX_PAIRS_PER_OUTPUT = 24


def count_literals(formula: Formula, literals: Sequence[int], cap: int) -> list[int]:
    """The first `cap` outputs of a counter."""
    return formula.run(count, MAX_CONSTRAINT_CLAUSES, np.array(literals, np.int64), cap).tolist()


@kernel
def _merge_directly(sink: Int32s, left: Int64s, right: Int64s, size: int) -> Int64s:
    outputs = np.empty(size, np.int64)
    for position in range(size):
        outputs[position] = fresh(sink)
    for i in range(min(len(left), size) + 1):
        for j in range(0 if i else 1, min(len(right), size - i) + 1):
            emit(sink, (-left[i - 1] if i else FALSE, -right[j - 1] if j else FALSE, outputs[i + j - 1]))
    return outputs


@kernel
def _compare(sink: Int32s, wires: Int64s, upper: int, lower: int) -> None:
    """Put the disjunction of two wires on the upper and their conjunction on the lower."""
    first, second = wires[upper], wires[lower]
    if first == FALSE or second == TRUE:
        wires[upper], wires[lower] = second, first
    elif first != TRUE and second != FALSE:
        wires[upper], wires[lower] = fresh(sink), fresh(sink)
        emit(sink, (-first, wires[upper]))
        emit(sink, (-second, wires[upper]))
        emit(sink, (-first, -second, wires[lower]))


@kernel
def _merge_by_network(sink: Int32s, left: Int64s, right: Int64s, size: int) -> Int64s:
    half = 1
    while half < max(len(left), len(right)):
        half *= 2
    wires = np.empty(2 * half, np.int64)
    for position in range(half):
        wires[position] = left[position] if position < len(left) else FALSE
        wires[half + position] = right[position] if position < len(right) else FALSE
    stride = half
    while stride:
        for start in range(stride % half, 2 * half - stride, 2 * stride):
            for upper in range(start, start + stride):
                _compare(sink, wires, upper, upper + stride)
        stride //= 2
    return wires[:size]


@kernel
def merge(sink: Int32s, left: Int64s, right: Int64s, cap: int) -> Int64s:
    """The first `cap` outputs of the counter for the inputs of two counters."""
    size = min(cap, len(left) + len(right))
    if not len(left) or not len(right) or not can_afford(sink, size):
        return left[:cap] if len(left) else right[:cap]
    if len(left) * len(right) <= MAX_PAIRS_PER_OUTPUT * (len(left) + len(right)):
        return _merge_directly(sink, left, right, size)
    return _merge_by_network(sink, left, right, size)


@kernel
def count(sink: Int32s, inputs: Int64s, cap: int) -> Int64s:
    """The first `cap` outputs of a counter. Neighbouring inputs are counted together first."""
    counters = [inputs[position : position + 1] for position in range(len(inputs))]
    width = 1
    while width < len(inputs):
        for left in range(0, len(inputs) - width, 2 * width):
            counters[left] = merge(sink, counters[left], counters[left + width], cap)
        width *= 2
    return counters[0] if len(inputs) else inputs
