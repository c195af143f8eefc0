"""Single measurements: train an encoder, fit a probe, test it on fresh formulas.

A probe sees its labels and nothing else, no checkpoint is chosen, and twins never straddle a split.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from combicore.arrays import as_count
from combicore.cnf import CNF
from combicore.files import make_folder, read_text, write_bytes
from satclr.downstream.fitting import fine_tune
from satclr.downstream.probe import Targets, fit_probe
from satclr.embedding import embed
from satclr.encoders.base import Encoder
from satclr.encoders.catalogue import untrained_encoder
from satclr.evaluation.baselines import belief_features, static_features
from satclr.families.catalogue import MAX_FORMULAS, Labelled, generate
from satclr.model_file import Model, as_encoder, load_model, save_model
from satclr.settings import FineTuning, LightSettings, Protocol, Training
from satclr.training.optimiser import check_count, check_schedule
from satclr.training.pretraining import pretrain

LABELS = 100
BASELINES = ("untrained encoder", "static features", "belief propagation")
_STATUSES = [False, True]
_MAX_SEEDS = 1000
_LABELS_FOR_FULL_TIME = 1000  # fewer are learned by heart in a part of it
_MIN_TIME_SHARE = 0.1
_SUPERVISED_RATE = 0.005

Features = Callable[[Iterable[CNF]], NDArray[Any]]


class Task(NamedTuple):
    family: str = "sr"
    variables: int | None = None
    labels: int = LABELS


def split(task: Task, tests: int, seed: int) -> tuple[Labelled, Labelled]:
    """Formulas to learn from and to test on. The latter do not change with the number of labels."""
    first = tests + tests % 2
    formulas, satisfiable = generate(task.family, first + task.labels, task.variables, seed)
    return Labelled(formulas[first:], satisfiable[first:]), Labelled(formulas[:tests], satisfiable[:tests])


def score(features: Features, known: Labelled, unknown: Labelled) -> float:
    """The share of `unknown` whose satisfiability a probe fitted to `known` predicts."""
    weight, bias = fit_probe(features(known.formulas), Targets(known.satisfiable, _STATUSES))
    return float(
        ((features(unknown.formulas) @ weight.T + bias).argmax(axis=1) == unknown.satisfiable).mean()
    )


def probe_accuracy(
    model: Model = None,
    family: str = "sr",
    variables: int | None = None,
    labels: int = LABELS,
    tests: int = 2000,
    seed: int = 0,
) -> float:
    """The share of `tests` fresh formulas whose satisfiability a probe on `labels` others predicts."""
    task = Task(family, variables, as_count(labels, "labels", 2, MAX_FORMULAS // 2))
    sets = split(task, as_count(tests, "tests", 1, MAX_FORMULAS // 2), seed)
    return score(partial(embed, model=as_encoder(model)), *sets)


def baseline_features(name: str, seed: int) -> Features:
    untrained = partial(embed, model=untrained_encoder(LightSettings(), seed))
    features: list[Features] = [untrained, static_features, belief_features]
    return features[BASELINES.index(name)]


class Lab:
    """Accuracies as means over seeds. Each seed has its own weights, labels and test formulas."""

    def __init__(self, protocol: Protocol, on_run: Callable[[], None] | None = None) -> None:
        check_count(protocol.seeds, "seeds", 1, _MAX_SEEDS)
        check_count(protocol.tests, "tests", 2, MAX_FORMULAS // 2)
        check_count(protocol.max_labels, "max_labels", LABELS, MAX_FORMULAS // 2)
        self.protocol, self.on_run = protocol, on_run
        self.training = Training(seconds=protocol.seconds, steps=protocol.steps, seed=protocol.first_seed)
        check_schedule(self.training)
        self._results: dict[str, float] = {}
        self._encoders: dict[Training, Encoder] = {}
        self._folder = (
            None if protocol.cache is None else make_folder(Path(protocol.cache) / _source_digest())
        )

    def pretrained(self, task: Task, **changes: Any) -> float:
        """A probe on an encoder pre-trained with these `changes` to the default recipe, which is on sr."""
        recipe = replace(self.training, **changes)

        def features(seed: int) -> Features:
            return partial(embed, model=self.encoder(replace(recipe, seed=seed)))

        return self._probed(repr(recipe), task, features)

    def contrasted(self, task: Task, **changes: Any) -> float:
        """As `pretrained`, with the paper's loss alone."""
        return self.pretrained(task, assignment_share=0, **changes)

    def fixed(self, task: Task, encoder: Encoder) -> float:
        weights = hashlib.sha256(
            b"".join(weight.cpu().numpy().tobytes() for weight in encoder.state_dict().values())
        )
        return self._probed(
            f"{encoder.settings} {weights.hexdigest()}", task, lambda seed: partial(embed, model=encoder)
        )

    def baselines(self, task: Task) -> list[float]:
        return [self._probed(name, task, partial(baseline_features, name)) for name in BASELINES]

    def supervised(self, task: Task) -> float:
        """The same encoder trained on the labels alone, with the optimiser and the time of pre-training."""
        training, share = self.training, min(max(task.labels / _LABELS_FOR_FULL_TIME, _MIN_TIME_SHARE), 1)
        steps = training.steps and max(round(share * training.steps), 1)
        tuning = FineTuning(seconds=share * training.seconds, steps=steps, learning_rate=_SUPERVISED_RATE)

        def measure(seed: int, known: Labelled, unknown: Labelled) -> float:
            encoder = untrained_encoder(training.encoder, seed)
            targets = Targets(known.satisfiable.astype(np.int64), _STATUSES)
            fine_tune(encoder, known.formulas, targets, replace(tuning, seed=seed))
            return score(partial(embed, model=encoder), known, unknown)

        return self._mean(repr(tuning), task, measure)

    def encoder(self, training: Training) -> Encoder:
        path = self._path(repr(training), ".safetensors")
        if path and path.exists():
            return load_model(path)
        if training not in self._encoders:
            result = pretrain(training)
            if result.interrupted:
                raise KeyboardInterrupt
            self._encoders[training] = result.encoder
            if path:
                save_model(result.encoder, path)
        return self._encoders[training]

    def _probed(self, method: str, task: Task, features: Callable[[int], Features]) -> float:
        return self._mean(method, task, lambda seed, *sets: score(features(seed), *sets))

    def _mean(self, method: str, task: Task, measure: Callable[[int, Labelled, Labelled], float]) -> float:
        protocol, results = self.protocol, []
        for seed in range(protocol.first_seed, protocol.first_seed + protocol.seeds):
            key = f"{method} {task} {protocol.tests} {seed}"
            path = self._path(key, ".json")
            if path and path.exists():
                self._results[key] = json.loads(read_text(path))["accuracy"]
            if key not in self._results:
                self._results[key] = measure(seed, *split(task, protocol.tests, seed))
                if path:
                    write_bytes(path, json.dumps({"run": key, "accuracy": self._results[key]}).encode())
            results.append(self._results[key])
            if self.on_run:
                self.on_run()
        return fmean(results)

    def _path(self, key: str, suffix: str) -> Path | None:
        return self._folder and self._folder / (hashlib.sha256(key.encode()).hexdigest()[:24] + suffix)


@cache
def _source_digest() -> str:
    """Results are kept under it, so that other code never takes them for its own."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:12]
