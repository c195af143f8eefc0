"""KwikCluster (Ailon, Charikar and Newman): a random pivot takes every remaining item that is like it.

It needs only the pairs at its pivots, and costs at most 5 OPT on average over them.
"""

from collections.abc import Callable

import numpy as np

from combicore.arrays import Int32s
from noisycc.strategies.inquiry import Batches, Inquiry


def pivot_order(inquiry: Inquiry) -> Int32s:
    return inquiry.rng("pivots").permutation(inquiry.task.n).astype(np.int32)


def pivot(inquiry: Inquiry, asks: Callable[[int], int]) -> Batches:
    """Pivot on the pairs whose mean answer is above ½, after `asks(items remaining)` answers on each."""
    remaining = pivot_order(inquiry)
    while len(remaining) > 1:
        centre, others = remaining[0], remaining[1:]
        pairs = inquiry.star(centre, others)
        yield from inquiry.top_up(pairs, asks(len(remaining)))
        joins = inquiry.evidence.mean_answers(pairs) > 0.5
        inquiry.labels[others[joins]] = centre
        remaining = others[~joins]


def kwikcluster(inquiry: Inquiry) -> Batches:
    """Trust one answer on each pivot pair. If the budget ends first, the remaining items stay alone."""
    return pivot(inquiry, lambda remaining: 1)
