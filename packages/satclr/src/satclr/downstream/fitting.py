"""Fitting a predictor to labels: perhaps train the encoder on them, then fit a probe."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from combicore.cnf import CNF
from combicore.errors import LimitError
from satclr.batches import each_cnf
from satclr.downstream.predictor import Predictor
from satclr.downstream.probe import Targets, as_targets, cross_validate, fit_probe
from satclr.embedding import embed
from satclr.encoders.base import Encoder
from satclr.encoders.graph import FormulaGraph
from satclr.model_file import Model, as_encoder
from satclr.seeds import Purpose, random_stream
from satclr.settings import FineTuning
from satclr.training.optimiser import Clock, Optimiser, check_schedule, torch_set_up

MAX_TUNING_CELLS = 2**23
"""A formula's literals times the encoder's width. Gradients keep several such arrays for every round."""
_GRADIENT_ROUNDS = 16
_LITERALS_PER_STEP = 2**16
_MIN_BATCH_SIZE = 4  # the head normalises over the batch


def fit(
    cnfs: Iterable[CNF],
    labels: ArrayLike,
    model: Model = None,
    task: str = "auto",
    fine_tuning: FineTuning | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Predictor:
    """A predictor of `labels`, which are classes or numbers. The given encoder is never changed.

    Ctrl-C during fine-tuning goes on with the encoder so far.
    """
    encoder = as_encoder(model)
    if fine_tuning:
        cnfs, encoder = list(each_cnf(cnfs)), deepcopy(encoder)
        targets = as_targets(labels, len(cnfs), task)
        with suppress(KeyboardInterrupt):
            fine_tune(encoder, cnfs, targets, fine_tuning, on_progress)
    embeddings = embed(cnfs, encoder)
    targets = as_targets(labels, len(embeddings), task)
    # A fine-tuned encoder has seen every label, so none could test it.
    validation = None if fine_tuning else cross_validate(embeddings, targets)
    return Predictor(encoder, *fit_probe(embeddings, targets), targets.classes, validation)


def fine_tune(
    encoder: Encoder,
    cnfs: Sequence[CNF],
    targets: Targets,
    tuning: FineTuning,
    on_progress: Callable[[float], None] | None = None,
) -> None:
    """Train `encoder` in place."""
    check_schedule(tuning)
    sizes, limit = np.array([len(cnf.literals) for cnf in cnfs]), MAX_TUNING_CELLS // encoder.settings.width
    if sizes.max() > limit:
        raise LimitError(f"fine-tuning takes formulas of up to {limit:,} literals; a probe takes any")
    if not targets.classes:  # in standard units, one learning rate suits all numbers
        targets = targets._replace(values=(targets.values - targets.values.mean()) / targets.values.std())
    wanted = torch.tensor(targets.values).to(encoder.device)
    with torch_set_up(tuning):
        head = _head_like_probe(encoder, cnfs, targets)
        optimiser, clock = Optimiser(encoder, head, tuning.learning_rate), Clock(tuning)
        while clock.done < 1:
            rng = random_stream(tuning.seed, Purpose.FINE_TUNING, clock.steps)
            chosen = rng.choice(len(cnfs), min(tuning.batch_size, len(cnfs)), replace=False)
            chosen = chosen[
                : max(np.searchsorted(sizes[chosen].cumsum(), _LITERALS_PER_STEP), _MIN_BATCH_SIZE)
            ]
            scores = head(_embed_with_gradients([cnfs[index] for index in chosen], encoder))
            optimiser.step(_loss(scores, wanted[chosen]), clock)
            clock.tick()
            if on_progress:
                on_progress(min(clock.done, 1))


def _head_like_probe(encoder: Encoder, cnfs: Sequence[CNF], targets: Targets) -> nn.Module:
    """A random head would undo pre-training before it had learned anything itself."""
    embeddings = embed(cnfs, encoder)
    weight, bias = fit_probe(embeddings, targets)
    linear = nn.utils.skip_init(nn.Linear, encoder.dimensions, len(bias))
    standard = {"weight": weight * embeddings.std(axis=0), "bias": bias + weight @ embeddings.mean(axis=0)}
    linear.load_state_dict({name: torch.tensor(values) for name, values in standard.items()})
    return nn.Sequential(nn.BatchNorm1d(encoder.dimensions, track_running_stats=False), linear).to(
        encoder.device
    )


def _embed_with_gradients(cnfs: list[CNF], encoder: Encoder) -> Tensor:
    """As `embed` does it. Gradients pass through the last rounds only, as they grow noisy over many."""
    graph, rounds = FormulaGraph.from_cnfs(cnfs).to(encoder.device), encoder.settings.rounds
    state = encoder.state_after(graph, max(rounds - _GRADIENT_ROUNDS, 0))
    return encoder.read(graph, encoder.advance(graph, state, min(rounds, _GRADIENT_ROUNDS))).formulas


def _loss(scores: Tensor, wanted: Tensor) -> Tensor:
    if wanted.is_floating_point():
        return functional.mse_loss(scores[:, 0], wanted.float())
    return functional.cross_entropy(scores, wanted)
