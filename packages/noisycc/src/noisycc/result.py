"""What a run found, and the answers behind it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from combicore.arrays import Floats, Int32s, Int64s, as_count
from combicore.garbage import collector_paused
from noisycc.entities.model import EntityModel
from noisycc.evidence import Evidence, Log
from noisycc.solver.level import clusters_of
from noisycc.task import Task


class Guarantee(NamedTuple):
    """With probability 1 − delta, the cost averaged over pivots is at most 5 OPT + epsilon.

    `about` is "similarities" if cost and OPT are measured on the judge's mean answers, and "answers" if
    the judge repeated itself, so that they are measured on the one answer that it has for each pair.
    """

    epsilon: float
    delta: float
    about: Literal["similarities", "answers"]

    def __str__(self) -> str:
        bound = f"the cost averaged over pivots is at most 5 OPT + {self.epsilon:g}"
        if self.about == "answers":
            return f"The judge repeated itself. Measured on that judge's answers, right or wrong, {bound}."
        return f"With probability {1 - self.delta:g} over independent answers, {bound}."


class Vote(NamedTuple):
    first: int
    second: int
    answer: float
    """NaN for an abstention."""
    worker: str | None


class Reliability(NamedTuple):
    """A worker's estimated mean answer on matches and on other pairs."""

    true_yes: float
    false_yes: float


@dataclass(frozen=True, eq=False)
class Result:
    labels: Int32s
    """Each item's cluster, numbered from 0 in order of first appearance."""
    queries: int
    """The answers and abstentions used, with those from the journal."""
    rounds: int
    """The batches asked. A plain oracle is called once for each."""
    guarantee: Guarantee | None
    """None without `epsilon`, and if the run stopped before it had earned one."""
    judge_repeats_itself: bool
    _task: Task = field(repr=False)
    _evidence: Evidence = field(repr=False)

    @property
    def clusters(self) -> list[list[int]]:
        return clusters_of(self.labels)

    @property
    def confidence(self) -> Floats:
        """The estimated chance that each item belongs where it is, not alone or in another cluster."""
        return self._model.confidence

    @property
    def workers(self) -> dict[str, Reliability]:
        rates = zip(self._evidence.worker_names, self._model.noise.workers.T.tolist(), strict=False)
        return {name: Reliability(*rate) for name, rate in rates if name is not None}

    def votes(self, item: int | None = None, other: int | None = None) -> list[Vote]:
        """Oldest first: all answers, those inside `item`'s cluster, or those between it and `other`'s."""
        evidence, log = self._evidence, self._log
        if item is not None:
            ends = [
                as_count(each, "an item", 0, evidence.n - 1)
                for each in (item, item if other is None else other)
            ]
            [key], (keys, order) = self._keys(np.array([ends])), self._votes_by_clusters
            log = Log._make(array[order[slice(*keys.searchsorted([key, key + 1]))]] for array in log)
        firsts, seconds = evidence.pairs[log.pairs].T.tolist()
        workers = np.array(list(evidence.worker_names), object)[log.workers]
        with collector_paused():
            return list(map(Vote, firsts, seconds, log.values.astype(float).round(6).tolist(), workers))

    def _keys(self, pairs: Int32s) -> Int64s:
        """A number for the two clusters of each pair."""
        lower, higher = np.sort(self.labels[pairs]).astype(np.int64).T
        return lower * len(self.labels) + higher

    @cached_property
    def _log(self) -> Log:
        return self._evidence.log()

    @cached_property
    def _votes_by_clusters(self) -> tuple[Int64s, Int64s]:
        keys = self._keys(self._evidence.pairs)[self._log.pairs]
        order = np.argsort(keys, kind="stable")
        return keys[order], order

    @cached_property
    def _model(self) -> EntityModel:
        model = EntityModel(self._task, self._evidence, np.random.default_rng(self._task.seed))
        model.update(labels=self.labels)
        return model
