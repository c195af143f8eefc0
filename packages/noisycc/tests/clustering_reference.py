"""Slow, plain versions of what noisycc computes, and simple judges."""

import math
from functools import cache
from itertools import combinations

import numpy as np


@cache
def partitions(n):
    """Every clustering of n items, a row of labels each."""
    rows = [[]]
    for _ in range(n):
        rows = [[*row, label] for row in rows for label in range(max(row, default=-1) + 2)]
    return np.array(rows, int).reshape(len(rows), n)


def optimum(n, similarities):
    first, second = np.triu_indices(n, 1)
    together = partitions(n)[:, first] == partitions(n)[:, second]
    return np.where(together, 1 - similarities, similarities).sum(axis=1).min()


def kwikcluster(order, alike):
    labels, remaining = {}, list(order)
    while remaining:
        pivot = remaining[0]
        labels |= {item: pivot for item in remaining if item == pivot or alike(pivot, item)}
        remaining = [item for item in remaining if item not in labels]
    return np.array([labels[item] for item in sorted(labels)])


def sequential_bandit_queries(n, pull, epsilon, delta):
    """The paper's threshold bandit, two pulls a round."""
    pairs = list(combinations(range(n), 2))
    slack, answers = epsilon / (12 * len(pairs)), {pair: [1, pull(pair)] for pair in pairs}

    def bound(pair, sign):
        count, total = answers[pair]
        return total / count + sign * math.sqrt(math.log(4 * len(pairs) * count**2 / delta) / (2 * count))

    undecided = set(pairs)
    while undecided:
        for sign in (-1, 1):
            if undecided:
                pair = min(undecided, key=lambda pair, sign=sign: (sign * bound(pair, sign), pair))
                answers[pair] = [answers[pair][0] + 1, answers[pair][1] + pull(pair)]
                if sign * (bound(pair, sign) - 0.5) <= slack:
                    undecided.remove(pair)
    return sum(count for count, _ in answers.values())


class Planted:
    """A judge of equal clusters that flips answers with probability `noise`, and keeps what it was asked."""

    def __init__(self, n, size, noise=0.0, seed=0, repeats_itself=False):
        self.rng = np.random.default_rng(seed)
        self.truth = self.rng.permutation(np.arange(n) // size)
        self.noise, self.batches = noise, []
        self.luck = self.rng.random((n, n)) if repeats_itself else None

    def __call__(self, pairs):
        self.batches.append(pairs.copy())
        luck = self.rng.random(len(pairs)) if self.luck is None else self.luck[tuple(pairs.T)]
        return np.equal(*self.truth[pairs.T]) ^ (luck < self.noise)

    @property
    def asked(self):
        return [tuple(pair) for batch in self.batches for pair in batch.tolist()]
