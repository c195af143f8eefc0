"""KC-FB (Kuroki, Miyauchi, Bonchi and Chen): KwikCluster on a fixed budget.

Every pair starts with an equal share. The shares of pairs that leave with a cluster, never having been
asked, pass to the pairs that remain.
"""

from math import comb

from noisycc.strategies.inquiry import Batches, Inquiry
from noisycc.strategies.pivot import pivot


def kc_fb(inquiry: Inquiry) -> Batches:
    task = inquiry.task
    share, before = (task.budget or 0) // task.num_pairs, task.n

    def asks(remaining: int) -> int:
        nonlocal share, before
        if remaining < before:
            unasked = comb(before, 2) - comb(remaining, 2) - (before - 1)
            share += share * unasked // comb(remaining, 2)
        before = remaining
        return share

    return pivot(inquiry, asks)
