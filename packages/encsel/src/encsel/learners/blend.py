"""The default: neighbours and pairwise votes together, both weighing a mistake by what it costs.

The cost is the logarithm of the slowdown, scaled gently by the instance's hardness. A ratio carries over
from an easy instance to a hard one of its kind, where seconds do not. Neighbours do well inside a known
class of problems, and votes are steadier on a new one.
"""

from itertools import combinations

import numpy as np

from combicore.arrays import Floats
from encsel.learners.base import Learner, hardness, log_ratios
from encsel.learners.neighbours import profile_forest
from encsel.learners.pairwise import bootstrap, usual_shape
from encsel.selection.forest import Binned, grow, joined
from encsel.selection.portfolio import greedy_portfolio, greedy_portfolios
from encsel.selection.rule import Judge, Neighbours, Votes

_SHRINKAGE = 0.05
_VOTING_TREES_PER_TREE = 2
_MAX_SHARING_PAIRS = 15
_LEAST_STAKE = 1e-3
_MAX_PORTFOLIO_LOSS = 1.25


class BlendSelector(Learner):
    """The neighbours' forest has `trees` trees, and every fifteen pairs share twice as many.

    The portfolio grows past `portfolio_size`, to twice that, while it misses much of the virtual best.
    """

    def _portfolio(self, times: Floats, size: int) -> list[int]:
        enough = _MAX_PORTFOLIO_LOSS * times.min(axis=1).sum()
        totals = [
            times[:, portfolio].min(axis=1).sum() for portfolio in greedy_portfolios(times, 2 * size - 1)
        ]
        return greedy_portfolio(times, max(size, 1 + sum(total > enough for total in totals)))

    def _judges(
        self, table: Floats, times: Floats, portfolio: list[int], rng: np.random.Generator
    ) -> tuple[Judge, ...]:
        binned, costs = Binned.of(table), log_ratios(times)[:, portfolio] * hardness(times)[:, np.newaxis]
        leads = [second - first for first, second in combinations(costs.T, 2)]
        trees, shape = (
            -(-_VOTING_TREES_PER_TREE * self.trees // min(len(leads), _MAX_SHARING_PAIRS)),
            usual_shape(binned),
        )
        forests = [
            grow(
                binned,
                lead >= 0,
                bootstrap(trees, np.abs(lead) + _LEAST_STAKE, rng),
                shape._replace(min_leaf=2),
                rng,
            )
            for lead in leads
        ]
        neighbours = Neighbours.of(profile_forest(binned, times, self.trees, rng), table, costs, _SHRINKAGE)
        return neighbours, Votes(joined(forests), is_soft=True)
