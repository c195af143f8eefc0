"""`glpw`: the generalised local polynomial watchdog (Bailleux, Boufkhad and Roussel; Bofill and others).

Each literal has its own `ggpw` watchdog over the other groups, which rules it out as soon as they leave too
little room. That is full propagation at a size that grows only with the logarithm of the weights, though with
the square of the number of groups. Watchdogs share their counters, and their carries while their tares agree.
"""

from collections.abc import Sequence

import numpy as np

from combicore.arrays import Int64s
from encsel.encodings import ggpw
from encsel.encodings.counters import merge
from encsel.encodings.formula import MAX_CONSTRAINT_CLAUSES, Formula, TooLarge
from encsel.encodings.normal_form import Inequality
from encsel.encodings.sink import TRUE

_NOTHING = np.empty(0, np.int64)


def encode(formula: Formula, inequality: Inequality, limit: int) -> None:
    groups, bound, guard = inequality
    if sum(len(set(group.weights)) for group in groups) * ggpw.estimate(groups) // 2 > limit:
        raise TooLarge(f"a constraint needs more than {limit:,} clauses")
    top_bit = ggpw.top_bit(groups)
    most_units, _ = ggpw.units_and_tare(bound, top_bit)
    bits = [ggpw.bit_literals(formula, group) for group in groups]
    caps = [min(most_units << (top_bit - bit), 2 * len(groups) + 2) for bit in range(top_bit + 1)]
    buckets = [
        _count_all_but_one(formula, [[own[bit]] if bit in own else [] for own in bits], cap)
        for bit, cap in enumerate(caps)
    ]
    for position, group in enumerate(groups):
        watchdogs = _Watchdogs(formula, [bucket[position] for bucket in buckets], caps)
        for weight, literal in zip(group.weights, group.literals, strict=True):
            units, tare = ggpw.units_and_tare(bound - weight, top_bit)
            formula.add(-guard, -literal, -ggpw.reaches(watchdogs.outputs(tare).tolist(), units))


def _merged(formula: Formula, left: Int64s, right: Int64s, cap: int) -> Int64s:
    return formula.run(merge, MAX_CONSTRAINT_CLAUSES, left, right, cap)


def _count_all_but_one(formula: Formula, inputs: Sequence[list[int]], cap: int) -> list[Int64s]:
    """For each position, a counter over the inputs of all other positions."""
    levels = [[np.array(literals, np.int64) for literals in inputs]]
    while len(below := levels[-1]) > 2:
        pairs = zip(below[::2], [*below[1::2], _NOTHING], strict=False)
        levels.append([_merged(formula, left, right, cap) for left, right in pairs])
    outside = [_NOTHING]
    for level in reversed(levels):
        padded = [*level, _NOTHING]
        outside = [_merged(formula, outside[at // 2], padded[at ^ 1], cap) for at in range(len(level))]
    return outside


class _Watchdogs:
    """The circuits over one set of counted buckets, for any tare."""

    def __init__(self, formula: Formula, buckets: Sequence[Int64s], caps: Sequence[int]) -> None:
        self._formula = formula
        self._buckets = buckets
        self._caps = caps
        self._totals: dict[tuple[int, int], Int64s] = {}

    def outputs(self, tare: int) -> Int64s:
        total = _NOTHING
        for bit, (bucket, cap) in enumerate(zip(self._buckets, self._caps, strict=True)):
            key = bit, tare % (1 << bit)
            if key not in self._totals:
                self._totals[key] = _merged(self._formula, bucket, total[1::2].copy(), cap)
            total = np.append(TRUE, self._totals[key]) if tare >> bit & 1 else self._totals[key]
        return total
