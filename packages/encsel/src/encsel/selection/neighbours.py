"""A cost-sensitive selector: choose what was cheapest on the training instances that share a leaf.

One forest learns which instances rank the configurations alike. Averaging the square root of PAR10 over
those neighbours heeds time-outs without letting a single one decide. It needs no portfolio and no votes.
"""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor

from combicore.arrays import Floats, Int64s


class NeighbourSelector(BaseEstimator):
    def __init__(self, trees: int = 200, shrinkage: float = 0.1, seed: int = 0) -> None:
        self.trees = trees
        self.shrinkage = shrinkage
        self.seed = seed

    def fit(self, features: Floats, times: Floats) -> Self:
        logarithms = np.log(times)
        profiles = logarithms - logarithms.mean(axis=1, keepdims=True)
        forest = ExtraTreesRegressor(self.trees, min_samples_leaf=2, max_features=0.3, random_state=self.seed)
        self.forest_ = forest.fit(features, profiles if times.shape[1] > 1 else profiles[:, 0])
        self.leaves_ = self.forest_.apply(features)
        self.costs_ = np.sqrt(times)
        return self

    def predict(self, features: Floats) -> Int64s:
        """The chosen column of the training times, for each row."""
        closeness = np.zeros((len(features), len(self.costs_)))
        for leaves, training_leaves in zip(self.forest_.apply(features).T, self.leaves_.T, strict=True):
            shares_leaf = leaves[:, None] == training_leaves
            closeness += shares_leaf / shares_leaf.sum(axis=1, keepdims=True)
        local = closeness @ self.costs_ / self.trees
        return ((1 - self.shrinkage) * local + self.shrinkage * self.costs_.mean(axis=0)).argmin(axis=1)
