"""The encoders by their settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import torch

from combicore.errors import InputError
from satclr.encoders.base import Encoder
from satclr.encoders.light import LightEncoder
from satclr.encoders.neurosat import NeuroSAT
from satclr.settings import EncoderSettings, LightSettings, NeuroSATSettings

_GLOBAL_GENERATOR = Lock()


@contextmanager
def seeded_initialisation(seed: int) -> Iterator[None]:
    """Layers draw their weights from torch's one generator. Threads take turns, and its state comes back."""
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def untrained_encoder(settings: EncoderSettings, seed: int = 0) -> Encoder:
    with seeded_initialisation(seed):
        if isinstance(settings, LightSettings):
            return LightEncoder(settings)
        if isinstance(settings, NeuroSATSettings):
            return NeuroSAT(settings)
    raise InputError(f"encoder must be a LightSettings or a NeuroSATSettings, not {settings!r}")


def device_named(name: str | torch.device) -> torch.device:
    try:
        return torch.zeros(1, dtype=torch.float64, device=name).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error
