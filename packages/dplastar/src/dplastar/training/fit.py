"""The training loop: stages of epochs of steps."""

import math
import time
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass
from itertools import islice
from typing import Any, Protocol

import torch
from torch import Tensor

from combicore.console import progress
from combicore.errors import InputError
from combicore.files import StrPath
from dplastar.neural.model import Model
from dplastar.training.batches import Batch
from dplastar.training.checkpoint import Checkpoint, Epoch, History

Rate = float | Callable[[float], float]
"""A learning rate, or a function of the share of a stage that is done."""
_SAVE_SECONDS = 30


class Loader(Protocol):
    """`Batches`, a DataLoader or a list, whose items are the fields of a `Batch`."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...


@dataclass(frozen=True)
class Stage:
    """One part of a curriculum. It ends after `epochs` or `seconds`, whichever comes first."""

    batches: Loader
    epochs: float | None = None
    seconds: float | None = None
    learning_rate: Rate | None = None
    exact: bool = False
    """Whether to set the model's `top_k` aside."""

    def __post_init__(self) -> None:
        lengths = [length for length in (self.epochs, self.seconds) if length is not None]
        if not lengths or not all(0 < length < math.inf for length in lengths):
            raise InputError("training needs a positive number of epochs or seconds")
        if not isinstance(self.batches, Sized):
            raise InputError("the batches need a length, as Batches, a DataLoader and a list have")
        if not len(self.batches):
            raise InputError("there are no queries to train on")

    def share_done(self, steps: int, seconds: float) -> float:
        return max(
            steps / len(self.batches) / (self.epochs or math.inf), seconds / (self.seconds or math.inf)
        )


def one_cycle(peak: float, rise: float = 0.1) -> Callable[[float], float]:
    """A learning rate that rises in a line over the first share of a stage, and falls as half a cosine."""
    return lambda done: peak * min((done + 0.01) / rise, (1 + math.cos(math.pi * done)) / 2)


def losses(model: Model, batch: Batch) -> Tensor:
    """The cross-entropy of each query. It is infinite for one that should hold and has no proof."""
    holds = model(batch.queries, **batch.inputs)
    if batch.targets is None:
        return -holds
    targets = torch.as_tensor(batch.targets).to(holds)
    if targets.shape != holds.shape or not ((targets >= 0) & (targets <= 1)).all():
        raise InputError("targets must be a probability for each query")
    fails = torch.log(-torch.expm1(holds.clamp_max(-torch.finfo().eps)))
    return -targets * holds.masked_fill(targets == 0, 0) - (1 - targets) * fails


@torch.no_grad()
def _validate(model: Model, validation: Loader | Callable[[Model], float]) -> float:
    if callable(validation):
        return float(validation(model))
    each = torch.cat([losses(model, Batch(*batch)) for batch in validation])
    return each[each.isfinite()].mean().item()


def fit(
    model: Model,
    data: Loader | Sequence[Stage],
    *,
    epochs: float | None = None,
    seconds: float | None = None,
    learning_rate: Rate | None = None,
    optimiser: torch.optim.Optimizer | None = None,
    validation: Loader | Callable[[Model], float] | None = None,
    checkpoint: StrPath | None = None,
    settings: str = "",
    on_epoch: Callable[[Epoch], None] = lambda epoch: None,
) -> History:
    """Train on batches, or on the stages of a curriculum in turn. Ctrl-C ends it and keeps the weights.

    If `checkpoint` exists, training goes on from there, provided that it was made with the same `settings`.
    """
    if isinstance(data, Sequence) and data and isinstance(data[0], Stage):
        if (epochs, seconds, learning_rate) != (None, None, None):
            raise InputError("each stage sets its own epochs, seconds and learning rate")
        stages = list(data)
    else:
        stages = [Stage(data, 1 if epochs is None and seconds is None else epochs, seconds, learning_rate)]
    if not (parameters := [parameter for parameter in model.parameters() if parameter.requires_grad]):
        raise InputError("the model has nothing to learn: no networks with parameters, and no t(...)")
    optimiser = optimiser or torch.optim.Adam(parameters, fused=True)
    identity = {
        "settings": settings,
        "numbers of batches": [len(stage.batches) for stage in stages],
        "optimisers": [type(optimiser).__name__, *(len(group["params"]) for group in optimiser.param_groups)],
    }
    state = Checkpoint(checkpoint, model, optimiser, identity)
    history, top_k, was_training = History(state.epochs), model.top_k, model.training
    try:
        with progress("Training", len(stages)) as show:
            run = _Run(model, optimiser, state, show)
            for number in range(state.epochs[-1].stage if state.epochs else 0, len(stages)):
                model.top_k = None if stages[number].exact else top_k
                for epoch in run.epochs(number, stages[number]):
                    if validation is not None:
                        epoch.validation = _validate(model.eval(), validation)
                    on_epoch(epoch)
    except KeyboardInterrupt:
        history.interrupted = True
    finally:
        model.top_k = top_k
        model.train(was_training)
    state.save()
    return history


class _Run:
    def __init__(
        self, model: Model, optimiser: torch.optim.Optimizer, state: Checkpoint, show: Callable[[float], None]
    ) -> None:
        self._model, self._optimiser, self._state, self._show = model, optimiser, state, show
        self._saved_at = self._stepped_at = time.monotonic()
        self._is_warm = False

    def epochs(self, number: int, stage: Stage) -> Iterator[Epoch]:
        """Run what is left of a stage, starting with an unfinished epoch if it has one."""
        state = self._state
        earlier = [epoch for epoch in state.epochs if epoch.stage == number]
        steps, seconds = sum(epoch.steps for epoch in earlier), sum(epoch.seconds for epoch in earlier)
        epoch = earlier[-1] if earlier else None
        while (done := stage.share_done(steps, seconds)) < 1:
            if epoch is None or epoch.steps >= len(stage.batches):
                state.epochs.append(epoch := Epoch(number))
                state.random_at_epoch = torch.get_rng_state()
            self._model.train()
            self._stepped_at = time.monotonic()
            for batch in self._remaining(stage, epoch.steps):
                self._set_rate(stage.learning_rate, done)
                self._step(Batch(*batch), epoch)
                steps, seconds = steps + 1, seconds + self._clock_step(epoch)
                done = stage.share_done(steps, seconds)
                self._show(number + min(done, 1))
                if done >= 1:
                    break
            if done < 1 and epoch.steps < len(stage.batches):
                raise InputError(f"expected {len(stage.batches)} batches in each pass, got {epoch.steps}")
            yield epoch

    def _set_rate(self, rate: Rate | None, done: float) -> None:
        if rate is not None:
            for group in self._optimiser.param_groups:
                group["lr"] = rate(done) if callable(rate) else rate

    def _clock_step(self, epoch: Epoch) -> float:
        """Charge the epoch for the step just taken, save if that is due, and return the step's seconds."""
        now = time.monotonic()
        elapsed = now - self._stepped_at if self._is_warm else 0  # the first step may have compiled kernels
        self._stepped_at, self._is_warm = now, True
        epoch.seconds += elapsed
        if now - self._saved_at > _SAVE_SECONDS:
            self._state.save()
            self._saved_at = now
        return elapsed

    def _remaining(self, stage: Stage, used: int) -> Iterator[Any]:
        now = torch.get_rng_state()
        torch.set_rng_state(self._state.random_at_epoch)
        batches = iter(stage.batches)
        if used:
            next(islice(batches, used - 1, None), None)
            torch.set_rng_state(now)
        return batches

    def _step(self, batch: Batch, epoch: Epoch) -> None:
        each = losses(self._model, batch)
        proved = each[each.isfinite()]
        total = proved.sum()
        loss = total / len(each) + self._model.heuristic_loss
        if len(proved) and loss.requires_grad:
            self._optimiser.zero_grad()
            loss.backward()
            self._optimiser.step()
        counted = epoch.queries - epoch.unproved
        epoch.loss = (epoch.loss * counted + total.item()) / max(counted + len(proved), 1)
        epoch.steps, epoch.queries = epoch.steps + 1, epoch.queries + len(each)
        epoch.unproved += len(each) - len(proved)
