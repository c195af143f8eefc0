"""Contrastive pre-training on fresh formulas, which is told neither labels nor twins."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from combicore.arrays import as_count
from combicore.cnf import CNFBatch
from combicore.errors import InputError
from satclr.augmentations.pipeline import apply_steps, parse_steps
from satclr.clause_set import ClauseSet
from satclr.contrast import contrastive_loss, projection_head
from satclr.encoders.graph import FormulaGraph
from satclr.encoders.light import MAX_ROUNDS, LightEncoder
from satclr.families.catalogue import checked_variables, family_named
from satclr.seeds import Purpose, random_stream
from satclr.settings import Training

MAX_BATCH_SIZE = 4096
MAX_STEPS = 10**9
MAX_THREADS = 1024
_ADAM_BETAS = (0.9, 0.99)
_MAX_GRADIENT_NORM = 1.0
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.4
_STEPS_IN_FINAL_LOSS = 50


@dataclass(frozen=True)
class Pretrained:
    encoder: LightEncoder
    losses: list[float]
    """The loss of each step."""
    seconds: float
    """The time spent on steps, without imports and compilation."""
    formulas_per_second: float
    interrupted: bool

    @property
    def steps(self) -> int:
        return len(self.losses)

    def summary(self) -> dict[str, Any]:
        """The figures of the run, with the mean loss of its last steps."""
        return {
            "steps": self.steps,
            "formulas_per_second": self.formulas_per_second,
            "seconds": self.seconds,
            "loss": float(np.mean(self.losses[-_STEPS_IN_FINAL_LOSS:])),
            "interrupted": self.interrupted,
        }


def pretrain(
    training: Training | None = None, on_progress: Callable[[float], None] | None = None
) -> Pretrained:
    """Train an encoder from scratch. `on_progress` is told the share that is done.

    Ctrl-C ends training and returns the encoder so far, unless it comes before the first step is done.
    """
    training = training or Training()
    _check(training)
    losses: list[float] = []
    interrupted, done = False, 0.0
    with _torch_set_up(training):
        learner = _Learner(training)
        learner.loss().backward()  # compiles every kernel before the clock starts
        start = time.monotonic()
        try:
            while done < 1:
                losses.append(learner.step(training.learning_rate * _schedule(len(losses), done)))
                elapsed = time.monotonic() - start
                done = len(losses) / training.steps if training.steps else elapsed / training.seconds
                if on_progress:
                    on_progress(min(done, 1))
        except KeyboardInterrupt:
            if not losses:
                raise
            interrupted = True
    seconds = time.monotonic() - start
    return Pretrained(
        learner.encoder, losses, seconds, len(losses) * training.batch_size / seconds, interrupted
    )


class _Learner:
    def __init__(self, training: Training) -> None:
        self.training = training
        self.rng = random_stream(training.seed, Purpose.PRETRAINING)
        self.draw = family_named(training.family).unlabelled
        self.views = parse_steps(training.views)
        torch.manual_seed(training.seed)
        self.encoder = LightEncoder(training.encoder)
        self.head = projection_head(training.encoder.width)
        self.parameters = [*self.encoder.parameters(), *self.head.parameters()]
        self.optimiser = torch.optim.Adam(self.parameters, betas=_ADAM_BETAS, fused=True)

    def loss(self) -> torch.Tensor:
        """The loss on two views each of a fresh batch."""
        training, rng = self.training, self.rng
        formulas = self.draw(training.batch_size, training.variables, rng)
        twice = CNFBatch.from_cnfs(copy for formula in formulas for copy in (formula, formula))
        graph = FormulaGraph.from_clauses(apply_steps(ClauseSet.from_batch(twice), self.views, rng))
        # A varying depth teaches states that stay useful when embedding runs more rounds.
        rounds = int(rng.integers(training.min_rounds, training.max_rounds, endpoint=True))
        return contrastive_loss(self.head(self.encoder(graph, rounds).formulas), training.temperature)

    def step(self, learning_rate: float) -> float:
        self.optimiser.zero_grad()
        loss = self.loss()
        loss.backward()
        if not torch.nn.utils.clip_grad_norm_(self.parameters, _MAX_GRADIENT_NORM, foreach=True).isfinite():
            raise InputError("training diverged; lower the learning rate")
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.optimiser.step()
        return loss.item()


def _schedule(step: int, done: float) -> float:
    """The share of the learning rate: a short rise, a plateau, and a linear fall to zero."""
    return min((step + 1) / _WARM_UP_STEPS, 1, (1 - done) / _DECAY_SHARE)


def _check(training: Training) -> None:
    checked_variables(training.variables)
    as_count(training.batch_size, "batch_size", 2, MAX_BATCH_SIZE)
    as_count(training.threads, "threads", 1, MAX_THREADS)
    as_count(training.min_rounds, "min_rounds", 1, MAX_ROUNDS)
    as_count(training.max_rounds, "max_rounds", training.min_rounds, MAX_ROUNDS)
    if training.steps is not None:
        as_count(training.steps, "steps", 1, MAX_STEPS)
    for name in ("seconds", "learning_rate", "temperature"):
        value = getattr(training, name)
        if not isinstance(value, int | float | np.number) or not 0 < value < math.inf:
            raise InputError(f"{name} must be a positive number, not {value!r}")


@contextmanager
def _torch_set_up(training: Training) -> Iterator[None]:
    """Set torch's global state for training, and give the caller's threads and random state back."""
    threads = torch.get_num_threads()
    torch.set_num_threads(training.threads)
    torch.set_flush_denormal(True)  # gradients that fade through the rounds would slow the CPU many times
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
