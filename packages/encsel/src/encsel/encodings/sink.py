"""Where kernels write clauses.

A sink is one int32 array: the cells of `Header`, then clauses that each end in 0. When it is full, writing
goes on counting, so that the caller can grow it and run the kernel again, or just read off the size.
"""

import struct
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from combicore.arrays import Int32s, Int64s, Integer
from combicore.cnf import MAX_VARIABLE
from combicore.jit import kernel

TRUE = MAX_VARIABLE
FALSE = -TRUE


class Header(IntEnum):
    END = 0
    """The first unused cell."""
    VARIABLES = 1
    ALLOWANCE = 2
    """How many more clauses the running kernel may write. Below zero, it has given up."""


FIRST_CELL = len(Header)


def as_array(integers: list[int], dtype: type[Integer]) -> NDArray[Integer]:
    """Faster than NumPy's own conversion of a list."""
    array = np.empty(len(integers), dtype)
    struct.pack_into(f"{len(integers)}{array.dtype.char}", array.data, 0, *integers)
    return array


@kernel
def fresh(sink: Int32s) -> int:
    sink[Header.VARIABLES.value] += 1
    return sink[Header.VARIABLES.value] + 0


@kernel(_nrt=False)
def emit(sink: Int32s, clause: tuple[int, ...]) -> None:
    """Write a clause, less its FALSE literals, unless it has a TRUE one."""
    end = sink[Header.END.value] + 0
    has_room = end + len(clause) < len(sink)
    for literal in clause:
        if literal == TRUE:
            return
        if literal != FALSE:
            if has_room:
                sink[end] = literal
            end += 1
    if has_room:
        sink[end] = 0
    sink[Header.END.value] = end + 1 if has_room else max(end + 1, len(sink) + 1)
    sink[Header.ALLOWANCE.value] -= 1


@kernel
def can_afford(sink: Int32s, clauses: int) -> bool:
    """Whether that many more clauses are allowed. If not, the kernel has given up and should return."""
    if clauses > sink[Header.ALLOWANCE.value]:
        sink[Header.ALLOWANCE.value] = -1
    return sink[Header.ALLOWANCE.value] >= 0


@kernel
def pack(stream: Int32s, literals: Int32s, offsets: Int64s) -> int:
    """Lay out clauses that end in 0 as a CNF's arrays, folding TRUE and FALSE. Returns their number."""
    clauses = end = offsets[0] = 0
    is_satisfied = False
    for literal in stream:
        if literal == 0:
            if is_satisfied:
                end = offsets[clauses]
            else:
                clauses += 1
                offsets[clauses] = end
            is_satisfied = False
        elif literal == TRUE:
            is_satisfied = True
        elif literal != FALSE:
            literals[end] = literal
            end += 1
    return clauses
