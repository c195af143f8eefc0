"""Formulas as DGL graphs, and NeuroSAT with its messages passed by DGL. Needs the `dgl` extra."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from combicore.arrays import offsets_of
from combicore.cnf import CNF
from combicore.errors import InputError, LimitError, UnsupportedError
from satclr.batches import each_cnf
from satclr.encoders.base import Embeddings
from satclr.encoders.graph import FormulaGraph
from satclr.encoders.neurosat import NeuroSAT

MAX_DECLARED_VARIABLES = 10**8
"""A graph has nodes for unused variables too."""
_IN, _HAS = ("literal", "in", "clause"), ("clause", "has", "literal")


def _dgl() -> Any:
    os.environ.setdefault("DGLBACKEND", "pytorch")  # or DGL prints a notice and writes to the home folder
    try:
        import dgl
    except ImportError as error:
        raise UnsupportedError("DGL graphs need DGL: install satclr[dgl], on Python 3.11") from error
    return dgl


def to_dgl(cnfs: CNF | Iterable[CNF]) -> Any:
    """A batched graph of `literal` and `clause` nodes. Variable `v` has the nodes `2v − 2` and `2v − 1`."""
    graphs = []
    for cnf in each_cnf(cnfs):
        if cnf.num_vars > MAX_DECLARED_VARIABLES:
            raise LimitError(f"a DGL graph may have up to {MAX_DECLARED_VARIABLES:,} variables")
        codes = 2 * (abs(cnf.literals.astype(np.int64)) - 1) + (cnf.literals < 0)
        graphs.append(_graph(torch.from_numpy(codes), torch.from_numpy(cnf.offsets), cnf.num_vars))
    if not graphs:
        raise InputError("a DGL graph needs at least one formula")
    return _dgl().batch(graphs)


def from_dgl(graph: Any) -> list[CNF]:
    """The formulas of a batched graph, read from its `in` edges."""
    if _IN not in getattr(graph, "canonical_etypes", ()):
        raise InputError(f"expected a DGL graph with edges of the type {_IN}, as to_dgl makes")
    formulas = []
    for part in _dgl().unbatch(graph):
        codes, clauses = (ends.cpu().numpy() for ends in part.edges(etype=_IN))
        literals = ((codes // 2 + 1) * (1 - 2 * (codes % 2)))[np.argsort(clauses, kind="stable")]
        offsets = offsets_of(np.bincount(clauses, minlength=part.num_nodes("clause")))
        formulas.append(CNF(literals, offsets, (part.num_nodes("literal") + 1) // 2))
    return formulas


def neurosat_on_dgl(encoder: NeuroSAT, graph: Any, rounds: int | None = None) -> Embeddings:
    """What `encoder` gives for the formulas of a DGL graph, with gradients."""
    if not isinstance(encoder, NeuroSAT):
        raise InputError(f"expected a NeuroSAT encoder, not {type(encoder).__name__}")
    # As for any encoder, tautologies, repeated literals and unused variables go first.
    formulas = FormulaGraph.from_cnfs(from_dgl(graph)).to(encoder.device)
    tidy, send = (
        _graph(formulas.literals.long(), formulas.offsets, len(formulas.owners)),
        _dgl().ops.copy_u_sum,
    )
    state = encoder.start(formulas)
    for _ in range(encoder.settings.rounds if rounds is None else rounds):
        state = encoder.plain_round(state, partial(send, tidy[_IN]), partial(send, tidy[_HAS]))
    return encoder.read(formulas, state)


def _graph(codes: Tensor, offsets: Tensor, variables: int) -> Any:
    clauses = torch.repeat_interleave(offsets.diff())
    nodes = {"literal": 2 * variables, "clause": len(offsets) - 1}
    return _dgl().heterograph({_IN: (codes, clauses), _HAS: (clauses, codes)}, nodes)
