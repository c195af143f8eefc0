"""What it is worth to ask a pair again.

Answers on one pair are correlated: a hard pair fools every worker, and a model repeats itself. With
correlation ρ, k answers are worth k / (1 + ρ(k − 1)) independent ones.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from combicore.arrays import Floats, Int32s
from combicore.jit import kernel
from noisycc.evidence import Evidence

_TRIAL_REPEATS = 24
_MAX_ABSTENTIONS = 3
_PRIOR_CORRELATION, _PRIOR_WEIGHT = 0.1, 2.0


def trial_repeats(evidence: Evidence) -> int:
    """How many repeats a judge gets to show that they can differ: 24 more for each tenfold of 100 answers."""
    return _TRIAL_REPEATS * max(1, len(str(evidence.num_answers)) - 2)


def repeats_itself(evidence: Evidence) -> bool:
    return not evidence.has_changed_its_mind and evidence.num_repeats >= _TRIAL_REPEATS


def _spare_repeats(evidence: Evidence) -> int:
    return 2**62 if evidence.has_changed_its_mind else max(0, trial_repeats(evidence) - evidence.num_repeats)


def repeat_correlation(
    evidence: Evidence, pairs: Int32s, outcomes: list[tuple[Floats, Floats | float]]
) -> float:
    """ρ, given for each of `pairs` the (chance, expected answer) of every case that it may be in.

    The second answer is regressed on the first, which stays unbiased when only surprises are asked again.
    """
    if repeats_itself(evidence):
        return 1.0
    tallies = evidence.tallies
    repeated = tallies.counts[pairs] > 1
    first, second = tallies.first[pairs], tallies.second[pairs]
    covariance, variance = _PRIOR_CORRELATION * _PRIOR_WEIGHT, _PRIOR_WEIGHT
    for chance, expected in outcomes:
        surprise = repeated * chance * (first - expected)
        covariance += surprise @ (second - expected)
        variance += surprise @ (first - expected)
    return float(np.clip(covariance / variance, 0, 1))


def discount(counts: NDArray[Any], correlation: float) -> NDArray[Any]:
    """The worth of each of a pair's answers, where an independent one has 1."""
    return 1 / (1 + correlation * np.maximum(counts - 1, 0))


def worth_of_asking(evidence: Evidence, correlation: float, max_repeats: int | None) -> Floats:
    """What one more answer would add for each pair, from 1 for a new pair to 0 for one that is closed."""
    counts, abstentions = evidence.tallies.counts, evidence.tallies.abstentions
    sizes = np.arange(counts.max(initial=0) + 2, dtype=np.int32)
    gains = np.diff(sizes * discount(sizes, correlation))
    # A trial repeat is always worth a little, since it may reveal that the judge can change its mind.
    gains[1:] = np.maximum(gains[1:], 1e-3 / sizes[1:-1]) if _spare_repeats(evidence) else 0
    worth = gains.take(counts)
    unanswered = np.flatnonzero(abstentions)
    patience = _MAX_ABSTENTIONS if evidence.has_changed_its_mind else 1
    declined = abstentions[unanswered] - counts[unanswered]
    worth[unanswered] *= (declined < patience) * 0.3 ** np.maximum(declined, 0)
    if max_repeats is not None:
        worth[evidence.asks() >= max_repeats] = 0
    return worth


def without_waste(evidence: Evidence, pairs: Int32s, max_repeats: int | None) -> Int32s:
    """A batch less the questions that exceed `max_repeats` or the judge's trial repeats."""
    return pairs[_allowed(evidence.asks(), pairs, max_repeats or 2**62, _spare_repeats(evidence))]


@kernel
def _allowed(asks: Int32s, pairs: Int32s, max_repeats: int, spare_repeats: int) -> Int32s:
    rows, count = np.empty(len(pairs), np.int32), 0
    for row, pair in enumerate(pairs):
        if asks[pair] == 0 or (asks[pair] < max_repeats and spare_repeats > 0):
            spare_repeats -= asks[pair] > 0
            asks[pair] += 1
            rows[count] = row
            count += 1
    return rows[:count]
