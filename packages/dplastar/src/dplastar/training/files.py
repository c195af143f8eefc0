"""Weights and checkpoints: safetensors, with a versioned JSON description. See docs/training.md."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from combicore.errors import FileError, InputError, UnsupportedError
from combicore.files import StrPath, atomic_path
from dplastar.neural.model import Model

FORMAT_VERSION = 1
_METADATA_KEY = "dplastar"
_MODEL = "model."


def save(model: Model, path: StrPath) -> None:
    """Write the networks, learned probabilities, embeddings and heuristics. The program is not included."""
    write(model, path, {}, {})


def load(model: Model, path: StrPath) -> None:
    """Give a model the weights in a file from `save`, or in a checkpoint."""
    set_weights(model, path, *read(path))


def write(model: Model, path: StrPath, tensors: Mapping[str, Tensor], notes: Mapping[str, Any]) -> None:
    description = {"format_version": FORMAT_VERSION, "names": model.unnamed_weights(), **notes}
    # Copies, because safetensors refuses tensors that share memory, as tied weights do.
    named = {**model.state_dict(prefix=_MODEL), **tensors}
    copies = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in named.items()}
    with atomic_path(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(copies, {_METADATA_KEY: json.dumps(description)}))


def read(path: StrPath) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        Path(path).open("rb").close()  # its error names the cause
        with safe_open(path, "pt") as file:
            description = json.loads(file.metadata()[_METADATA_KEY])
            version, keys = description["format_version"], file.keys()
            tensors = {key: file.get_tensor(key) for key in keys}
    except OSError as error:
        raise FileError(f"cannot read it: {error.strerror or error}", path) from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError("this is not a whole file of dplastar weights", path) from error
    if version != FORMAT_VERSION:
        raise UnsupportedError(
            f"its format version is {version!r}, not {FORMAT_VERSION}; upgrade dplastar", path
        )
    return tensors, description


def set_weights(model: Model, path: StrPath, tensors: dict[str, Tensor], description: dict[str, Any]) -> None:
    """Changes nothing unless everything fits."""
    weights = {key.removeprefix(_MODEL): value for key, value in tensors.items() if key.startswith(_MODEL)}
    ours, theirs = (
        {(key, value.shape) for key, value in own.items()} for own in (model.state_dict(), weights)
    )
    if ours != theirs:
        raise InputError(f"these weights are another model's: they differ in {min(ours ^ theirs)[0]}", path)
    if description.get("names") != model.unnamed_weights():
        raise InputError("these weights are for other learned clauses or embeddings", path)
    model.load_state_dict(weights)
