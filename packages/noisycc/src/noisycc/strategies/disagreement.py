"""Spend a budget of several answers per pair where plausible solutions disagree.

After a uniform start, each round draws similarity matrices from the posterior, solves each, and asks the
pairs that some solutions join and others separate. Pairs that cannot change the clustering cost nothing more.
"""

import numpy as np

from combicore.arrays import Float32s, Floats, Int32s
from combicore.graph import adjacency_of
from noisycc.geometry import Answered, Geometry
from noisycc.repeats import repeat_correlation, without_waste, worth_of_asking
from noisycc.solver.level import Level, item_level
from noisycc.solver.multilevel import cycle, no_size_cost, search
from noisycc.strategies.inquiry import Batches, Inquiry

_UNIFORM_SHARE, _MAX_UNIFORM_ASKS = 0.3, 3
_MAX_ROUNDS = 20
_SAMPLES, _SPACING, _FINAL_SAMPLES = 24, 4, 150
# No low-rank model is exact, so many answers on one pair must be able to overrule it.
_MIN_CORRELATION = 0.03
# What the model knows of a pair that was never asked, as a number of answers.
_MODEL_ANSWERS = 3


def resolve_disagreements(inquiry: Inquiry, budget: int, rounds: int) -> Batches:
    task, evidence, rng = inquiry.task, inquiry.evidence, inquiry.rng("disagreement")
    pairs = inquiry.all_pairs()
    uniform = min(round(_UNIFORM_SHARE * budget), _MAX_UNIFORM_ASKS * len(pairs)) if rounds > 1 else budget
    first_round = inquiry.notes.setdefault("first_round", inquiry.rounds)
    while evidence.num_answers < uniform and inquiry.rounds - first_round < max(rounds // 2, 1):
        least_asked = pairs[np.argsort(evidence.asks(pairs) + rng.random(len(pairs)))]
        batch = without_waste(
            evidence, np.resize(least_asked, uniform - evidence.num_answers), task.max_repeats
        )
        if not len(batch):
            break
        yield batch
    solutions = _Solutions(inquiry, pairs, rng)
    rounds = inquiry.notes.setdefault("rounds", min(rounds - inquiry.rounds + first_round, _MAX_ROUNDS))
    for size in inquiry.batch_sizes(budget, rounds, first=len(pairs)):
        doubt = solutions.disagreement() * (worth_of_asking(evidence, 0, task.max_repeats)[pairs] > 0)
        extra = _allocate(doubt, evidence.asks(pairs) + _MODEL_ANSWERS, size, rng)
        batch = without_waste(evidence, rng.permutation(np.repeat(pairs, extra))[:size], task.max_repeats)
        if not len(batch):
            break
        yield batch
    solutions.solve_mean(_FINAL_SAMPLES, effort=10)


def _allocate(doubt: Floats, answers: Int32s, size: int, rng: np.random.Generator) -> Int32s:
    """About `size` more answers, which bring the pairs that get any to totals in proportion to doubt."""
    doubted = np.flatnonzero(doubt)
    doubted = doubted[np.argsort(answers[doubted] / doubt[doubted])]
    scale = ((size + answers[doubted].cumsum()) / doubt[doubted].cumsum()).min(initial=2.0**62)
    shares = np.maximum(scale * doubt - answers, 0)
    return np.diff(np.floor(shares.cumsum() + rng.random()), prepend=0).astype(np.int32)


class _Solutions:
    """Clusterings of matrices drawn from the posterior. The one for their mean goes to the inquiry."""

    def __init__(self, inquiry: Inquiry, pairs: Int32s, rng: np.random.Generator) -> None:
        self._inquiry, self._pairs, self._rng = inquiry, pairs, rng
        ends = inquiry.evidence.pairs[pairs]
        self._upper, self._adjacency = tuple(ends.T), adjacency_of(inquiry.task.n, ends)
        self._geometry, self._correlation = Geometry(inquiry.task.n, rng), _MIN_CORRELATION
        for _ in range(2):  # the first draws fit nothing, but tell the correlation for the next
            self.solve_mean(_SAMPLES, effort=1)

    def solve_mean(self, count: int, effort: int) -> list[tuple[Float32s, Float32s]]:
        """Draw `count` matrices, and return for each the mean and deviation of every pair's similarity."""
        evidence = self._inquiry.evidence
        tallies = evidence.tallies
        answered = Answered(self._matrix(tallies.counts), self._matrix(tallies.totals), self._correlation)
        samples = [sample[self._upper] for sample in self._geometry.sample(answered, count, _SPACING)]
        by_pair = Answered(answered.counts[self._upper], answered.totals[self._upper], self._correlation)
        posteriors = [by_pair.posterior(sample) for sample in samples]
        outcomes: list[tuple[Floats, Floats | float]] = [(np.ones(1), samples[-1].astype(float))]
        self._correlation = max(repeat_correlation(evidence, self._pairs, outcomes), _MIN_CORRELATION)
        mean = np.mean([similarities for similarities, _ in posteriors], axis=0)
        self._inquiry.labels = search(self._level(mean), self._rng, effort)
        return posteriors

    def disagreement(self) -> Floats:
        """For each pair, p(1 − p), where p is the share of plausible solutions that join it."""
        together = np.zeros(len(self._pairs))
        for mean, deviation in self.solve_mean(_SAMPLES, effort=2):
            level = self._level(mean + deviation * self._rng.standard_normal(len(mean), np.float32))
            labels = cycle(level, self._inquiry.labels.copy(), self._rng, no_size_cost(level), split_levels=1)
            together += labels[self._upper[0]] == labels[self._upper[1]]
        return together * (_SAMPLES - together) / _SAMPLES**2

    def _level(self, similarities: Float32s) -> Level:
        return item_level(self._adjacency, 2 * similarities.astype(float) - 1)

    def _matrix(self, by_number: Floats | Int32s) -> Float32s:
        matrix = np.zeros((self._inquiry.task.n,) * 2, np.float32)
        matrix[self._upper] = by_number[self._pairs]
        return matrix + matrix.T
