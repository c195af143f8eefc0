"""Everything that changes during pre-training, one step of it, and its checkpoint."""

import os
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import torch

from combicore.errors import InputError
from combicore.files import StrPath
from combicore.stored import reporting_damage
from satclr.augmentations.pipeline import apply_steps, parse_steps
from satclr.batches import joined
from satclr.clause_set import ClauseSet
from satclr.encoders.catalogue import seeded_initialisation, untrained_encoder
from satclr.encoders.graph import FormulaGraph
from satclr.model_file import MODEL_KIND, Stored, load_model, read_stored, with_prefix, write_stored
from satclr.seeds import Purpose, random_stream
from satclr.settings import Training
from satclr.training.objectives import Objective
from satclr.training.optimiser import Clock, Optimiser
from satclr.training.processes import Team
from satclr.training.sources import source_of

_CURRICULUM_SHARE = 0.5
_SCORED_TIMES = 4
_FREE_TO_CHANGE = ("device", "threads")


class CurvePoint(NamedTuple):
    steps: int
    seconds: float
    loss: float
    """The mean since the point before."""
    score: float | None
    """What the run's monitor said of the encoder."""


class Learner:
    def __init__(self, training: Training, team: Team) -> None:
        self.training, self.team = training, team
        self.views, self.source = parse_steps(training.views), source_of(training)
        if training.start_from is None:
            self.encoder = untrained_encoder(training.encoder, training.seed)
        else:
            self.encoder = load_model(None if training.start_from == "shipped" else training.start_from)
        others = max(self.encoder.settings.rounds - training.rounds, 0)
        self.free_rounds = others if training.free_rounds is None else training.free_rounds
        with seeded_initialisation(training.seed):
            self.objective = Objective(self.encoder.dimensions, training).to(team.device)
        self.optimiser = Optimiser(self.encoder.to(team.device), self.objective, training.learning_rate)
        self.clock = Clock(training, team)
        self.losses: list[float] = []
        self.curve: list[CurvePoint] = []
        self.formulas = 0

    def step(self) -> None:
        """Learn from two views each of a fresh batch."""
        training, encoder = self.training, self.encoder
        rng = random_stream(training.seed, Purpose.PRETRAINING, self.team.rank, self.clock.steps)
        grown = min(self.clock.done / _CURRICULUM_SHARE, 1)
        formulas = self.source(grown, rng)
        views = apply_steps(ClauseSet.from_batch(joined([formulas, formulas])), self.views, rng)
        graph = FormulaGraph.from_clauses(views).to(self.team.device)
        # A varying depth teaches states that stay useful when embedding runs more rounds.
        free_rounds = int(rng.integers(2) * rng.integers(int(grown * self.free_rounds) + 1))
        state, guesses = encoder.state_after(graph, free_rounds), []
        for rounds in self._stretches():
            state = encoder.advance(graph, state, rounds)
            guesses.append(encoder.guess(state if training.assignment_share else (state[0].detach(),)))
        loss, contrast = self.objective(encoder.read(graph, state).formulas, graph, torch.cat(guesses, dim=1))
        self.optimiser.step(loss, self.clock)
        self.losses.append(contrast.item())
        self.formulas += len(formulas) * self.team.size
        self.clock.tick()

    def _stretches(self) -> list[int]:
        """The rounds between the times when guesses are scored."""
        rounds = self.training.rounds
        count = min(_SCORED_TIMES, rounds) if self.training.assignment_share else 1
        return [(rounds + index) // count for index in range(count)]

    def mark_curve(self, score: float | None) -> None:
        recent = self.losses[self.curve[-1].steps if self.curve else 0 :]
        self.curve.append(CurvePoint(self.clock.steps, self.clock.seconds, float(np.mean(recent)), score))

    def save(self, path: StrPath) -> None:
        clock, losses = self.clock, torch.tensor(self.losses[: self.clock.steps])
        run = {
            "training": self._recipe(),
            "seconds": clock.seconds,
            "formulas": self.formulas,
            "curve": self.curve,
        }
        tensors = self.objective.state_dict(prefix="objective.") | {
            "averages": self.optimiser.averages,
            "losses": losses,
        }
        write_stored(Stored(self.encoder, {"checkpoint": run}, tensors), path)

    def load(self, path: StrPath) -> None:
        encoder, description, tensors = read_stored(path)
        if "checkpoint" not in description:
            raise InputError("this is a model and no checkpoint; name it as the model to start from", path)
        with reporting_damage(path, MODEL_KIND):
            run = description["checkpoint"]
            for name, value in self._recipe().items():
                if (earlier := run["training"].get(name, value)) != value:
                    raise InputError(f"this checkpoint's run has {name} {earlier!r}, not {value!r}", path)
            self.encoder.load_state_dict(encoder.state_dict())
            self.objective.load_state_dict(with_prefix(tensors, "objective."))
            self.optimiser.averages.copy_(tensors["averages"])
            self.losses, self.formulas = tensors["losses"].tolist(), int(run["formulas"])
            self.curve = [CurvePoint(*point) for point in run["curve"]]
            self.clock.steps, self.clock.seconds = len(self.losses), float(run["seconds"])

    def _recipe(self) -> dict[str, Any]:
        fields = (
            (name, value) for name, value in asdict(self.training).items() if name not in _FREE_TO_CHANGE
        )
        return {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in fields}
