"""Sets of partial sums, as ascending arrays."""

import numpy as np

from combicore.arrays import Int64s
from combicore.jit import kernel

_MARKS_PER_SORTED_SUM = 16  # marking a value costs about this much less than sorting one


@kernel
def first_at_least(ascending: Int64s, value: int) -> int:
    """The first position that holds `value` or more, or the length."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def last_at_most(ascending: Int64s, value: int) -> int:
    return first_at_least(ascending, value + 1) - 1


@kernel
def distinct(values: Int64s, floor: int, ceiling: int) -> Int64s:
    """The distinct values in ascending order, given bounds on them. Overwrites `values`."""
    count = 0
    if ceiling - floor < _MARKS_PER_SORTED_SUM * len(values):
        is_present = np.zeros(ceiling - floor + 1, np.bool_)
        for value in values:
            is_present[value - floor] = True
        for offset in range(len(is_present)):
            if is_present[offset]:
                values[count] = floor + offset
                count += 1
    else:
        values.sort()
        for value in values:
            if count == 0 or value != values[count - 1]:
                values[count] = value
                count += 1
    return values[:count].copy()


@kernel
def sums_within(left: Int64s, right: Int64s, floor: int, ceiling: int) -> Int64s:
    """`floor`, then the distinct sums above it up to `ceiling`, in ascending order."""
    sums = np.empty(len(left) * len(right) + 1, np.int64)
    sums[0], count = floor, 1
    for first in left:
        for second in right:
            if floor < first + second <= ceiling:
                sums[count] = first + second
                count += 1
    return distinct(sums[:count], floor, min(ceiling, max(floor, left[-1] + right[-1])))
