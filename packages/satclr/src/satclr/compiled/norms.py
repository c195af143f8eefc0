"""Normalising rows in place. A layer norm is `centre`, which is its own derivative, then `normalise`."""

from math import sqrt

from combicore.arrays import Float32s
from satclr.compiled.lanes import LANES, load, single, store, total
from satclr.compiled.matrices import row_kernel

NORM_EPSILON = 1e-5


@row_kernel
def centre(rows: Float32s) -> None:
    for row in range(len(rows)):
        sums = single(0)
        for column in range(0, rows.shape[1], LANES):
            sums += load(rows, row, column)
        mean = total(sums) / rows.shape[1]
        for column in range(0, rows.shape[1], LANES):
            store(rows, row, column, load(rows, row, column) - mean)


@row_kernel
def _mean_product(left: Float32s, right: Float32s, row: int) -> float:
    products = single(0)
    for column in range(0, left.shape[1], LANES):
        products += load(left, row, column) * load(right, row, column)
    return total(products) / left.shape[1]


@row_kernel
def normalise(rows: Float32s, scales: Float32s) -> None:
    """Give each row a mean square of 1, and note the factor that did it."""
    for row in range(len(rows)):
        scales[row] = 1 / sqrt(_mean_product(rows, rows, row) + NORM_EPSILON)
    for row in range(len(rows)):
        for column in range(0, rows.shape[1], LANES):
            store(rows, row, column, load(rows, row, column) * scales[row])


@row_kernel
def normalise_backward(normalised: Float32s, scales: Float32s, gradient: Float32s) -> None:
    for row in range(len(gradient)):
        along = _mean_product(normalised, gradient, row)
        for column in range(0, gradient.shape[1], LANES):
            across = load(gradient, row, column) - along * load(normalised, row, column)
            store(gradient, row, column, across * scales[row])
