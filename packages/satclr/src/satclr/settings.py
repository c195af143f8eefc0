"""The settings of encoders, training and evaluation. The command line reads its defaults here."""

import os
from dataclasses import dataclass

DECODING_ROUNDS = 256
STUDIES = ("labels", "augmentations", "pairs", "families", "transfer")


@dataclass(frozen=True)
class LightSettings:
    """The shape of the light encoder, which a model file stores beside its weights."""

    width: int = 32
    """The length of a literal's state. Widths that are multiples of 32 run compiled."""
    hidden_width: int = 64
    rounds: int = 64
    """Rounds of messages when embedding. Training takes fewer, since all rounds share their weights."""


@dataclass(frozen=True)
class NeuroSATSettings:
    """The shape of the paper's encoder."""

    width: int = 128
    rounds: int = 26


EncoderSettings = LightSettings | NeuroSATSettings
ENCODERS: dict[str, type[EncoderSettings]] = {"light": LightSettings, "neurosat": NeuroSATSettings}


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How long and how fast to train."""

    seconds: float = 60
    steps: int | None = None
    """Train for this many steps in place of `seconds`, so that a seed gives the same weights again."""
    batch_size: int = 32
    learning_rate: float = 0.015
    threads: int = 1
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class FineTuning(Schedule):
    seconds: float = 10
    learning_rate: float = 0.002


@dataclass(frozen=True, kw_only=True)
class Training(Schedule):
    """What to pre-train on, and how."""

    family: str = "sr"
    """One generator, or several with commas between."""
    variables: int | None = None
    max_variables: int | None = None
    """Draw sizes from `variables` up to a bound that reaches this half way through the run."""
    folder: str | os.PathLike[str] | None = None
    """Train on the DIMACS files below it in place of a generator."""
    piece_literals: int = 1024
    """A file's formula with more literals is seen a connected piece at a time."""
    views: str = "sc,ve:0.3,sc"
    """The augmentation that makes each of a formula's two views."""
    rounds: int = 8
    """The rounds of messages that gradients pass through."""
    free_rounds: int | None = None
    """Half the steps first run up to so many rounds without gradients; by default, the encoder's others."""
    temperature: float = 0.5
    assignment_share: float = 0.85
    """The share of the loss that rewards guessing a solution, in place of contrast. The paper has 0."""
    encoder: EncoderSettings = LightSettings()
    start_from: str | os.PathLike[str] | None = None
    """A model file, or "shipped", to train further in place of a new `encoder`."""
    device: str = "cpu"


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The size of an evaluation."""

    seconds: float = 60
    """For each training run, with labels or without."""
    steps: int | None = None
    seeds: int = 3
    first_seed: int = 0
    tests: int = 2000
    max_labels: int = 10_000
    cache: str | os.PathLike[str] | None = None
    """A folder that keeps finished runs, so that a stopped evaluation goes on from there."""
