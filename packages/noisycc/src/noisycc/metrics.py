"""How good a clustering is, against known similarities or true entities."""

from math import isqrt

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Floats, Int64s
from combicore.errors import InputError


def as_condensed(similarities: ArrayLike) -> tuple[int, Floats]:
    """The number of items and the upper triangle, from either a square matrix or that triangle."""
    values = np.array(similarities, float)
    if values.ndim == 2 and values.shape[0] == values.shape[1]:
        values = values[np.triu_indices(len(values), 1)]
    n = (1 + isqrt(1 + 8 * values.size)) // 2
    if values.shape != (n * (n - 1) // 2,) or not ((values >= 0) & (values <= 1)).all():
        raise InputError("similarities must be a square matrix, or its upper triangle, of values from 0 to 1")
    return n, values


def clustering_cost(labels: ArrayLike, similarities: ArrayLike) -> float:
    """Σ (1 − s) over the pairs inside clusters plus Σ s over the others."""
    n, values = as_condensed(similarities)
    labels = np.asarray(labels)
    if labels.shape != (n,):
        raise InputError(f"the similarities are for {n} items, but labels has the shape {labels.shape}")
    first, second = np.triu_indices(n, 1)
    return float(np.where(labels[first] == labels[second], 1 - values, values).sum())


def pairwise_f1(labels: ArrayLike, truth: ArrayLike) -> float:
    """The F1 score of the pairs that `labels` joins, against those of `truth`. 1 if neither has any."""
    found, true = (np.unique(np.asarray(each), return_inverse=True)[1] for each in (labels, truth))
    if found.shape != true.shape:
        raise InputError(f"there are {found.size} labels, but {true.size} true ones")
    pairs = _pairs_together(found) + _pairs_together(true)
    return 2 * _pairs_together(found * found.size + true) / pairs if pairs else 1.0


def _pairs_together(labels: Int64s) -> int:
    sizes = np.unique(labels, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
