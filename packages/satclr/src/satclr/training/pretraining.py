"""Pre-training, which is told neither labels nor twins."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from combicore.errors import InputError
from combicore.files import StrPath, check_writable
from satclr.encoders.base import MAX_ROUNDS, Encoder
from satclr.settings import Training
from satclr.training.learner import CurvePoint, Learner
from satclr.training.optimiser import check_count, check_positive, check_schedule, torch_set_up
from satclr.training.processes import joined_team

_CURVE_POINTS = 20
_CHECKPOINT_SECONDS = 30
_STEPS_IN_FINAL_LOSS = 50


@dataclass(frozen=True)
class Pretrained:
    encoder: Encoder
    losses: list[float]
    """The contrastive loss of each step."""
    curve: list[CurvePoint]
    seconds: float
    """The time spent on steps, without the first, which compiles."""
    formulas_per_second: float
    interrupted: bool
    rank: int
    """Under `torchrun` every process ends with the same encoder, and that of rank 0 should save it."""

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
    training: Training | None = None,
    on_progress: Callable[[float], None] | None = None,
    checkpoint: StrPath | None = None,
    monitor: Callable[[Encoder], float] | None = None,
) -> Pretrained:
    """Train an encoder. `on_progress` is told the share that is done.

    The run goes on from the file `checkpoint` if it exists, and keeps it up to date. `monitor` scores the
    encoder for the learning curve, off the clock. Ctrl-C after the first step returns the encoder so far.
    """
    training, interrupted = training or Training(), False
    _check(training, checkpoint)
    with torch_set_up(training), joined_team(training.device) as team:
        learner = Learner(training, team)
        if checkpoint and Path(checkpoint).exists():
            learner.load(checkpoint)
        if team.rank:
            checkpoint = monitor = None
        try:
            _run(learner, on_progress, checkpoint, monitor)
        except KeyboardInterrupt:
            if not learner.clock.steps:
                raise
            interrupted = True
        if checkpoint:
            learner.save(checkpoint)
    steps, seconds = learner.clock.steps, learner.clock.seconds
    rate = learner.formulas * (steps - 1) / steps / seconds if seconds else 0.0
    return Pretrained(learner.encoder, learner.losses, learner.curve, seconds, rate, interrupted, team.rank)


def _run(
    learner: Learner,
    on_progress: Callable[[float], None] | None,
    checkpoint: StrPath | None,
    monitor: Callable[[Encoder], float] | None,
) -> None:
    clock, saved_at = learner.clock, learner.clock.seconds
    while (before := clock.done) < 1:
        learner.step()
        if int(clock.done * _CURVE_POINTS) > int(before * _CURVE_POINTS):
            with clock.stopped():
                learner.mark_curve(monitor(learner.encoder) if monitor else None)
        if checkpoint and clock.seconds > saved_at + _CHECKPOINT_SECONDS:
            learner.save(checkpoint)
            saved_at = clock.seconds
        if on_progress:
            on_progress(min(clock.done, 1))


def _check(training: Training, checkpoint: StrPath | None) -> None:
    check_schedule(training)
    check_count(training.rounds, "rounds", 1, MAX_ROUNDS)
    check_count(training.free_rounds or 0, "free_rounds", 0, MAX_ROUNDS)
    check_positive(training.temperature, "temperature")
    if not isinstance(training.assignment_share, int | float) or not 0 <= training.assignment_share <= 1:
        raise InputError(f"assignment_share must be a number from 0 to 1, not {training.assignment_share!r}")
    if checkpoint:
        check_writable(checkpoint)
