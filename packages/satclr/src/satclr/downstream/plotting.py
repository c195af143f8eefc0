"""A picture of embeddings in two dimensions. Needs the `plot` extra."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from combicore.arrays import Floats
from combicore.errors import InputError, UnsupportedError
from combicore.files import StrPath, atomic_path
from satclr.downstream.neighbours import as_embeddings

_FORMATS = (".png", ".svg", ".pdf")
_PERPLEXITY = 30
_MAX_NUMBERS_AS_CLASSES = 10
_MARKERS, _COLOURS = "o^sDvP", 10


def plot(
    embeddings: ArrayLike, path: StrPath, labels: ArrayLike | None = None, method: str = "pca", seed: int = 0
) -> Floats:
    """Draw a point for each row, coloured by its label, and return the points. `method` is pca or tsne."""
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise UnsupportedError("plots need Matplotlib: install satclr[plot]") from error
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"a plot's name must end in {', '.join(_FORMATS)}", path)
    points = _project(as_embeddings(embeddings, "embeddings"), method, seed)
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=f"{method} 1", ylabel=f"{method} 2")
    if labels is None:
        axes.scatter(points[:, 0], points[:, 1], s=12)
    else:
        _scatter_by_label(axes, points, np.asarray(labels))
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=150)
    return points


def _project(rows: Floats, method: str, seed: int) -> Floats:
    if method not in ("pca", "tsne"):
        raise InputError(f"method must be pca or tsne, not {method!r}")
    if min(rows.shape) < 2 or not np.ptp(rows, axis=0).any():
        raise InputError("a plot needs at least two different embeddings")
    seed %= 2**32
    if method == "pca":
        return PCA(2, random_state=seed).fit_transform(rows)
    return TSNE(perplexity=min(_PERPLEXITY, len(rows) / 3), random_state=seed).fit_transform(rows)


def _scatter_by_label(axes: Any, points: Floats, labels: NDArray[Any]) -> None:
    if labels.shape != (len(points),):
        raise InputError(f"expected a label for each of {len(points):,} embeddings, not shape {labels.shape}")
    classes = np.unique(labels)
    if labels.dtype.kind in "iuf" and len(classes) > _MAX_NUMBERS_AS_CLASSES:
        axes.figure.colorbar(axes.scatter(*points.T, c=labels, s=12))
        return
    groups = [
        axes.scatter(
            *points[labels == name].T, s=12, alpha=0.7, marker=_MARKERS[index // _COLOURS % len(_MARKERS)]
        )
        for index, name in enumerate(classes)
    ]
    legend = axes.figure.legend(groups, [""] * len(groups), loc="outside right upper")
    for text, name in zip(legend.get_texts(), classes, strict=True):
        text.set(text=str(name), parse_math=False)  # a `$` or a leading `_` in a label stays text
