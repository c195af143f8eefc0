"""Learning to read digits from the sums of numbers alone, with exact inference."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import torch
from torch import Tensor, nn

from combicore.arrays import Int64s, as_count
from combicore.errors import InputError
from dplastar.neural.model import Model
from dplastar.syntax.terms import Term, Value, make_list
from dplastar.tasks.digits import BASE, Digits, lenet

MAX_DIGITS = 100
_TEST_BATCH = 1000


@dataclass(frozen=True)
class Training:
    digits: int = 1
    seconds: float = 60.0
    epochs: int | None = None
    """If set, it decides the length and the schedule in place of `seconds`, and a seed repeats the run."""
    seed: int = 0
    images_per_batch: int = 64
    peak_rate: float = 4e-3
    warm_up: float = 0.1
    """The share of training over which the learning rate rises."""


class Report(NamedTuple):
    test_accuracy: float
    """Of whole sums."""
    digit_accuracy: float
    steps: int
    epochs: float
    seconds: float


def program_text() -> str:
    return (files("dplastar.tasks") / "addition.pl").read_text("utf-8")


@cache
def _operand(first: int, digits: int) -> Value:
    return make_list(Term("tensor", Term("images", first + place)) for place in range(digits))


def addition_query(digits: int, total: int) -> Term:
    """The first `digits` images of a row are one number, least significant first, and the rest the other."""
    return Term("addition", _operand(0, digits), _operand(digits, digits), total)


def sums_of(labels: Int64s, digits: int) -> list[int]:
    """The sum for each run of 2 × `digits` labels."""
    rows = labels[: len(labels) - len(labels) % (2 * digits)].reshape(-1, 2, digits).sum(1).tolist()
    return [sum(column * BASE**place for place, column in enumerate(row)) for row in rows]


def _batches(data: Digits, training: Training) -> Iterator[tuple[list[Term], Tensor]]:
    """The sums are drawn up once, using each image once. Only their order changes between epochs."""
    width = 2 * training.digits
    queries = [addition_query(training.digits, total) for total in sums_of(data.labels, training.digits)]
    rows = data.images[: len(queries) * width].unflatten(0, (-1, width))
    while True:
        for batch in torch.randperm(len(queries)).split(max(training.images_per_batch // width, 1)):
            yield [queries[index] for index in batch.tolist()], rows[batch]


def learning_rate(training: Training, done: float) -> float:
    """One cycle: a linear rise, then half a cosine."""
    rising, falling = (done + 0.01) / training.warm_up, (1 + math.cos(math.pi * done)) / 2
    return training.peak_rate * min(rising, falling)


@torch.no_grad()
def accuracies(network: nn.Module, test: Digits, digits: int) -> tuple[float, float]:
    read = torch.cat([network(batch).argmax(1) for batch in test.images.split(_TEST_BATCH)]).numpy()
    right = [
        ours == true for ours, true in zip(sums_of(read, digits), sums_of(test.labels, digits), strict=True)
    ]
    return sum(right) / len(right), float((read == test.labels).mean())


def train_addition(
    train: Digits, test: Digits, training: Training, show: Callable[[float], None] = lambda done: None
) -> Report:
    """Train LeNet, telling `show` the share that is done. After Ctrl-C, test it as it stands."""
    as_count(training.digits, "digits", 1, min(MAX_DIGITS, len(train.labels) // 2, len(test.labels) // 2))
    if not 0 < training.seconds < math.inf:
        raise InputError(f"seconds must be a positive number, not {training.seconds}")
    torch.manual_seed(training.seed)
    network = lenet()
    model = Model(program_text(), {"digit_net": network})
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    steps, epochs, done, start = 0, 0.0, 0.0, time.monotonic()
    with suppress(KeyboardInterrupt):
        for queries, images in _batches(train, training):
            optimiser.param_groups[0]["lr"] = learning_rate(training, done)
            optimiser.zero_grad()
            (-model(queries, images=images).mean()).backward()
            optimiser.step()
            start = start if steps else time.monotonic()  # the first step may have compiled the kernels
            steps, epochs = steps + 1, epochs + len(queries) * 2 * training.digits / len(train.labels)
            done = (
                epochs / training.epochs if training.epochs else (time.monotonic() - start) / training.seconds
            )
            show(done)
            if done >= 1:
                break
    seconds = time.monotonic() - start
    return Report(*accuracies(network, test, training.digits), steps, epochs, seconds)
