"""The state that a session shares with its strategy."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from combicore.arrays import Int32s, Int64s
from combicore.errors import LimitError
from noisycc.evidence import Evidence
from noisycc.result import Guarantee
from noisycc.task import MAX_QUERIES, Task

Batches = Iterator[Int32s]
"""Each batch lists numbers of pairs. Its answers are in the evidence when the generator resumes."""

MAX_BATCH = 2**22
MAX_ALL_PAIRS = 50_000_000


@dataclass
class Inquiry:
    """A strategy may be started afresh on the evidence and notes of an interrupted run, and carries on."""

    task: Task
    evidence: Evidence
    labels: Int32s
    """The best clustering so far."""
    rounds: int = 0
    notes: dict[str, Any] = field(default_factory=dict)
    """Decisions that a resumed run must not take again. They go into the journal as JSON."""
    guarantee: Guarantee | None = None

    def rng(self, purpose: str) -> np.random.Generator:
        """A generator that is independent of those for other purposes, and the same after a resume."""
        return np.random.default_rng([self.task.seed, *purpose.encode()])

    def all_pairs(self) -> Int32s:
        """The numbers of all pairs, in the order of `numpy.triu_indices`."""
        if self.task.num_pairs > MAX_ALL_PAIRS:
            raise LimitError(
                f"{self.task.method} asks all {self.task.num_pairs:,} pairs; the limit is {MAX_ALL_PAIRS:,}"
            )
        return self.evidence.index.add(np.column_stack(np.triu_indices(self.task.n, 1)))

    def star(self, pivot: int, others: Int32s) -> Int32s:
        """The numbers of the pairs between one item and others."""
        return self.evidence.index.add(np.column_stack((np.full_like(others, pivot), others)))

    def top_up(self, pairs: Int32s, asks: Int64s | int) -> Batches:
        """Ask pairs until each has been asked `asks` times."""
        missing = np.maximum(np.asarray(asks, np.int64) - self.evidence.asks(pairs), 0)
        if (total := missing.sum()) > MAX_QUERIES and (self.task.budget or total) > MAX_QUERIES:
            raise LimitError(f"this would take {total:,} more queries; the limit is {MAX_QUERIES:,}")
        while total > MAX_BATCH:
            share = np.minimum(missing, max(MAX_BATCH // int(np.count_nonzero(missing)), 1))
            yield np.repeat(pairs, share)
            missing, total = missing - share, total - share.sum()
        if total:
            yield np.repeat(pairs, missing)

    def batch_sizes(self, budget: int, rounds: int, first: int) -> Iterator[int]:
        """Sizes that spend `budget` answers in all over `rounds` batches.

        They grow geometrically from about `first`, so that a budget far above the need is not squandered
        before anything is known. What a batch leaves unspent passes to the next.
        """
        evidence = self.evidence
        start_round, start = self.notes.setdefault("schedule", (self.rounds, evidence.num_answers))
        if (left := min(budget, MAX_QUERIES) - start) <= 0 or rounds < 1:
            return
        growths = np.exp(np.linspace(0, 20, 400)[:, None] * np.linspace(0, 1, rounds))
        plan = growths[
            min(np.searchsorted(growths.sum(axis=1), left / max(first, 1)), len(growths) - 1)
        ].cumsum()
        while (done := self.rounds - start_round) < rounds and evidence.num_answers < start + left:
            yield max(start + round(left * plan[done] / plan[-1]) - evidence.num_answers, 1)
