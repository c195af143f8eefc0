"""One optimiser and schedule for all training.

The encoder's matrices take Muon's step (Jordan and others): their momentum with every singular value set to
about one. In a network this small that costs little, and it learns several times faster than Adam, which
the other weights take.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from combicore.arrays import as_count
from combicore.errors import InputError
from satclr.encoders.base import Encoder
from satclr.seeds import MAX_SEED
from satclr.settings import Schedule
from satclr.training.processes import ALONE, Team

MAX_BATCH_SIZE = 4096
MAX_STEPS = 10**9
MAX_THREADS = 1024
_MOMENTUM, _SQUARES_DECAY, _EPSILON = 0.9, 0.99, 1e-8
_ADAM_SHARE = 0.2
_MAX_GRADIENT_NORM = 1.0
_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.6
_NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 5


class Clock:
    """How far a run has come. It starts after the first step, which compiles."""

    def __init__(self, schedule: Schedule, team: Team = ALONE) -> None:
        self.schedule, self.team, self.steps, self.seconds = schedule, team, 0, 0.0
        self._last: float | None = None

    @property
    def done(self) -> float:
        return (
            self.steps / self.schedule.steps if self.schedule.steps else self.seconds / self.schedule.seconds
        )

    def tick(self) -> None:
        now = time.monotonic()
        elapsed = torch.tensor([0 if self._last is None else now - self._last], dtype=torch.float64)
        # Processes that share a run must agree on its last step.
        self.steps, self.seconds, self._last = (
            self.steps + 1,
            self.seconds + self.team.average(elapsed).item(),
            now,
        )

    @contextmanager
    def stopped(self) -> Iterator[None]:
        yield
        self._last = time.monotonic()


class Optimiser:
    """Keeps all weights' averages in two flat tensors, so that a step is a few operations."""

    def __init__(self, encoder: Encoder, head: nn.Module, learning_rate: float) -> None:
        self.learning_rate = learning_rate
        self.weights = [*encoder.parameters(), *head.parameters()]
        matrices = {id(weight) for weight in encoder.parameters() if weight.ndim == 2}
        matrices.remove(id(encoder.vote.weight))  # an output layer, whose scale matters
        self._is_matrix = [id(weight) in matrices for weight in self.weights]
        self._sizes = [weight.numel() for weight in self.weights]
        self.averages = self.weights[0].new_zeros(2, sum(self._sizes))

    def step(self, loss: Tensor, clock: Clock) -> None:
        parts = torch.autograd.grad(loss, self.weights, materialize_grads=True)
        gradient = clock.team.average(torch.cat([part.flatten() for part in parts]))
        norm = gradient.double().norm().item()
        if not math.isfinite(norm):
            raise InputError("training diverged; lower the learning rate")
        gradient *= _MAX_GRADIENT_NORM / max(norm, _MAX_GRADIENT_NORM)
        count, (momentum, squares) = clock.steps + 1, self.averages
        momentum.lerp_(gradient, 1 - _MOMENTUM)
        squares.lerp_(gradient.square(), 1 - _SQUARES_DECAY)
        spread = (squares / (1 - _SQUARES_DECAY**count)).sqrt_().add_(_EPSILON)
        adam = momentum * (_ADAM_SHARE / (1 - _MOMENTUM**count)) / spread
        ahead = gradient.lerp(momentum, _MOMENTUM)
        # A short rise, a plateau, and a linear fall to zero.
        rate = self.learning_rate * min(count / _WARM_UP_STEPS, 1, (1 - clock.done) / _DECAY_SHARE)
        moves = zip(
            self.weights, self._is_matrix, ahead.split(self._sizes), adam.split(self._sizes), strict=True
        )
        for weight, is_matrix, muon_move, adam_move in moves:
            move = _orthogonalised(muon_move.view_as(weight)) if is_matrix else adam_move.view_as(weight)
            weight.data.sub_(move, alpha=rate)


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + _EPSILON)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix


def check_schedule(schedule: Schedule) -> None:
    check_count(schedule.batch_size, "batch_size", 2, MAX_BATCH_SIZE)
    check_count(schedule.threads, "threads", 1, MAX_THREADS)
    check_count(schedule.seed, "seed", 0, MAX_SEED)
    if schedule.steps is not None:
        check_count(schedule.steps, "steps", 1, MAX_STEPS)
    check_positive(schedule.seconds, "seconds")
    check_positive(schedule.learning_rate, "learning_rate")


def check_count(value: object, name: str, low: int, high: int) -> None:
    if isinstance(value, float | np.floating):  # settings are used as they are, so 8.0 will not do
        raise InputError(f"{name} must be an integer, not {value!r}")
    as_count(value, name, low, high)


def check_positive(value: object, name: str) -> None:
    if not isinstance(value, int | float | np.integer | np.floating) or not 0 < value < math.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}")


@contextmanager
def torch_set_up(schedule: Schedule) -> Iterator[None]:
    """Set torch's global state for training, and give the caller's threads back."""
    threads = torch.get_num_threads()
    torch.set_num_threads(schedule.threads)
    torch.set_flush_denormal(True)  # gradients that fade through the rounds would slow the CPU many times
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
