"""A cost-sensitive forest: choose what was cheapest on the training instances that share a leaf.

One forest of extra trees learns which instances rank the configurations alike. Averaging the square root of
PAR10 over those neighbours heeds time-outs without letting a single one decide.
"""

from typing import Any

import numpy as np

from combicore.arrays import Floats
from combicore.errors import InputError
from encsel.learners.base import Learner, log_ratios
from encsel.selection.forest import Binned, Forest, Shape, grow
from encsel.selection.rule import Judge, Neighbours

_SHAPE = Shape(0.3, min_leaf=2, has_random_cuts=True)
_COMPONENTS = 7  # the rest is mostly the solver's luck, and each costs time at every node


def profile_forest(table: Binned, times: Floats, trees: int, rng: np.random.Generator) -> Forest:
    """Trees that predict the principal components of each instance's centred log-times."""
    profiles = log_ratios(times)
    profiles -= profiles.mean(axis=1, keepdims=True)
    directions, lengths, _ = np.linalg.svd(profiles - profiles.mean(axis=0), full_matrices=False)
    return grow(table, (directions * lengths)[:, :_COMPONENTS], np.ones((trees, len(times))), _SHAPE, rng)


class NeighbourSelector(Learner):
    """`shrinkage` is the share of an estimate that comes from all training instances alike."""

    def __init__(
        self,
        trees: int = 200,
        portfolio_size: int | None = None,
        shrinkage: float = 0.1,
        random_state: Any = 0,
    ) -> None:
        super().__init__(trees, portfolio_size, random_state)
        self.shrinkage = shrinkage

    def _judges(
        self, table: Floats, times: Floats, portfolio: list[int], rng: np.random.Generator
    ) -> tuple[Judge, ...]:
        if not 0 <= self.shrinkage <= 1:
            raise InputError(f"shrinkage must be from 0 to 1, not {self.shrinkage}")
        forest = profile_forest(Binned.of(table), times, self.trees, rng)
        return (Neighbours.of(forest, table, np.sqrt(times[:, portfolio]), self.shrinkage),)
