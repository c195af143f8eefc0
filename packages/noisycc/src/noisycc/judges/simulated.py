"""An oracle for experiments, which answers in compiled code."""

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Float32s, Floats, Int64s, as_integers
from combicore.errors import InputError
from combicore.jit import kernel
from noisycc.metrics import as_condensed
from noisycc.pair_index import condensed_position, scramble, unit_interval

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)


class SimulatedOracle:
    """Answers 1 with a pair's similarity as the probability, independently each time.

    `similarities` is a square matrix, or its upper triangle in the order of `numpy.triu_indices(n, 1)`.
    """

    def __init__(self, similarities: ArrayLike, seed: int | None = 0) -> None:
        self.n, self.similarities = as_condensed(similarities)
        self._rng = np.random.default_rng(seed)

    def __call__(self, pairs: ArrayLike) -> Float32s:
        checked = as_integers(pairs, np.int64, "pairs", 0, self.n - 1)
        if checked.ndim != 2 or checked.shape[1] != 2:
            raise InputError(f"pairs must have the shape (k, 2), not {checked.shape}")
        return _pull(self.similarities, self.n, checked, self._rng.integers(2**64, dtype=np.uint64))


@kernel
def _pull(similarities: Floats, n: int, pairs: Int64s, state: np.uint64) -> Float32s:
    """Draws with SplitMix64 from `state`, which is several times faster than calling NumPy's generator."""
    answers = np.ones(len(pairs), np.float32)
    for row in range(len(pairs)):
        first, second = pairs[row, 0], pairs[row, 1]
        if first != second:
            state += _GOLDEN_GAMMA
            answers[row] = unit_interval(scramble(state)) < similarities[condensed_position(n, first, second)]
    return answers
