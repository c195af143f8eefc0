"""All answers so far, in the order they came and tallied by pair."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from combicore.arrays import Float32s, Floats, Int32s
from combicore.graph import Adjacency, adjacency_of
from combicore.jit import kernel
from noisycc.pair_index import PairIndex

# Models give slightly different scores for the same input in different batches.
_SAME_ANSWER = 1e-3
ANONYMOUS = 0


class Tallies(NamedTuple):
    """For each pair: its answers and their sum, its abstentions, and its first two answers."""

    counts: Int32s
    totals: Floats
    abstentions: Int32s
    first: Float32s
    second: Float32s


class Log(NamedTuple):
    """For each answer: the number of its pair, its value (NaN for an abstention) and its worker."""

    pairs: Int32s
    values: Float32s
    workers: Int32s


class Evidence:
    """Pairs go by their numbers in `index`. Workers go by theirs in `worker_names`."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.index = PairIndex()
        self.worker_names: dict[str | None, int] = {None: ANONYMOUS}
        self.num_answers = 0
        self.num_repeats = 0
        self.has_changed_its_mind = False
        self._tallies = self._storage = Tallies(
            *(np.zeros(0, kind) for kind in (np.int32, float, np.int32, np.float32, np.float32))
        )
        self._batches = [(np.zeros(0, np.int32), np.zeros(0, np.float32))]
        self._workers: dict[int, Int32s] = {}
        self._adjacency: Adjacency | None = None

    @property
    def pairs(self) -> Int32s:
        return self.index.pairs

    @property
    def tallies(self) -> Tallies:
        if (count := len(self.index)) != len(self._tallies.counts):
            if count > (capacity := len(self._storage.counts)):
                more = max(count - capacity, capacity // 2)
                self._storage = Tallies._make(
                    np.append(old, np.zeros(more, old.dtype)) for old in self._storage
                )
            self._tallies = Tallies._make(array[:count] for array in self._storage)
        return self._tallies

    @property
    def adjacency(self) -> Adjacency:
        if self._adjacency is None or len(self._adjacency.edges) != 2 * len(self.index):
            self._adjacency = adjacency_of(self.n, self.pairs)
        return self._adjacency

    def log(self, start: int = 0) -> Log:
        """The answers from number `start` on."""
        if len(self._batches) > 1:
            self._batches = [
                (np.concatenate([p for p, _ in self._batches]), np.concatenate([v for _, v in self._batches]))
            ]
        workers = np.full(self.num_answers, ANONYMOUS, np.int32)
        for position, batch in self._workers.items():
            workers[position : position + len(batch)] = batch
        return Log._make(array[start:] for array in (*self._batches[0], workers))

    def asks(self, pairs: Int32s | None = None) -> Int32s:
        """How often pairs were asked, with or without an answer."""
        tallies = self.tallies
        return (
            tallies.counts + tallies.abstentions
            if pairs is None
            else tallies.counts.take(pairs) + tallies.abstentions.take(pairs)
        )

    def mean_answers(self, pairs: Int32s) -> Floats:
        """The similarities as the paper's methods estimate them. An abstention counts as ½."""
        tallies = self.tallies
        return (tallies.totals.take(pairs) + tallies.abstentions.take(pairs) / 2) / np.maximum(
            self.asks(pairs), 1
        )

    def add(self, pairs: Int32s, values: Float32s, workers: Sequence[str | None] | None = None) -> None:
        if workers is not None:
            numbers = [self.worker_names.setdefault(name, len(self.worker_names)) for name in workers]
            self._workers[self.num_answers] = np.array(numbers, np.int32)
        repeats, changes = _tally(self.tallies, pairs, values)
        self._batches.append((pairs, values))
        self.num_answers += len(pairs)
        self.num_repeats += repeats
        self.has_changed_its_mind |= changes > 0


@kernel
def _tally(tallies: Tallies, pairs: Int32s, values: Float32s) -> tuple[int, int]:
    """Returns how many answers were repeats, and how many of those differed from their pair's first."""
    counts, totals, abstentions, first, second = tallies
    repeats = changes = 0
    for row in range(len(pairs)):
        pair, value = pairs[row], values[row]
        if np.isnan(value):
            abstentions[pair] += 1
            continue
        if counts[pair] == 0:
            first[pair] = value
        else:
            repeats += 1
            changes += abs(value - first[pair]) > _SAME_ANSWER
            if counts[pair] == 1:
                second[pair] = value
        counts[pair] += 1
        totals[pair] += value
    return repeats, changes
