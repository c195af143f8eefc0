"""Correlation clustering as a scikit-learn estimator. Needs the `sklearn` extra."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from combicore.errors import InputError
from noisycc.session import cluster
from noisycc.solver.known_weights import solve
from noisycc.task import Objective

_AFFINITIES = ("rbf", "cosine", "precomputed")


class CorrelationClustering(ClusterMixin, BaseEstimator):
    """Clusters rows without being told how many clusters there are.

    Rows belong together as far as their `affinity` ("rbf" with `gamma`, "cosine" or "precomputed") is above
    `threshold`. In a sparse precomputed matrix, pairs that are not stored cost nothing. With an `oracle`,
    `oracle(rows, other_rows)` is asked instead, within `budget` queries, as by `noisycc.cluster`.

    After `fit`: `labels_`, `n_clusters_` and `n_queries_`.
    """

    def __init__(
        self,
        affinity: str = "rbf",
        *,
        threshold: float = 0.5,
        gamma: float | None = None,
        oracle: Callable[[Any, Any], Any] | None = None,
        budget: int | None = None,
        objective: Objective = "cost",
        random_state: Any = None,
    ) -> None:
        self.affinity = affinity
        self.threshold = threshold
        self.gamma = gamma
        self.oracle = oracle
        self.budget = budget
        self.objective = objective
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.affinity not in _AFFINITIES:
            raise InputError(f"affinity must be one of {', '.join(_AFFINITIES)}, not {self.affinity!r}")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        if (oracle := self.oracle) is None:
            X = validate_data(self, X, accept_sparse="csr", dtype=float)
            self.labels_, self.n_queries_ = solve(self._weights(X), seed=seed, effort=2).labels, 0
        else:
            X = validate_data(self, X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
            result = cluster(
                X.shape[0],
                lambda pairs: oracle(X[pairs[:, 0]], X[pairs[:, 1]]),
                budget=self.budget,
                objective=self.objective,
                seed=seed,
            )
            self.labels_, self.n_queries_ = result.labels, result.queries
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self

    def _weights(self, X: Any) -> Any:
        if self.affinity != "precomputed":
            return np.triu(
                pairwise_kernels(X, metric=self.affinity, filter_params=True, gamma=self.gamma)
                - self.threshold
            )
        if sparse.issparse(X):
            return sparse.csr_array((X.data - self.threshold, X.indices, X.indptr), X.shape)
        return X - self.threshold

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.affinity == "precomputed"
        return tags
