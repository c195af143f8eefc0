"""The selector of Ulrich-Oltean, Nightingale and Walker: a small portfolio, a forest for each pair, a vote.

Their random search over the forests' settings is left out.
"""

from itertools import combinations
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier

from combicore.arrays import Floats, Int64s


def greedy_portfolio(times: Floats, size: int) -> list[int]:
    """The columns with the least total virtual-best time that a greedy choice reaches from any start."""

    def grown(portfolio: list[int]) -> list[int]:
        while len(portfolio) < min(size, times.shape[1]):
            totals = np.minimum(times, times[:, portfolio].min(axis=1, keepdims=True)).sum(axis=0)
            totals[portfolio] = np.inf
            portfolio.append(int(totals.argmin()))
        return portfolio

    portfolios = [grown([start]) for start in range(times.shape[1])]
    return min(portfolios, key=lambda portfolio: times[:, portfolio].min(axis=1).sum())


class PairwiseSelector(BaseEstimator):
    def __init__(self, trees: int = 200, portfolio_size: int = 6, seed: int = 0) -> None:
        self.trees = trees
        self.portfolio_size = portfolio_size
        self.seed = seed

    def fit(self, features: Floats, times: Floats) -> Self:
        # Best mean first, because the first of the most voted wins a tie.
        portfolio = sorted(greedy_portfolio(times, self.portfolio_size), key=lambda c: times[:, c].mean())
        self.portfolio_ = np.array(portfolio)
        times = times[:, portfolio]
        weights = np.floor(np.log10(10 + times.max(axis=1)))  # a wrong choice costs more on a hard instance
        self.forests_ = {
            (first, second): RandomForestClassifier(self.trees, random_state=self.seed).fit(
                features, times[:, first] <= times[:, second], sample_weight=weights
            )
            for first, second in combinations(range(len(portfolio)), 2)
        }
        return self

    def predict(self, features: Floats) -> Int64s:
        """The chosen column of the training times, for each row."""
        votes = np.zeros((len(features), len(self.portfolio_)), np.int64)
        for (first, second), forest in self.forests_.items():
            first_wins = forest.predict(features)
            votes[:, first] += first_wins
            votes[:, second] += ~first_wins
        return self.portfolio_[votes.argmax(axis=1)]
