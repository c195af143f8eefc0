"""How the judge errs and how common matches are, learned without labels.

This is the M step of Dawid and Skene's EM, where the chance that a pair matches comes from the whole
clustering and not from its own votes alone. Rates are taken from each pair's first answer, because which
pairs get a second depends on the first.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from combicore.arrays import Floats, Int32s
from noisycc.evidence import Evidence
from noisycc.repeats import discount, repeat_correlation


class _Prior(NamedTuple):
    rate: float
    answers: float


_FALSE_YES_PRIOR = _Prior(0.1, answers=6)
# Firm and low, because the matches that are found first are those that the judge finds easy.
_TRUE_YES_PRIOR = _Prior(0.75, answers=60)
_WORKER_WEIGHT = 6.0
# Bounds that keep the two classes from swapping or from both fitting the answers of one.
_TRUE_YES_RANGE, _FALSE_YES_RANGE = (0.55, 0.999), (0.001, 0.45)
_MIN_DISPERSION = 0.1
_MAX_ANSWER_WEIGHT = 8.0


@dataclass(frozen=True)
class Noise:
    true_yes: float = _TRUE_YES_PRIOR.rate
    """The mean answer on a match."""
    false_yes: float = _FALSE_YES_PRIOR.rate
    """The mean answer on any other pair."""
    dispersion: float = 1.0
    """The variance of answers over that of coin flips with these means. Graded answers vary less."""
    correlation: float = 0.0
    """Between answers on one pair."""
    workers: Floats = field(default_factory=lambda: np.empty((2, 0)))
    """`true_yes` and `false_yes` for each worker."""

    def answer_weights(self, true_yes: Floats | float, false_yes: Floats | float) -> tuple[Floats, Floats]:
        """The log-likelihood ratios, for a match, of the answers 1 and 0. Graded ones lie in between."""
        yes, no = np.log(true_yes / false_yes), np.log((1 - true_yes) / (1 - false_yes))
        scale = np.minimum(1 / self.dispersion, _MAX_ANSWER_WEIGHT / np.maximum(np.maximum(yes, -no), 1e-9))
        return scale * yes, scale * no

    def proven_correlation(self, evidence: Evidence) -> float:
        """Repeats count for nothing until the judge has shown that they can differ."""
        return self.correlation if evidence.has_changed_its_mind else 1.0

    def pair_weights(self, evidence: Evidence) -> Floats:
        """The log-likelihood ratio of each pair's answers."""
        tallies = evidence.tallies
        discounts = discount(tallies.counts, self.proven_correlation(evidence))
        if len(evidence.worker_names) == 1:
            yes, no = self.answer_weights(self.true_yes, self.false_yes)
            return discounts * (tallies.totals * (yes - no) + tallies.counts * no)
        rates = np.tile([[self.true_yes], [self.false_yes]], len(evidence.worker_names))
        rates[:, : self.workers.shape[1]] = self.workers
        yes, no = self.answer_weights(rates[0], rates[1])
        pairs, values, workers = evidence.log()
        weights = np.nan_to_num(values * (yes - no)[workers] + no[workers])
        return discounts * np.bincount(pairs, weights, len(discounts))


def fit_noise(evidence: Evidence, sample: Int32s, chances: Floats) -> Noise:
    """The likeliest noise, given the chance that each pair is a match. `sample` lists answered pairs."""
    first, match = evidence.tallies.first[sample].astype(float), chances[sample]
    false_yes = _rate(first, 1 - match, _FALSE_YES_PRIOR, _FALSE_YES_RANGE)
    true_yes = _rate(first, match, _TRUE_YES_PRIOR, _TRUE_YES_RANGE)
    outcomes: list[tuple[Floats, Floats | float]] = [(match, true_yes), (1 - match, false_yes)]
    coin_variance = sum(chance.sum() * rate * (1 - rate) for chance, rate in outcomes) + 1
    dispersion = max(1 - first @ (1 - first) / coin_variance, _MIN_DISPERSION)
    correlation = repeat_correlation(evidence, sample, outcomes)
    workers = _fit_workers(evidence, chances, true_yes, false_yes)
    return Noise(true_yes, false_yes, float(dispersion), correlation, workers)


def _rate(answers: Floats, weights: Floats, prior: _Prior, bounds: tuple[float, float]) -> float:
    rate = (weights @ answers + prior.answers * prior.rate) / (weights.sum() + prior.answers)
    return float(np.clip(rate, *bounds))


def _fit_workers(evidence: Evidence, chances: Floats, true_yes: float, false_yes: float) -> Floats:
    """Each worker's two rates, shrunk towards the crowd's. One who errs more often than not gets inverted."""
    count = len(evidence.worker_names)
    if count == 1:
        return np.empty((2, 0))
    pairs, values, workers = evidence.log()
    answered, match = ~np.isnan(values), chances[pairs]
    values = np.nan_to_num(values)
    rates = [
        (np.bincount(workers, weights * values, count) + _WORKER_WEIGHT * prior)
        / (np.bincount(workers, weights * answered, count) + _WORKER_WEIGHT)
        for weights, prior in ((match, true_yes), (1 - match, false_yes))
    ]
    return np.clip(rates, _FALSE_YES_RANGE[0], _TRUE_YES_RANGE[1])
