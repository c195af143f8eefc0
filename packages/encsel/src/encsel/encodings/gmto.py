"""`gmto`: the generalised mixed-radix totalizer (Zha, Koshimura and Fujita; Bofill and others).

A balanced tree adds numbers digit by digit, with carries. Each radix is the one that divides the most
weights, so that many digits are zero. It is the smallest of the nine on large weights, and propagates least.
The kernel sees digits alone, so weights of any size are exact.

A number is a row with a cell for each value of each digit. The cell holds a literal that the value implies:
TRUE for 0, and FALSE for a value that cannot occur.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from combicore.arrays import Int32s, Int64s, offsets_of
from combicore.jit import kernel
from encsel.encodings.formula import Formula, TooLarge
from encsel.encodings.normal_form import Group, Inequality, part_literals
from encsel.encodings.sink import FALSE, TRUE, can_afford, emit, fresh

_MAX_RADIX = 16  # adding two digits takes about twice its square in clauses
_CELLS_PER_CLAUSE = 8


def encode(formula: Formula, inequality: Inequality, limit: int) -> None:
    groups, bound, guard = inequality
    radices = _radices(groups, bound)
    if len(groups) * sum(radices) > _CELLS_PER_CLAUSE * limit:
        raise TooLarge(f"a constraint needs more than {limit:,} clauses")
    starts = offsets_of(radices)
    places = list(zip(starts.tolist(), radices, strict=False))

    @cache
    def cells_of(number: int) -> list[int]:
        """The cell of each digit, from the lowest."""
        cells = []
        for start, radix in places:
            number, digit = divmod(number, radix)
            cells.append(start + digit)
        return cells

    rows = np.full((len(groups), starts[-1]), FALSE, np.int64)
    rows[:, starts[:-1]] = TRUE
    zeros = set(cells_of(0))
    for row, group in zip(rows, sorted(groups, key=lambda group: group.weights[-1]), strict=True):
        literals = part_literals(
            formula, group, lambda weight: [c for c in cells_of(weight) if c not in zeros]
        )
        row[list(literals)] = list(literals.values())
    total, higher = formula.run(_add_rows, limit, rows, starts, guard).tolist(), [-guard]
    for cell, (start, radix) in reversed(list(zip(cells_of(bound), places, strict=True))):
        for literal in total[cell + 1 : start + radix]:
            formula.add(*higher, -literal)
        higher.append(-total[cell])


def _radices(groups: Sequence[Group], bound: int) -> list[int]:
    """From the lowest digit, until their product passes `bound`."""
    weights, radices = Counter(weight for group in groups for weight in group.weights), []
    while bound:
        multiples = {
            radix: sum(count for weight, count in weights.items() if weight % radix == 0)
            for radix in range(_MAX_RADIX, 1, -1)
        }
        radix = max(multiples, key=multiples.__getitem__) if any(multiples.values()) else 2
        quotients: Counter[int] = Counter()
        for weight, count in weights.items():
            if weight >= radix:
                quotients[weight // radix] += count
        weights, bound = quotients, bound // radix
        radices.append(radix)
    return radices


@kernel
def _top_value(digit: Int64s) -> int:
    value = len(digit) - 1
    while digit[value] == FALSE:
        value -= 1
    return value


@kernel
def _add_digits(sink: Int32s, left: Int64s, right: Int64s, carry: int, overflow: int, total: Int64s) -> None:
    """`total` must start as the digit 0. `overflow` is the carry that goes out."""
    radix = len(total)
    for i in range(radix):
        for j in range(radix if left[i] != FALSE else 0):
            for extra in range(0 if right[j] == FALSE else 1 if carry == FALSE else 2):
                value, no_carry = i + j + extra, -carry if extra else FALSE
                if total[value % radix] == FALSE:
                    total[value % radix] = fresh(sink)
                if value >= radix:
                    emit(sink, (-left[i], -right[j], no_carry, overflow, FALSE))
                escape = overflow if value < radix else FALSE
                emit(sink, (-left[i], -right[j], no_carry, total[value % radix], escape))


@kernel
def _add_row(sink: Int32s, left: Int64s, right: Int64s, starts: Int64s, guard: int) -> None:
    """Replace `left` by the sum. A carry out of the top digit passes the bound."""
    carry = FALSE
    for place in range(len(starts) - 1):
        own, other = left[starts[place] : starts[place + 1]], right[starts[place] : starts[place + 1]]
        total, overflow = other, FALSE
        if carry == FALSE and not _top_value(other):
            continue
        if carry != FALSE or _top_value(own):
            if _top_value(own) + _top_value(other) + (carry != FALSE) >= len(own):
                overflow = -guard if place == len(starts) - 2 else fresh(sink)
            total = np.full(len(own), FALSE, np.int64)
            total[0] = TRUE
            _add_digits(sink, own, other, carry, overflow, total)
        for value in range(len(own)):
            own[value] = total[value]
        carry = overflow


@kernel
def _add_rows(sink: Int32s, leaves: Int64s, starts: Int64s, guard: int) -> Int64s:
    """The row for the sum of all. It leaves its input alone, as a kernel may be run twice."""
    rows, width = leaves.copy(), 1
    while width < len(rows):
        for left in range(0, len(rows) - width, 2 * width):
            if can_afford(sink, 0):
                _add_row(sink, rows[left], rows[left + width], starts, guard)
        width *= 2
    return rows[0]
