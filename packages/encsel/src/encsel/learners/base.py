"""What all learners share: scikit-learn's conventions, and the cost of a wrong choice."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from combicore.arrays import Floats, Int64s, as_count
from combicore.errors import InputError
from encsel.selection.portfolio import greedy_portfolio
from encsel.selection.rule import Judge, Rule, without_gaps

MAX_COUNT = 10_000
_RESOLUTION = 1e-5  # of the longest time; far shorter ones count as alike
_HARDNESS_POWER = 0.25


def log_ratios(times: Floats) -> Floats:
    """The logarithm of each time over the best in its row."""
    logarithms = np.log(times + _RESOLUTION * (times.max() or 1))
    return logarithms - logarithms.min(axis=1, keepdims=True)


def hardness(times: Floats) -> Floats:
    """A weight for each instance. Hard ones decide the total, but a few must not decide the choice."""
    return (times.min(axis=1) / (times.max() or 1) + _RESOLUTION) ** _HARDNESS_POWER


class Learner(BaseEstimator, ABC):
    """`X` has a row of features for each instance, NaN where unknown, and `y` a column of times for each
    configuration, time-outs penalised. A prediction is a column of `y`.
    """

    def __init__(self, trees: int = 200, portfolio_size: int | None = 6, random_state: Any = 0) -> None:
        self.trees = trees
        self.portfolio_size = portfolio_size
        self.random_state = random_state

    @abstractmethod
    def _judges(
        self, table: Floats, times: Floats, portfolio: list[int], rng: np.random.Generator
    ) -> tuple[Judge, ...]: ...

    def _portfolio(self, times: Floats, size: int) -> list[int]:
        return greedy_portfolio(times, size)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, times = validate_data(
            self, X, y, ensure_all_finite=False, multi_output=True, y_numeric=True
        )
        if times.ndim != 2 or times.min() < 0:
            raise InputError("y must have a column of times, none negative, for each configuration")
        times = np.asarray(times, np.float64)
        as_count(self.trees, "trees", 1, MAX_COUNT)
        size = times.shape[1] if self.portfolio_size is None else self.portfolio_size
        portfolio = self._portfolio(times, as_count(size, "portfolio_size", 1, MAX_COUNT))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        judges = self._judges(without_gaps(features), times, portfolio, rng) if len(portfolio) > 1 else ()
        self.rule_ = Rule(np.array(portfolio, np.int64), judges)
        return self

    def predict(self, X: ArrayLike) -> Int64s:
        return self.predict_set(X, 1)[:, 0]

    def predict_set(self, X: ArrayLike, cores: int) -> Int64s:
        """For each row, configurations to run side by side. There are no more than the portfolio has."""
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, ensure_all_finite=False)
        return self.rule_.choose(features, as_count(cores, "cores", 1, MAX_COUNT))

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """Minus the mean time lost against the best choices, since scikit-learn takes higher as better."""
        times = np.asarray(y, np.float64)
        return float((times.min(axis=1) - times[np.arange(len(times)), self.predict(X)]).mean())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        return tags
