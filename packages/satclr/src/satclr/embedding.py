"""Embedding any number of formulas, a few at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from combicore.arrays import Float32s, as_count
from combicore.cnf import CNF
from satclr.batches import in_groups
from satclr.encoders.base import MAX_ROUNDS
from satclr.encoders.graph import FormulaGraph
from satclr.model_file import Model, as_encoder

# On the CPU a group's states then stay in the cache. Other devices need large groups to be busy.
_CPU_GROUP_LITERALS, _DEVICE_GROUP_LITERALS = 2**13, 2**18


def embed(cnfs: CNF | Iterable[CNF], model: Model = None, rounds: int | None = None) -> Float32s:
    """A row for each formula. `model` is a model file, an encoder, or None for the shipped weights.

    `cnfs` is read as it is needed, so a generator of formulas never has them all in memory.
    """
    encoder = as_encoder(model)
    rounds = None if rounds is None else as_count(rounds, "rounds", 1, MAX_ROUNDS)
    rows = [np.empty((0, encoder.dimensions), np.float32)]
    for graph in graphs_of(cnfs, encoder.device):
        with torch.inference_mode():
            rows.append(encoder(graph, rounds).formulas.float().cpu().numpy())
    return np.concatenate(rows)


def graphs_of(cnfs: CNF | Iterable[CNF], device: torch.device) -> Iterator[FormulaGraph]:
    for group in in_groups(cnfs, group_literals(device)):
        yield FormulaGraph.from_cnfs(group).to(device)


def group_literals(device: torch.device) -> int:
    return _CPU_GROUP_LITERALS if device.type == "cpu" else _DEVICE_GROUP_LITERALS
