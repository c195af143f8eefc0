"""Quality against queries. Plotting needs the `plot` extra."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np

from combicore.arrays import Floats, Int32s
from combicore.files import StrPath, atomic_path
from noisycc.session import Oracle, cluster
from noisycc.task import Options

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Curve(NamedTuple):
    """A row for each budget and a column for each seed."""

    queries: Floats
    quality: Floats


def quality_curve(
    n: int,
    make_oracle: Callable[[int], Oracle],
    score: Callable[[Int32s], float],
    budgets: Iterable[int],
    seeds: int = 5,
    **options: Unpack[Options],
) -> Curve:
    """Run `cluster` at each budget with `make_oracle(seed)`, and score its labels."""

    def measure(budget: int, seed: int) -> tuple[int, float]:
        settings: Options = {**options, "budget": budget, "seed": seed}
        result = cluster(n, make_oracle(seed), **settings)
        return result.queries, score(result.labels)

    points = np.array([[measure(budget, seed) for seed in range(seeds)] for budget in budgets], float)
    return Curve(points[..., 0], points[..., 1])


def plot_quality(
    curves: Mapping[str, Curve], quality: str = "quality", path: StrPath | None = None
) -> "Figure":
    """Draw each curve's mean, with a band from its worst seed to its best, and save it if given a `path`."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        queries = curve.queries.mean(axis=1)
        axes.plot(queries, curve.quality.mean(axis=1), marker="o", label=name)
        axes.fill_between(queries, curve.quality.min(axis=1), curve.quality.max(axis=1), alpha=0.2)
    axes.set(xscale="log", xlabel="queries", ylabel=quality)
    axes.legend()
    if path is not None:
        with atomic_path(path) as temporary:
            figure.savefig(temporary, dpi=110)
    return figure
