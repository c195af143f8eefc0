"""Products of narrow matrices, and sums of gathered rows.

A BLAS rounds a row differently according to where it falls in the matrix, and rounds of messages magnify a
difference in the last digit. Here every row takes the same steps, so its result depends on that row alone.
For the same reason sums are taken in double precision, where the order of their terms does not show.
"""

from typing import Any

from numpy import uint64 as unsigned  # an unsigned index needs no test for wrapping around
from numpy.typing import NDArray

from combicore.arrays import Float32s, Int64s
from combicore.jit import kernel
from satclr.compiled.lanes import LANES, Lanes, double, load, multiply_add, prefetch, single, store

PREFETCH_DISTANCE = 24
_TILE_ROWS = 4
_INNER_CHUNK = 128  # so many rows of both factors fit in the first-level cache

row_kernel = kernel(_nrt=False, error_model="numpy")
"""For kernels that allocate nothing, where counting references would cost more than the work."""


@row_kernel
def multiply(left: Float32s, right: Float32s, addend: Float32s, output: Float32s) -> None:
    """output = left @ right + addend. `addend` has one row or as many as `output`, which it may be."""
    last = len(output) - 1
    for start in range(0, len(right), _INNER_CHUNK):
        base = output if start else addend
        step = int(len(base) > 1)
        for first in range(0, len(output), _TILE_ROWS):
            # Past the end, a tile computes the last row several times.
            second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            for column in range(0, output.shape[1], LANES):
                sum1, sum2 = load(base, first * step, column), load(base, second * step, column)
                sum3, sum4 = load(base, third * step, column), load(base, fourth * step, column)
                for inner in range(start, min(start + _INNER_CHUNK, len(right))):
                    weights = load(right, inner, column)
                    sum1 = multiply_add(left[unsigned(first), unsigned(inner)], weights, sum1)
                    sum2 = multiply_add(left[unsigned(second), unsigned(inner)], weights, sum2)
                    sum3 = multiply_add(left[unsigned(third), unsigned(inner)], weights, sum3)
                    sum4 = multiply_add(left[unsigned(fourth), unsigned(inner)], weights, sum4)
                store(output, first, column, sum1)
                store(output, second, column, sum2)
                store(output, third, column, sum3)
                store(output, fourth, column, sum4)


@kernel(inline="always")
def gathered(rows: Float32s, indices: NDArray[Any], position: int, column: int) -> Lanes:
    """Lanes of the row `indices[position]`. A later row starts on its way from memory."""
    prefetch(rows, indices[unsigned(min(position + PREFETCH_DISTANCE, len(indices) - 1))], column)
    return load(rows, indices[unsigned(position)], column)


@row_kernel
def sum_of_run(rows: Float32s, indices: NDArray[Any], offsets: Int64s, run: int, column: int) -> Lanes:
    """The sum of the rows `indices[offsets[run]:offsets[run + 1]]`."""
    result = double(0)
    for position in range(offsets[unsigned(run)], offsets[unsigned(run + 1)]):
        result += gathered(rows, indices, position, column)
    return single(result)


@row_kernel
def sum_runs(rows: Float32s, indices: NDArray[Any], offsets: Int64s, output: Float32s) -> None:
    for run in range(len(output)):
        for column in range(0, output.shape[1], LANES):
            store(output, run, column, sum_of_run(rows, indices, offsets, run, column))
