"""Weights and checkpoints: safetensors, with a versioned JSON description. See docs/training.md."""

import json
from collections.abc import Mapping
from typing import Any

import safetensors.torch
from torch import Tensor

from combicore.errors import InputError
from combicore.files import StrPath, atomic_path
from combicore.stored import read_safetensors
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
    return read_safetensors(path, "pt", _METADATA_KEY, FORMAT_VERSION)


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
    # Torch would search all the learned clauses' weights once for each clause.
    for key, tensor in model.learned.state_dict(prefix="learned.").items():
        tensor.copy_(weights.pop(key))
    model.load_state_dict(weights, strict=False)
