"""Model files: safetensors, with a versioned JSON description in the metadata. See docs/model-format.md."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from torch import Tensor

from combicore.errors import UnsupportedError
from combicore.files import StrPath, atomic_path
from combicore.stored import read_safetensors, reporting_damage
from satclr.encoders.base import Encoder
from satclr.encoders.catalogue import device_named, untrained_encoder
from satclr.settings import ENCODERS

FORMAT_VERSION = 1
MODEL_KIND = "a satclr model"
SHIPPED_MODEL = Path(__file__).parent / "weights" / "light.safetensors"
_METADATA_KEY = "satclr"
_ENCODER_PREFIX = "encoder."

Model = StrPath | Encoder | None
"""A model file, an encoder, or None for the shipped weights."""


class Stored(NamedTuple):
    """An encoder, and what a predictor or a checkpoint keeps beside it."""

    encoder: Encoder
    description: dict[str, Any]
    tensors: dict[str, Tensor]


def save_model(encoder: Encoder, path: StrPath, notes: Mapping[str, Any] | None = None) -> None:
    """Write an encoder. `notes` is any JSON that says how it was made."""
    write_stored(Stored(encoder, {"notes": dict(notes or {})}, {}), path)


def load_model(path: StrPath | None = None, device: str = "cpu") -> Encoder:
    """The encoder in a model file, or the shipped one."""
    return read_stored(SHIPPED_MODEL if path is None else path).encoder.to(device_named(device))


def as_encoder(model: Model) -> Encoder:
    return model if isinstance(model, Encoder) else load_model(model)


def write_stored(stored: Stored, path: StrPath) -> None:
    settings = stored.encoder.settings
    kind = next(name for name, shape in ENCODERS.items() if isinstance(settings, shape))
    description = {"format_version": FORMAT_VERSION, "encoder": kind, "settings": asdict(settings)}
    metadata = {_METADATA_KEY: json.dumps(description | stored.description, default=_as_json)}
    tensors = stored.encoder.state_dict(prefix=_ENCODER_PREFIX) | stored.tensors
    tensors = {name: tensor.detach().cpu().float().contiguous() for name, tensor in tensors.items()}
    with atomic_path(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(tensors, metadata))


def read_stored(path: StrPath) -> Stored:
    tensors, description = read_safetensors(path, "pt", _METADATA_KEY, FORMAT_VERSION)
    with reporting_damage(path, MODEL_KIND):
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some weights are not finite")
        if (kind := description["encoder"]) not in ENCODERS:
            raise UnsupportedError(f"the encoder {kind!r} is not supported", path)
        encoder = untrained_encoder(ENCODERS[kind](**description["settings"]))
        encoder.load_state_dict(with_prefix(tensors, _ENCODER_PREFIX))
    return Stored(encoder, description, tensors)


def with_prefix(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, under the rest of their names."""
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _as_json(value: Any) -> Any:
    """NumPy values and paths, which settings and notes may hold."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
