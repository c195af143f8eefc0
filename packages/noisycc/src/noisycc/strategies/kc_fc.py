"""KC-FC (Kuroki, Miyauchi, Bonchi and Chen): a threshold bandit classifies every pair, then KwikCluster.

After N pulls a pair's mean has the radius √(ln(4mN²/δ) / 2N). It is good once its lower bound reaches
½ − ε′ and bad once its upper bound falls to ½ + ε′, where ε′ = ε / 12m.

The paper pulls two pairs a round. But a pair's bounds depend on its own answers alone, and every pair is
pulled until it is decided, so the order is free: each batch here holds all the pulls that are certain to
be needed whatever they return. A judge is called dozens of times instead of once for every two answers.
"""

import numpy as np

from combicore.arrays import Floats, Int32s, Int64s
from combicore.jit import kernel
from noisycc.result import Guarantee
from noisycc.strategies.inquiry import Batches, Inquiry
from noisycc.strategies.pivot import pivot_on_all_pairs, pivot_order


def kc_fc(inquiry: Inquiry, epsilon: float) -> Batches:
    task = inquiry.task
    pairs = inquiry.all_pairs()
    yield from threshold_bandit(inquiry, pairs, epsilon / (12 * task.num_pairs), task.delta)
    # A decided pair is good exactly if its mean is above ½, unless both verdicts hold and either will do.
    inquiry.labels = pivot_on_all_pairs(pivot_order(inquiry), inquiry.evidence.mean_answers(pairs) > 0.5)
    inquiry.guarantee = Guarantee(epsilon, task.delta, "similarities")


def threshold_bandit(inquiry: Inquiry, pairs: Int32s, slack: float, delta: float) -> Batches:
    """Ask until, with probability 1 − delta, each mean is on the right side of ½ or within `slack`."""
    evidence, log_scale = inquiry.evidence, np.log(4 * len(pairs) / delta)
    margins = np.empty(0)
    while len(pairs):
        asks = evidence.asks(pairs)
        if len(margins) <= (longest := 2 * int(asks.max()) + 100):
            counts = np.arange(1, 2 * longest)
            # The lead over ½, summed over N answers, at which a pair is decided.
            margins = np.append(
                np.inf, np.sqrt(counts * (log_scale + 2 * np.log(counts)) / 2) - counts * slack
            )
        needed = _certain_pulls(asks, evidence.mean_answers(pairs), margins)
        undecided = needed > asks
        pairs = pairs[undecided]
        yield from inquiry.top_up(pairs, needed[undecided])


@kernel
def _certain_pulls(asks: Int32s, means: Floats, margins: Floats) -> Int64s:
    """The earliest count at which each pair could be decided: if every further answer went its way."""
    needed = np.empty(len(asks), np.int64)
    for pair in range(len(asks)):
        count, lead = asks[pair], abs(means[pair] - 0.5) * asks[pair]
        while lead < margins[count] and count + 1 < len(margins):
            count += 1
            lead += 0.5
        needed[pair] = count
    return needed
