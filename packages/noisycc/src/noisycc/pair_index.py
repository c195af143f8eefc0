"""A hash table that numbers unordered pairs of items, so that nothing of size n² is ever needed."""

import numpy as np

from combicore.arrays import Int32s
from combicore.jit import kernel

ABSENT = -1


class PairIndex:
    """Numbers pairs from 0 as they are first seen. `slots` is an open-addressing table of those numbers."""

    def __init__(self) -> None:
        self.slots = np.full(2, ABSENT, np.int32)
        self._pairs = np.empty((1, 2), np.int32)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def pairs(self) -> Int32s:
        """The pairs by number, each with its smaller item first."""
        return self._pairs[: self._count]

    def add(self, pairs: Int32s) -> Int32s:
        """The number of each pair, new or not."""
        if (needed := self._count + len(pairs)) > len(self._pairs):
            known, capacity = self.pairs, 1 << (needed - 1).bit_length()
            self._pairs, self.slots = (
                np.empty((capacity, 2), np.int32),
                np.full(2 * capacity, ABSENT, np.int32),
            )
            _insert(self.slots, self._pairs, 0, known)
        numbers, self._count = _insert(
            self.slots, self._pairs, self._count, np.ascontiguousarray(pairs, np.int32)
        )
        return numbers

    def find(self, pairs: Int32s) -> Int32s:
        """The number of each pair, or ABSENT."""
        return _find(self.slots, self._pairs, np.ascontiguousarray(pairs, np.int32))


@kernel(inline="always")
def condensed_position(n: int, first: int, second: int) -> int:
    """Where two different items stand in `numpy.triu_indices(n, 1)`."""
    low, high = min(first, second), max(first, second)
    return (low * (2 * n - low - 3) >> 1) + high - 1


@kernel(inline="always")
def scramble(value: np.uint64) -> np.uint64:
    """SplitMix64's finaliser."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel(inline="always")
def unit_interval(bits: np.uint64) -> float:
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@kernel(inline="always")
def pair_hash(low: int, high: int) -> np.uint64:
    return scramble(np.uint64(low) << np.uint64(32) | np.uint64(high))


@kernel(inline="always")
def slot_of(slots: Int32s, known: Int32s, first: int, second: int) -> int:
    """The slot that holds this pair's number, or the free one that would."""
    low, high = min(first, second), max(first, second)
    slot = int(np.int64(pair_hash(low, high) >> np.uint64(32))) & (len(slots) - 1)
    while slots[slot] != ABSENT and (known[slots[slot], 0] != low or known[slots[slot], 1] != high):
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _insert(slots: Int32s, known: Int32s, count: int, pairs: Int32s) -> tuple[Int32s, int]:
    numbers = np.empty(len(pairs), np.int32)
    for row in range(len(pairs)):
        first, second = pairs[row, 0], pairs[row, 1]
        slot = slot_of(slots, known, first, second)
        if slots[slot] == ABSENT:
            slots[slot], known[count, 0], known[count, 1] = count, min(first, second), max(first, second)
            count += 1
        numbers[row] = slots[slot]
    return numbers, count


@kernel
def _find(slots: Int32s, known: Int32s, pairs: Int32s) -> Int32s:
    numbers = np.empty(len(pairs), np.int32)
    for row in range(len(pairs)):
        numbers[row] = slots[slot_of(slots, known, pairs[row, 0], pairs[row, 1])]
    return numbers
