"""Small sets of configurations that make up for one another."""

from collections.abc import Iterator

import numpy as np

from combicore.arrays import Floats

_MAX_STARTS = 128


def greedy_portfolio(times: Floats, size: int) -> list[int]:
    """The columns with the least virtual-best time that greedy growth reaches from any start, best first."""
    *_, portfolio = greedy_portfolios(times, size) if size < times.shape[1] else [range(times.shape[1])]
    return sorted(portfolio, key=lambda column: times[:, column].sum())


def greedy_portfolios(times: Floats, largest: int) -> Iterator[list[int]]:
    """The best portfolio of each size from 1."""
    portfolios = [[int(start)] for start in times.sum(axis=0).argsort(kind="stable")[:_MAX_STARTS]]
    yield portfolios[0]
    for _ in range(1, min(largest, times.shape[1])):
        grown = {}
        for portfolio in portfolios:
            totals = np.minimum(times, times[:, portfolio].min(axis=1, keepdims=True)).sum(axis=0)
            totals[portfolio] = np.inf
            grown[tuple(sorted([*portfolio, int(totals.argmin())]))] = totals.min()
        portfolios = list(map(list, sorted(grown, key=grown.__getitem__)))
        yield portfolios[0]
