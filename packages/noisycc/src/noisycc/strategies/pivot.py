"""KwikCluster (Ailon, Charikar and Newman): a random pivot takes every remaining item that is like it.

It needs only the pairs at its pivots, and costs at most 5 OPT on average over them.
"""

from collections.abc import Callable

import numpy as np

from combicore.arrays import Bools, Int32s
from combicore.jit import kernel
from noisycc.pair_index import condensed_position
from noisycc.strategies.inquiry import Batches, Inquiry


def pivot_order(inquiry: Inquiry) -> Int32s:
    return (
        inquiry.rng(f"pivots {inquiry.notes.get('earlier_answers', 0)}")
        .permutation(inquiry.task.n)
        .astype(np.int32)
    )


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


@kernel
def pivot_on_all_pairs(order: Int32s, alike: Bools) -> Int32s:
    """The labels when every pair is known. `alike` is in the order of `numpy.triu_indices`."""
    n, labels = len(order), np.full(len(order), -1, np.int32)
    for centre in order:
        if labels[centre] < 0:
            for other in range(n):
                if other == centre or (labels[other] < 0 and alike[condensed_position(n, centre, other)]):
                    labels[other] = centre
    return labels


def kwikcluster(inquiry: Inquiry) -> Batches:
    """Trust one answer on each pivot pair. If the budget ends first, the remaining items stay alone."""
    return pivot(inquiry, lambda remaining: 1)
