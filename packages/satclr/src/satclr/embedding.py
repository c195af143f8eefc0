"""Embedding any number of formulas, a few at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch

from combicore.arrays import Float32s
from combicore.cnf import CNF
from combicore.files import StrPath
from satclr.clause_set import each_cnf
from satclr.encoders.graph import FormulaGraph
from satclr.encoders.light import LightEncoder
from satclr.model_file import load_model

_LITERALS_PER_GROUP = 2**14  # a group's states then stay in the processor's cache


def embed(cnfs: CNF | Iterable[CNF], model: StrPath | LightEncoder | None = None) -> Float32s:
    """A row for each formula. `model` is a model file, an encoder, or None for the shipped weights.

    `cnfs` is read as it is needed, so a generator of formulas never has them all in memory.
    """
    encoder = model if isinstance(model, LightEncoder) else load_model(model)
    rows = [np.empty((0, encoder.settings.width), np.float32)]
    for group in _groups(cnfs):
        with torch.inference_mode():
            graph = FormulaGraph.from_cnfs(group).to(encoder.initial_state.device)
            rows.append(encoder(graph).formulas.float().cpu().numpy())
    return np.concatenate(rows)


def _groups(cnfs: CNF | Iterable[CNF]) -> Iterator[list[CNF]]:
    group, size = [], 0
    for cnf in each_cnf(cnfs):
        group.append(cnf)
        size += len(cnf.literals)
        if size >= _LITERALS_PER_GROUP:
            yield group
            group, size = [], 0
    if group:
        yield group
