"""An oracle for experiments, which answers in compiled code."""

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Float32s, Floats, Int64s, as_integers
from combicore.errors import InputError
from combicore.jit import kernel
from noisycc.metrics import as_condensed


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
        return _pull(self.similarities, self.n, checked, self._rng)


@kernel
def _pull(similarities: Floats, n: int, pairs: Int64s, rng: np.random.Generator) -> Float32s:
    answers = np.ones(len(pairs), np.float32)
    for row in range(len(pairs)):
        low, high = min(pairs[row, 0], pairs[row, 1]), max(pairs[row, 0], pairs[row, 1])
        if low < high:
            answers[row] = rng.random() < similarities[(low * (2 * n - low - 3) >> 1) + high - 1]
    return answers
