"""What training leaves behind: judges that score a portfolio from features. They are arrays alone.

Every method is one or more of three kinds of judge, so one file format holds them all, and choosing needs
neither scikit-learn nor LightGBM. A lower score is better.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Floats, Int32s, Int64s, offsets_of
from encsel.selection.forest import Forest

_UNKNOWN = -1e35  # below any feature, so that a tree can split the unknown from the rest
_LARGEST = 1e34
_ROWS_AT_ONCE = 64


def without_gaps(features: ArrayLike) -> Floats:
    table = np.clip(np.asarray(features, np.float64), -_LARGEST, _LARGEST)
    return np.where(np.isnan(table), _UNKNOWN, table)


class Neighbours(NamedTuple):
    """The mean cost on the training instances that share a leaf, shrunk towards the mean of all."""

    forest: Forest
    members: Int32s
    """Training rows. Those at a node are `members[starts[node]:starts[node + 1]]`."""
    starts: Int64s
    costs: Floats
    shrinkage: float

    @classmethod
    def of(cls, forest: Forest, table: Floats, costs: Floats, shrinkage: float) -> "Neighbours":
        leaves = forest.leaves(table).ravel()
        members = (leaves.argsort(kind="stable") // len(forest.roots)).astype(np.int32)
        starts = offsets_of(np.bincount(leaves, minlength=len(forest.features)))
        return cls(forest, members, starts, costs, shrinkage)

    def closeness(self, table: Floats) -> Floats:
        """For each row, weights of the training instances that add up to 1."""
        leaves, trees, known = self.forest.leaves(table).ravel(), len(self.forest.roots), len(self.costs)
        sizes = self.starts[leaves + 1] - self.starts[leaves]
        owners = np.repeat(np.arange(len(leaves)), sizes)
        members = self.members[
            (self.starts[leaves] - offsets_of(sizes)[:-1])[owners] + np.arange(len(owners))
        ]
        shares = np.bincount(owners // trees * known + members, 1 / sizes[owners], len(table) * known)
        return (1 - self.shrinkage) / trees * shares.reshape(-1, known) + self.shrinkage / known

    def scores(self, table: Floats, size: int) -> Floats:
        return self.closeness(table) @ self.costs


class Votes(NamedTuple):
    """Each pair of the portfolio has as many trees, whose values are the chance that its first is faster."""

    forest: Forest
    is_soft: bool
    """Whether a pair shares its vote by that chance."""

    def scores(self, table: Floats, size: int) -> Floats:
        first, second = np.triu_indices(size, 1)
        chances = (
            self.forest.values[self.forest.leaves(table)].reshape(len(table), len(first), -1).mean(axis=2)
        )
        wins, losses = chances if self.is_soft else chances >= 0.5, np.zeros((len(table), size, size))
        losses[:, first, second], losses[:, second, first] = 1 - wins, wins
        return losses.sum(axis=2)


class Boosted(NamedTuple):
    """The trees of each configuration add up to its cost."""

    forest: Forest
    owners: Int64s
    """For each tree, a position in the portfolio."""

    def scores(self, table: Floats, size: int) -> Floats:
        return self.forest.values[self.forest.leaves(table)] @ np.eye(size)[self.owners]


Judge = Neighbours | Votes | Boosted


class Rule(NamedTuple):
    portfolio: Int64s
    """Columns of the training times. The best on average is first, and wins ties."""
    judges: tuple[Judge, ...]

    def scores(self, features: ArrayLike) -> Floats:
        """For each row and each of the portfolio: 0 if all judges like it best, and 1 if it is average."""
        table = without_gaps(features)
        total = np.zeros((len(table), len(self.portfolio)))
        for first in range(0, len(table), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            for judge in self.judges:
                scores = judge.scores(table[rows], len(self.portfolio))
                scores -= scores.min(axis=1, keepdims=True)
                total[rows] += scores / (scores.mean(axis=1, keepdims=True) + 1e-12) / len(self.judges)
        return total

    def choose(self, features: ArrayLike, cores: int = 1) -> Int64s:
        """For each row, a column of the training times for each core, as far as the portfolio goes."""
        ranking = self.scores(features).argsort(axis=1, kind="stable")[:, :cores]
        for judge in self.judges if cores > 1 else ():
            if isinstance(judge, Neighbours):
                for chosen, row in zip(ranking, without_gaps(features), strict=True):
                    _complement(chosen, judge.closeness(row[np.newaxis])[0], judge.costs)
        return self.portfolio[ranking]


def _complement(chosen: Int64s, closeness: Floats, costs: Floats) -> None:
    """After the first, take what helps most where those before fail. Runners-up tend to fail together."""
    for core in range(1, len(chosen)):
        totals = closeness @ np.minimum(costs, costs[:, chosen[:core]].min(axis=1, keepdims=True))
        totals[chosen[:core]] = np.inf
        chosen[core] = totals.argmin()
