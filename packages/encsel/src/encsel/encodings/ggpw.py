"""`ggpw`: the generalised global polynomial watchdog (Bailleux, Boufkhad and Roussel; Bofill and others).

Bucket b counts the groups whose weight has bit b, and half of the count before it. A tare is added so that
the bound falls on a whole number of the last bucket's units, which one output then forbids. The size grows
only with the logarithm of the weights, and the kernel sees bits alone, so weights of any size are exact.

With variables for the tare's bits, one circuit serves every bound (Paxian, Reimer and Becker).
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import chain
from operator import or_

import numpy as np

from combicore.arrays import Int32s, Int64s, offsets_of
from combicore.jit import kernel
from encsel.encodings.counters import MAX_PAIRS_PER_OUTPUT, count, merge
from encsel.encodings.formula import Formula
from encsel.encodings.normal_form import Group, Inequality, part_literals
from encsel.encodings.sink import FALSE, TRUE

_REMEMBERED_WEIGHTS = 4096


def encode(formula: Formula, inequality: Inequality, limit: int) -> None:
    groups, bound, guard = inequality
    units, tare = units_and_tare(bound, top_bit(groups))
    tare_bits = [TRUE if tare >> bit & 1 else FALSE for bit in range(top_bit(groups))]
    outputs = _build(formula, groups, tare_bits, units, limit)
    formula.add(-guard, -reaches(outputs, units))


def estimate(groups: Sequence[Group]) -> int:
    """Roughly how many clauses `encode` would write."""
    inputs = selectors = any_bits = 0
    for weights, _, _ in groups:
        bits = weights[0] if len(weights) == 1 else reduce(or_, weights)
        inputs, selectors = inputs + bits.bit_count(), selectors + bits.bit_count() * len(weights) // 2
        any_bits |= bits
    per_bucket = inputs // any_bits.bit_length()
    return selectors + inputs * min(2 * per_bucket + 4, MAX_PAIRS_PER_OUTPUT * per_bucket.bit_length() // 2)


class Watchdog:
    """A circuit over a sum that can enforce any bound up to the first."""

    def __init__(self, formula: Formula, groups: Sequence[Group], bound: int, limit: int) -> None:
        self._tare_bits = formula.fresh_range(top_bit(groups))
        units, _ = units_and_tare(bound, len(self._tare_bits))
        self._outputs = _build(formula, groups, self._tare_bits, units, limit)

    def necessary(self, bound: int) -> int:
        """A literal that can stay true in every solution within `bound`, whatever is assumed later."""
        return -reaches(self._outputs, units_and_tare(bound, len(self._tare_bits))[0])

    def sufficient(self, bound: int) -> list[int]:
        """Literals that together hold the sum to `bound`."""
        _, tare = units_and_tare(bound, len(self._tare_bits))
        bits = [literal if tare >> bit & 1 else -literal for bit, literal in enumerate(self._tare_bits)]
        return [self.necessary(bound), *bits]


def top_bit(groups: Sequence[Group]) -> int:
    return max(group.weights[-1] for group in groups).bit_length() - 1


def units_and_tare(bound: int, top: int) -> tuple[int, int]:
    """The sum exceeds `bound` exactly when, with the tare, it reaches `units` times 2^top."""
    units = (bound >> top) + 1
    return units, (units << top) - bound - 1


def reaches(outputs: Sequence[int], units: int) -> int:
    return outputs[units - 1] if units <= len(outputs) else FALSE


@lru_cache(maxsize=_REMEMBERED_WEIGHTS)
def _set_bits(weight: int) -> list[int]:
    return [bit for bit, digit in enumerate(reversed(f"{weight:b}")) if digit == "1"]


def bit_literals(formula: Formula, group: Group) -> dict[int, int]:
    """For each bit, a literal that is implied when the group's weight has it."""
    if len(group.literals) == 1:
        return part_literals(formula, group, _set_bits)
    key = *group.weights, *group.literals, group.is_ladder
    if key not in formula.bits_of_groups:
        formula.bits_of_groups[key] = part_literals(formula, group, _set_bits)
    return formula.bits_of_groups[key]


def _build(
    formula: Formula, groups: Sequence[Group], tare: Sequence[int], units: int, limit: int
) -> list[int]:
    """The first `units` outputs of the last bucket."""
    buckets: list[list[int]] = [[] for _ in range(len(tare) + 1)]
    for group in groups:
        for bit, literal in bit_literals(formula, group).items():
            buckets[bit].append(literal)
    for bucket, literal in zip(buckets, tare, strict=False):
        bucket += [] if literal == FALSE else [literal]
    inputs = np.fromiter(chain.from_iterable(buckets), np.int64)
    caps = np.array([min(units << (len(tare) - bit), len(inputs)) for bit in range(len(buckets))], np.int64)
    return formula.run(_count_buckets, limit, inputs, offsets_of([len(b) for b in buckets]), caps).tolist()


@kernel
def _count_buckets(sink: Int32s, inputs: Int64s, offsets: Int64s, caps: Int64s) -> Int64s:
    """Bucket b is `inputs[offsets[b]:offsets[b + 1]]`, and counts above `caps[b]` need not be told apart."""
    outputs = inputs[:0]
    for bucket, cap in enumerate(caps):
        carries = np.empty(len(outputs) // 2, np.int64)
        for position in range(len(carries)):
            carries[position] = outputs[2 * position + 1]
        outputs = merge(sink, count(sink, inputs[offsets[bucket] : offsets[bucket + 1]], cap), carries, cap)
    return outputs
