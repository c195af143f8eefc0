"""The paper's protocol: train on most instances, choose for the rest, and pool the times over many splits."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from combicore.arrays import Bools, Floats, as_count
from combicore.errors import InputError
from combicore.files import StrPath
from encsel.evaluation.splits import held_out, seen_by_single_best
from encsel.learners.base import MAX_COUNT, Learner
from encsel.learners.methods import learner_named
from encsel.selection.portfolio import greedy_portfolio, greedy_portfolios
from encsel.selection.rule import Rule
from encsel.timings.reading import as_scenario
from encsel.timings.scenario import Scenario

VIRTUAL_BEST = "virtual_best"
_USUAL_DEFAULT = "tree_tree"
_LARGEST_PORTFOLIO = 12
_PERMUTATIONS = 5
_RESAMPLES = 2000


@dataclass(frozen=True)
class Evaluation:
    relative_par10: dict[str, float]
    """Each selector's total time over the virtual best's, with the time to compute features."""
    intervals: dict[str, tuple[float, float]]
    """95% intervals for those, from resampling the cycles."""
    timeouts: dict[str, int]
    split: str
    cores: int
    cycles: int
    instances: int
    seconds_by_cycle: dict[str, list[float]]
    """The mean PAR10 on each test set."""
    timeouts_by_cycle: dict[str, list[int]]
    portfolio_par10: list[float]
    """The virtual best within the greedy portfolio of each size from 1, over that of all configurations."""
    importance: dict[str, float]
    """If asked for, the seconds on each instance that the last method loses when a feature is shuffled."""


class _Cycle(NamedTuple):
    times: dict[str, Floats]
    importance: Floats | None


def evaluate(
    timings: Scenario | StrPath,
    split: str = "class",
    cores: int = 1,
    features: str | None = None,
    cycles: int = 50,
    trees: int = 200,
    seed: int = 0,
    methods: Sequence[str] = ("pairwise", "default"),
    importance: bool = False,
    on_cycle: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Score learners on a folder of timing tables. After Ctrl-C, on the cycles that were finished."""
    cores, cycles = as_count(cores, "cores", 1, MAX_COUNT), as_count(cycles, "cycles", 1, MAX_COUNT)
    if isinstance(methods, str) or not methods:
        raise InputError("methods must be a list of one or more names")
    learners = {method.lower(): learner_named(method, trees, seed, cores) for method in methods}
    scenario = as_scenario(timings, features)
    test_sets = held_out(scenario, split, cycles, seed)
    finished: list[_Cycle] = []
    try:
        with ThreadPool(os.cpu_count()) as pool:  # trees grow without the GIL
            for cycle in pool.imap(
                partial(_run_cycle, scenario, learners, cores, importance, seed), test_sets
            ):
                finished.append(cycle)
                on_cycle(len(finished), len(test_sets))
    except KeyboardInterrupt:
        if not finished:
            raise
    return _pooled(scenario, finished, split, cores, seed)


def _run_cycle(
    scenario: Scenario, learners: dict[str, Learner], cores: int, importance: bool, seed: int, is_test: Bools
) -> _Cycle:
    """What each selector takes on the test instances, having seen only the others."""
    test, table = scenario.times[is_test], scenario.features[is_test]
    fixed = greedy_portfolio(scenario.times[seen_by_single_best(scenario, is_test)], cores)
    times = {VIRTUAL_BEST: test.min(axis=1), "single_best": test[:, fixed].min(axis=1)}
    if _USUAL_DEFAULT in scenario.configurations:
        times[_USUAL_DEFAULT] = test[:, scenario.configurations.index(_USUAL_DEFAULT)]

    def seconds_with(rule: Rule, rows: Floats) -> Floats:
        seconds = np.take_along_axis(test, rule.choose(rows, cores), axis=1).min(axis=1)
        return scenario.penalised(seconds + scenario.feature_seconds[is_test])

    training = scenario.features[~is_test], scenario.times[~is_test]
    rules = {name: clone(learner).fit(*training).rule_ for name, learner in learners.items()}
    times |= {name: seconds_with(rule, table) for name, rule in rules.items()}
    last = partial(seconds_with, [*rules.values()][-1])
    return _Cycle(times, _permutation_losses(last, table, seed) if importance else None)


def _permutation_losses(seconds_for: Callable[[Floats], Floats], table: Floats, seed: int) -> Floats:
    """For each feature, the mean time lost when its column is shuffled."""
    rng, means = np.random.default_rng(seed), np.zeros(table.shape[1])
    for column in range(table.shape[1]):
        shuffled = table.copy()
        for _ in range(_PERMUTATIONS):
            rng.shuffle(shuffled[:, column])
            means[column] += seconds_for(shuffled).mean() / _PERMUTATIONS
    return means - seconds_for(table).mean()


def _pooled(scenario: Scenario, cycles: list[_Cycle], split: str, cores: int, seed: int) -> Evaluation:
    runs = {name: [cycle.times[name] for cycle in cycles] for name in cycles[0].times}
    totals = {name: np.array([times.sum() for times in each]) for name, each in runs.items()}
    timeouts = {name: [int((t > scenario.time_limit).sum()) for t in each] for name, each in runs.items()}
    best = np.maximum(totals.pop(VIRTUAL_BEST), 1e-9)
    draws = np.random.default_rng(seed).integers(len(cycles), size=(_RESAMPLES, len(cycles)))
    resampled = {name: total[draws].sum(axis=1) / best[draws].sum(axis=1) for name, total in totals.items()}
    losses = [cycle.importance for cycle in cycles if cycle.importance is not None]
    importance = zip(scenario.feature_names, np.mean(losses, axis=0).tolist(), strict=True) if losses else ()
    return Evaluation(
        {name: float(total.sum() / best.sum()) for name, total in totals.items()},
        {name: tuple(np.quantile(ratios, [0.025, 0.975]).tolist()) for name, ratios in resampled.items()},
        {name: sum(timeouts[name]) for name in totals},
        split,
        cores,
        len(cycles),
        len(scenario.instances),
        {name: [float(times.mean()) for times in each] for name, each in runs.items()},
        timeouts,
        _portfolio_curve(scenario.times),
        dict(sorted(importance, key=lambda item: -item[1])),
    )


def _portfolio_curve(times: Floats) -> list[float]:
    best = max(times.min(axis=1).sum(), 1e-9)
    return [float(times[:, p].min(axis=1).sum() / best) for p in greedy_portfolios(times, _LARGEST_PORTFOLIO)]
