"""A sum of two order-encoded integers, which needs a clause for each value and no new variable."""

from combicore.arrays import Int32s, Int64s
from combicore.jit import kernel
from encsel.encodings.sink import emit

MAX_MAGNITUDE = 2**61


@kernel
def encode_pair(sink: Int32s, a: int, x: Int64s, b: int, y: Int64s, bound: int, guard: int) -> None:
    """a · x + b · y ≤ bound, for a and b above 0.

    Row 0 of an integer has its values in ascending order, and row 1 the literal for "at least" each.
    """
    too_large = y.shape[1]
    for position in range(x.shape[1]):
        previous = too_large
        while too_large and a * x[0, position] + b * y[0, too_large - 1] > bound:
            too_large -= 1
        if too_large < previous:
            emit(sink, (-guard, -x[1, position], -y[1, too_large]))
