"""An oracle for experiments, which answers in compiled code."""

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Float32s, Floats, Int32s
from combicore.graph import as_pairs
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
        checked = as_pairs(pairs, self.n)
        return self.pull_rows(checked, np.arange(len(checked), dtype=np.int32))

    def pull_rows(self, pairs: Int32s, rows: Int32s) -> Float32s:
        """An answer on `pairs[row]` for each of `rows`, which saves spelling out a pair for each repeat."""
        return _pull(self.similarities, self.n, pairs, rows, self._rng.integers(2**64, dtype=np.uint64))


@kernel
def _pull(similarities: Floats, n: int, pairs: Int32s, rows: Int32s, state: np.uint64) -> Float32s:
    """Draws with SplitMix64 from `state`, which is several times faster than calling NumPy's generator."""
    answers, last, similarity = np.empty(len(rows), np.float32), -1, 0.0
    for position in range(len(rows)):
        if rows[position] != last:
            last = rows[position]
            similarity = similarities[condensed_position(n, pairs[last, 0], pairs[last, 1])]
        state += _GOLDEN_GAMMA
        answers[position] = unit_interval(scramble(state)) < similarity
    return answers
