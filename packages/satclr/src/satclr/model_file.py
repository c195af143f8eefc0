"""Model files: safetensors, with a versioned JSON description in the metadata. See docs/model-format.md."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open

from combicore.errors import FileError, InputError, UnsupportedError
from combicore.files import StrPath, atomic_path
from satclr.encoders.light import LightEncoder
from satclr.settings import LightSettings

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).parent / "weights" / "light.safetensors"
_METADATA_KEY = "satclr"
_ENCODER_KIND = "light"
_ENCODER_PREFIX = "encoder."


def save_model(encoder: LightEncoder, path: StrPath, notes: Mapping[str, Any] | None = None) -> None:
    """Write an encoder. `notes` is any JSON that says how it was made."""
    description = {
        "format_version": FORMAT_VERSION,
        "encoder": _ENCODER_KIND,
        "settings": asdict(encoder.settings),
        "notes": dict(notes or {}),
    }
    weights = encoder.state_dict(prefix=_ENCODER_PREFIX)
    tensors = {name: weight.float().contiguous() for name, weight in weights.items()}
    with atomic_path(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(tensors, {_METADATA_KEY: json.dumps(description)}))


def load_model(path: StrPath | None = None) -> LightEncoder:
    """The encoder in a model file, or the shipped one."""
    path = SHIPPED_MODEL if path is None else path
    metadata, weights = _read(path)
    if _METADATA_KEY not in metadata:
        raise InputError("this safetensors file is not a satclr model", path)
    try:
        encoder = _blank_encoder(json.loads(metadata[_METADATA_KEY]), path)
        encoder.load_state_dict(weights)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"the model is damaged: {' '.join(str(error).split())}", path) from error
    if not all(weight.isfinite().all() for weight in encoder.parameters()):
        raise InputError("the model is damaged: some weights are not finite", path)
    return encoder


def _read(path: StrPath) -> tuple[dict[str, str], dict[str, torch.Tensor]]:
    try:
        with Path(path).open("rb"), safe_open(path, "pt") as file:  # `open` names the cause of a failure
            names = filter(lambda name: name.startswith(_ENCODER_PREFIX), file.keys())
            weights = {name.removeprefix(_ENCODER_PREFIX): file.get_tensor(name) for name in names}
            return file.metadata() or {}, weights
    except OSError as error:
        raise FileError(f"cannot read it: {error.strerror or error}", path) from error
    except SafetensorError as error:
        raise InputError(f"this is not a whole safetensors file ({error})", path) from error


def _blank_encoder(description: dict[str, Any], path: StrPath) -> LightEncoder:
    version = description["format_version"]
    if version != FORMAT_VERSION:
        cause = f"the model has format version {version!r}, not {FORMAT_VERSION}; upgrade satclr"
        raise UnsupportedError(cause, path)
    if description["encoder"] != _ENCODER_KIND:
        raise UnsupportedError(f"the encoder {description['encoder']!r} is not supported", path)
    with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random state
        return LightEncoder(LightSettings(**description["settings"]))
