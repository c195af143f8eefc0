"""A posterior over whole similarity matrices, in which an answer on one pair informs about its neighbours.

Each item is a direction in a space of low dimension. A pair's expected similarity rises from a floor to 1
with the cosine between its items, and its true similarity scatters around that by the repeat correlation.
The spread of each dimension is learned, so unneeded ones fade. Sampling is by Langevin dynamics with
momentum, where a step is two matrix products.
"""

from typing import NamedTuple

import numpy as np

from combicore.arrays import Float32s
from noisycc.repeats import discount

_RANK = 24
_STEP, _MOMENTUM = 0.3, 0.85
_STEPS_PER_RETUNING = 10
_SPREAD_PRIOR_ITEMS = 2.0
_EXPECTED_RANGE = (0.04, 0.96)  # keeps the variance of an answer away from 0


class Answered(NamedTuple):
    """Symmetric matrices of how many answers each pair has and of their sum."""

    counts: Float32s
    totals: Float32s
    correlation: float

    @property
    def discounts(self) -> Float32s:
        return discount(self.counts, self.correlation)

    def posterior(self, expected: Float32s) -> tuple[Float32s, Float32s]:
        """The mean and deviation of each similarity, given what its items' directions lead one to expect."""
        trust = np.float32(self.correlation) * self.discounts
        variance = self.correlation * _answer_variance(expected) * np.maximum(1 - trust * self.counts, 0)
        return expected + trust * (self.totals - self.counts * expected), np.sqrt(variance)


def _answer_variance(expected: Float32s) -> Float32s:
    clipped = expected.clip(*_EXPECTED_RANGE)
    return clipped * (1 - clipped)


class Geometry:
    """A Markov chain that carries on from where it was as more answers come."""

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._points = rng.standard_normal((n, _RANK), np.float32) / np.float32(np.sqrt(_RANK))
        self._velocity = np.zeros_like(self._points)
        self._step_sizes = np.zeros_like(self._points)
        self._spreads = np.full(_RANK, 1 / _RANK, np.float32)
        self._floor = 0.25

    def sample(self, answered: Answered, count: int, spacing: int) -> list[Float32s]:
        """`count` matrices of expected similarities, `spacing` steps apart."""
        samples, discounts = [], answered.discounts
        for step in range(count * spacing):
            lengths = np.sqrt(np.einsum("ij,ij->i", self._points, self._points))[:, None]
            directions = self._points / lengths
            cosines = directions @ directions.T
            expected = self._floor + (1 - self._floor) * cosines
            precisions = discounts / _answer_variance(expected)
            surprises = (answered.totals - answered.counts * expected) * precisions
            if step % _STEPS_PER_RETUNING == 0:
                self._retune(1 - cosines, surprises, answered.counts * precisions, lengths)
            pulls = (1 - self._floor) * (surprises @ directions)
            pulls -= directions * np.einsum("ij,ij->i", pulls, directions)[:, None]
            self._move(pulls / lengths - self._points / self._spreads)
            if step % spacing == spacing - 1:
                samples.append(expected)
        return samples

    def _move(self, gradient: Float32s) -> None:
        noise = (1 - _MOMENTUM**2) ** 0.5 * self._rng.standard_normal(gradient.shape, np.float32)
        self._velocity = _MOMENTUM * self._velocity + self._step_sizes * gradient + noise
        self._points = self._points + self._step_sizes * self._velocity

    def _retune(
        self, distances: Float32s, surprises: Float32s, information: Float32s, lengths: Float32s
    ) -> None:
        """Draw the floor and the spreads given the points, and fit each point's steps to its curvature."""
        curvature = float((information * distances**2).sum()) / 2 + 1
        shift = float((surprises * distances).sum()) / 2 / curvature + self._rng.normal() / curvature**0.5
        self._floor = min(max(self._floor + shift, 0.0), 0.5)
        squares = (self._points**2).sum(axis=0) + _SPREAD_PRIOR_ITEMS / _RANK
        spreads = squares / self._rng.chisquare(len(lengths) + _SPREAD_PRIOR_ITEMS, _RANK)
        self._spreads = (spreads / spreads.sum()).astype(np.float32)
        stiffness = 2 * (1 - self._floor) ** 2 * information.sum(axis=1, keepdims=True) * self._spreads.max()
        self._step_sizes = _STEP / np.sqrt(stiffness / lengths**2 + 1 / self._spreads)
