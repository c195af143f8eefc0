"""The selector of Ulrich-Oltean, Nightingale and Walker: a small portfolio, a forest for each pair, a vote.

A random search sets each forest's shape by the time that its wrong answers lose. Each draw is scored on the
rows that its trees left out, which costs a fifth of the cross-validation that the authors use.
"""

from itertools import combinations
from typing import Any

import numpy as np

from combicore.arrays import Floats, as_count
from encsel.learners.base import MAX_COUNT, Learner
from encsel.selection.forest import Binned, Shape, grow, joined
from encsel.selection.rule import Judge, Votes

_TREES_PER_TRIAL_TREE = 16
_DEPTHS = (3, 5, 10, 20, 1000)
_ROW_SHARES = 0.2, 1.0
_FEATURE_FACTORS = 0.5, 2.0  # of the usual square root

Setting = tuple[Shape, float]
"""The second part is the size of each tree's sample, as a share of the rows."""


def usual_shape(table: Binned) -> Shape:
    return Shape(max(1, len(table.columns)) ** -0.5)


def bootstrap(trees: int, weights: Floats, rng: np.random.Generator, share: float = 1) -> Floats:
    """For each tree, the weights of a sample drawn with replacement."""
    rows = len(weights)
    drawn = (
        rng.integers(rows, size=(trees, max(1, round(share * rows)))) + rows * np.arange(trees)[:, np.newaxis]
    )
    return np.bincount(drawn.ravel(), minlength=trees * rows).reshape(trees, rows) * weights


class PairwiseSelector(Learner):
    """The paper's method. `draws=0` skips the tuning."""

    def __init__(
        self, trees: int = 200, portfolio_size: int | None = 6, draws: int = 50, random_state: Any = 0
    ) -> None:
        super().__init__(trees, portfolio_size, random_state)
        self.draws = draws

    def _judges(
        self, table: Floats, times: Floats, portfolio: list[int], rng: np.random.Generator
    ) -> tuple[Judge, ...]:
        binned, forests = Binned.of(table), []
        weights = np.floor(np.log10(10 + times[:, portfolio].max(axis=1)))
        for first, second in combinations(portfolio, 2):
            lead = times[:, second] - times[:, first]
            shape, share = self._tuned(binned, table, lead, weights, rng)
            forests.append(grow(binned, lead >= 0, bootstrap(self.trees, weights, rng, share), shape, rng))
        return (Votes(joined(forests), is_soft=False),)

    def _tuned(
        self, binned: Binned, table: Floats, lead: Floats, weights: Floats, rng: np.random.Generator
    ) -> Setting:
        """`lead` is how much faster the first of a pair is."""
        usual, trees = usual_shape(binned), -(-self.trees // _TREES_PER_TRIAL_TREE)

        def drawn() -> Setting:
            features = min(1, usual.feature_share * rng.uniform(*_FEATURE_FACTORS))
            return Shape(features, max_depth=int(rng.choice(_DEPTHS))), rng.uniform(*_ROW_SHARES)

        def time_lost(setting: Setting) -> float:
            samples = bootstrap(trees, weights, rng, setting[1])
            forest = grow(binned, lead >= 0, samples, setting[0], rng)
            first_wins = ((forest.values[forest.leaves(table)] - 0.5) * (samples.T == 0)).sum(axis=1) >= 0
            return float(np.abs(lead[first_wins != (lead >= 0)]).sum())

        settings = [drawn() for _ in range(as_count(self.draws, "draws", 0, MAX_COUNT))]
        return min(settings, key=time_lost, default=(usual, 1))
