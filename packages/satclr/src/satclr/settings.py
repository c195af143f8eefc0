"""The settings of an encoder and of pre-training. The command line reads its defaults here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LightSettings:
    """The shape of the light encoder, which a model file stores beside its weights."""

    width: int = 32
    """The length of a literal's state, and so of an embedding."""
    hidden_width: int = 64
    rounds: int = 32
    """Rounds of messages when embedding. Training takes fewer, since all rounds share their weights."""


@dataclass(frozen=True)
class Training:
    """What to pre-train on, for how long, and how."""

    family: str = "sr"
    variables: int = 10
    seconds: float = 60
    steps: int | None = None
    """Train for this many steps in place of `seconds`, so that a seed gives the same weights again."""
    views: str = "sc,ve:0.3,sc"
    """The augmentation that makes each of a formula's two views."""
    batch_size: int = 32
    min_rounds: int = 8
    max_rounds: int = 16
    learning_rate: float = 2e-3
    temperature: float = 0.5
    threads: int = 1
    seed: int = 0
    encoder: LightSettings = LightSettings()
