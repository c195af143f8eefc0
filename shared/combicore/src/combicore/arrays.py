"""Names for array types, and the checks that arrays pass before a kernel trusts them."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from combicore.errors import InputError
from combicore.jit import kernel

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Float32s = NDArray[np.float32]
Floats = NDArray[np.float64]

Integer = TypeVar("Integer", bound=np.integer[Any])
Scalar = TypeVar("Scalar", bound=np.generic)


def as_integers(values: ArrayLike, dtype: type[Integer], name: str, low: int, high: int) -> NDArray[Integer]:
    """`values` as a contiguous, writable array of `dtype`, if all are whole numbers from `low` to `high`."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must form a regular array of integers") from error
    if array.size:
        whole = array.dtype.kind in "iu" or (array.dtype.kind == "f" and (array == np.floor(array)).all())
        if not whole or array.min().item() < low or array.max().item() > high:
            raise InputError(f"{name} must be integers from {low:,} to {high:,}")
    # Numba would compile every kernel again for a read-only array.
    return np.require(array, dtype, ["C", "W"])


def as_count(value: object, name: str, low: int, high: int) -> int:
    """`value` as an `int`, if it is a whole number from `low` to `high`."""
    if not isinstance(value, int | float | np.integer | np.floating) or not low <= value <= high or value % 1:
        raise InputError(f"{name} must be an integer from {low:,} to {high:,}, not {value!r}")
    return int(value)


def offsets_of(sizes: ArrayLike) -> Int64s:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(sizes, dtype=np.int64)))


@kernel
def grown(array: NDArray[Scalar], needed: int) -> NDArray[Scalar]:
    """A flat `array` itself if it has `needed` cells, else a copy that does, at least twice as long."""
    if needed <= len(array):
        return array
    larger = np.empty(max(needed, 2 * len(array)), array.dtype)
    for index in range(len(array)):  # slice assignment takes seconds to compile
        larger[index] = array[index]
    return larger
