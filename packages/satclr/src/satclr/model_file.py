"""Model files: safetensors, with a versioned JSON description in the metadata. See docs/model-format.md."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from combicore.errors import FileError, InputError, UnsupportedError
from combicore.files import StrPath, atomic_path
from satclr.encoders.base import Encoder
from satclr.encoders.catalogue import device_named, untrained_encoder
from satclr.settings import ENCODERS

FORMAT_VERSION = 1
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
    metadata, tensors = _read(path)
    if _METADATA_KEY not in metadata:
        raise InputError("this safetensors file is not a satclr model", path)
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError("the model is damaged: some weights are not finite", path)
    with reporting_damage(path):
        description = json.loads(metadata[_METADATA_KEY])
        encoder = _blank_encoder(description, path)
        encoder.load_state_dict(with_prefix(tensors, _ENCODER_PREFIX))
    return Stored(encoder, description, tensors)


def with_prefix(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, under the rest of their names."""
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


@contextmanager
def reporting_damage(path: StrPath) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"the model is damaged: {' '.join(str(error).split())}", path) from error


def _as_json(value: Any) -> Any:
    """NumPy values and paths, which settings and notes may hold."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _read(path: StrPath) -> tuple[dict[str, str], dict[str, Tensor]]:
    try:
        with Path(path).open("rb"), safe_open(path, "pt") as file:  # `open` names the cause of a failure
            names = file.keys()
            return file.metadata() or {}, {name: file.get_tensor(name) for name in names}
    except OSError as error:
        raise FileError(f"cannot read it: {error.strerror or error}", path) from error
    except SafetensorError as error:
        raise InputError(f"this is not a whole safetensors file ({error})", path) from error


def _blank_encoder(description: dict[str, Any], path: StrPath) -> Encoder:
    version, kind = description["format_version"], description["encoder"]
    if version != FORMAT_VERSION:
        cause = f"the model has format version {version!r}, not {FORMAT_VERSION}; upgrade satclr"
        raise UnsupportedError(cause, path)
    if kind not in ENCODERS:
        raise UnsupportedError(f"the encoder {kind!r} is not supported", path)
    return untrained_encoder(ENCODERS[kind](**description["settings"]))
