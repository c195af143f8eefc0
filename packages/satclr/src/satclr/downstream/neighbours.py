"""The formulas of a library whose embeddings lie nearest to a query's."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from combicore.arrays import Floats, Int64s, as_count
from combicore.errors import InputError

_MAX_COUNT = 10**9
_DISTANCES_AT_ONCE = 2**22


class Neighbours(NamedTuple):
    """A row for each query, nearest first."""

    indices: Int64s
    distances: Floats


def nearest(queries: ArrayLike, library: ArrayLike, count: int = 5) -> Neighbours:
    """Up to `count` rows of `library` for each row of `queries`, by Euclidean distance."""
    queries, library = as_embeddings(queries, "queries"), as_embeddings(library, "library")
    if queries.shape[1] != library.shape[1]:
        raise InputError("queries and library differ in width; embed both with one model")
    count, searched = min(as_count(count, "count", 1, _MAX_COUNT), len(library)), torch.from_numpy(library)
    blocks = torch.from_numpy(queries).split(max(_DISTANCES_AT_ONCE // len(library), 1))
    found = [torch.cdist(block, searched).topk(count, largest=False) for block in blocks]
    distances, indices = (torch.cat(parts).numpy() for parts in zip(*found, strict=True))
    return Neighbours(indices, distances)


def as_embeddings(values: ArrayLike, name: str) -> Floats:
    rows = np.atleast_2d(np.asarray(values))
    if rows.ndim != 2 or not rows.size or rows.dtype.kind not in "iuf" or not np.isfinite(rows).all():
        raise InputError(f"{name} must be embeddings: one or more rows of finite numbers, as embed returns")
    return rows.astype(float)
