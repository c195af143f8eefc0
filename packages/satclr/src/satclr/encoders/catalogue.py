"""The encoders by their settings."""

import torch

from combicore.errors import InputError
from satclr.encoders.base import Encoder
from satclr.encoders.light import LightEncoder
from satclr.encoders.neurosat import NeuroSAT
from satclr.settings import EncoderSettings, LightSettings, NeuroSATSettings


def untrained_encoder(settings: EncoderSettings, seed: int = 0) -> Encoder:
    with torch.random.fork_rng(devices=[]):  # the caller's random state stays as it is
        torch.default_generator.manual_seed(seed)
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
