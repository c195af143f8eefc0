"""How much likelier than others a candidate pair is to match, before it is asked.

A logistic regression on the user's score and on how many candidates the two items have, since an item
with thirty rarely matches them all. It is fitted to the answers, so scores need no particular scale.
"""

import numpy as np

from combicore.arrays import Floats, Int32s

# A score is expected to help until answers show otherwise.
_PRIOR_SLOPES = np.array([0.0, 0.0, 1.0])
_PRIOR_PRECISION = np.diag([0.1, 10.0, 2.0])
_NEWTON_STEPS = 8
_MAX_LOG_ODDS = 4.0
_MAX_EXPONENT, _TINY = 700, 1e-12


def chance_of(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(np.minimum(-log_odds, _MAX_EXPONENT)))


class CandidatePriors:
    def __init__(self, n: int, pairs: Int32s, scores: Floats | None) -> None:
        log_degrees = np.log(np.maximum(np.bincount(pairs.ravel(), minlength=n), 1))
        self._features = np.zeros((3, len(pairs)), np.float32)
        self._features[0] = 1
        self._features[1] = _standardised(log_degrees[pairs[:, 0]] + log_degrees[pairs[:, 1]])
        if scores is not None:
            self._features[2] = _standardised(scores)
        self._slopes = _PRIOR_SLOPES.copy()

    def log_odds(self) -> Floats:
        """Relative to the pairs that the slopes were fitted on."""
        return np.clip(self._slopes.astype(np.float32) @ self._features, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)

    def fit(self, sample: Int32s, chances: Floats) -> None:
        sample = sample[sample < self._features.shape[1]]
        features, targets = self._features[:, sample].astype(float), chances[sample]
        slopes = np.zeros(3)
        for _ in range(_NEWTON_STEPS):
            predicted = chance_of(slopes @ features)
            gradient = features @ (targets - predicted) - _PRIOR_PRECISION @ (slopes - _PRIOR_SLOPES)
            slopes += np.linalg.solve(
                (features * predicted * (1 - predicted)) @ features.T + _PRIOR_PRECISION, gradient
            )
        # Relative to the mean chance, both as fitted, so that the intercept cancels even if all pairs match.
        mean = chance_of(slopes @ features).mean() if len(sample) else 0.5
        slopes[0] -= np.log((mean + _TINY) / (1 - mean + _TINY))
        self._slopes = slopes


def _standardised(values: Floats) -> Floats:
    if not len(values) or values.min() == values.max():
        return np.zeros_like(values)
    return (values - values.mean()) / values.std()
