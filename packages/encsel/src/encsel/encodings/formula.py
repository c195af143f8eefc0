"""The growing formula: fresh variables, clauses from Python and from kernels, and shared gates."""

from collections.abc import Callable
from typing import Any

import numpy as np

from combicore.arrays import Int32s
from combicore.cnf import CNF
from combicore.errors import LimitError
from encsel.encodings.sink import FALSE, FIRST_CELL, TRUE, as_array, pack

MAX_CLAUSES = 10**8
MAX_CONSTRAINT_CLAUSES = 2 * 10**7
"""One kernel call cannot be interrupted, and writes this many in a fraction of a second."""
_BLOCK_CELLS = 2**21
_STREAM_CELLS = 2**16  # a short list is still in the processor's cache when it is packed

Kernel = Callable[..., Any]


class TooLarge(LimitError):
    """An encoding would exceed the size it was allowed. The formula is as it was before."""

    @property
    def kind(self) -> str:
        return LimitError.__name__


class Formula:
    """Clauses may hold the constants TRUE and FALSE, which never reach the solver."""

    def __init__(self, num_vars: int = 0) -> None:
        self.num_vars = num_vars
        self.num_clauses = 0
        """Those packed into blocks so far."""
        self.bits_of_groups: dict[tuple[int, ...], dict[int, int]] = {}
        """What watchdogs have made of each group, as an integer is often in many sums."""
        self._blocks: list[CNF] = []
        self._stream: list[int] = []
        self._sink: Int32s = np.empty(2 * _BLOCK_CELLS, np.int32)
        self._sink_end = FIRST_CELL
        self._conjunctions: dict[tuple[int, int], int] = {}

    def fresh(self) -> int:
        self.num_vars += 1
        return self.num_vars

    def fresh_range(self, count: int) -> range:
        self.num_vars += count
        return range(self.num_vars - count + 1, self.num_vars + 1)

    def fresh_ladder(self, count: int) -> range:
        """New variables of which each implies the one before."""
        steps = self.fresh_range(count)
        if count > 1:
            clauses = [0] * (3 * count - 3)
            clauses[::3], clauses[1::3] = range(-steps[1], -steps.stop, -1), steps[:-1]
            self.extend(clauses)
        return steps

    def add(self, *clause: int) -> None:
        self._stream += clause
        self._stream.append(0)
        if len(self._stream) > _STREAM_CELLS:
            self._pack_stream()

    def extend(self, cells: list[int]) -> None:
        """Add clauses that each end in 0."""
        self._stream += cells
        if len(self._stream) > _STREAM_CELLS:
            self._pack_stream()

    def both(self, first: int, second: int) -> int:
        """A literal equivalent to the conjunction of two."""
        if FALSE in (first, second) or first == -second:
            return FALSE
        if first in (TRUE, second) or second == TRUE:
            return first if second == TRUE else second
        if (first, second) not in self._conjunctions:
            gate = self._conjunctions[first, second] = self.fresh()
            self._stream += (-gate, first, 0, -gate, second, 0, gate, -first, -second, 0)
        return self._conjunctions[first, second]

    def run(self, kernel: Kernel, limit: int, *arguments: object) -> Any:
        """Keep the clauses of `kernel(sink, *arguments)` and return its result, or raise `TooLarge`."""
        while True:
            self._sink[:FIRST_CELL] = self._sink_end, self.num_vars, min(limit, MAX_CONSTRAINT_CLAUSES)
            result = kernel(self._sink, *arguments)
            end, num_vars, allowance = self._sink[:FIRST_CELL].tolist()
            if allowance < 0:
                raise TooLarge(f"a constraint needs more than {min(limit, MAX_CONSTRAINT_CLAUSES):,} clauses")
            if end <= len(self._sink):
                break
            self._pack_sink()
            self._sink = np.empty(end + _BLOCK_CELLS, np.int32)
        self._sink_end, self.num_vars = end, num_vars
        if end > _BLOCK_CELLS:
            self._pack_sink()
        return result

    def peek(self) -> list[CNF]:
        """The clauses added since the last `take`, in blocks."""
        self._pack_stream()
        self._pack_sink()
        return self._blocks

    def take(self) -> list[CNF]:
        blocks, self._blocks = self.peek(), []
        return blocks

    def take_as_one(self) -> CNF:
        blocks = self.take()
        if len(blocks) == 1:
            return CNF.unchecked(blocks[0].literals, blocks[0].offsets, self.num_vars)
        literals = np.empty(sum(len(block.literals) for block in blocks), np.int32)
        offsets = np.zeros(sum(block.num_clauses for block in blocks) + 1, np.int64)
        end, last = len(literals), len(offsets)
        while blocks:  # each is freed once it is copied
            block = blocks.pop()
            start, first = end - len(block.literals), last - block.num_clauses
            literals[start:end], offsets[first:last] = block.literals, block.offsets[1:] + start
            end, last = start, first
        return CNF.unchecked(literals, offsets, self.num_vars)

    def _pack_stream(self) -> None:
        if self._stream:
            self._pack(as_array(self._stream, np.int32))
            self._stream.clear()

    def _pack_sink(self) -> None:
        if self._sink_end > FIRST_CELL:
            self._pack(self._sink[FIRST_CELL : self._sink_end])
            self._sink_end = FIRST_CELL

    def _pack(self, stream: Int32s) -> None:
        size = np.count_nonzero(stream)
        literals, offsets = np.empty(size, np.int32), np.empty(len(stream) - size + 1, np.int64)
        count = pack(stream, literals, offsets)
        self._blocks.append(CNF.unchecked(literals[: offsets[count]], offsets[: count + 1], self.num_vars))
        self.num_clauses += count
        if self.num_clauses > MAX_CLAUSES:
            raise LimitError(f"the encoding has more than the limit of {MAX_CLAUSES:,} clauses")
