"""The paper's protocol: train on most instances, choose for the rest, and pool the times over many splits."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupShuffleSplit

from combicore.arrays import Bools, Floats, as_count
from combicore.errors import InputError, UnsupportedError
from combicore.files import StrPath
from encsel.selection.neighbours import NeighbourSelector
from encsel.selection.pairwise import PairwiseSelector
from encsel.selection.scenario import PENALTY_SECONDS, TIMEOUT_SECONDS, Scenario, read_scenario

SPLITS = ("class", "instance")
_USUAL_DEFAULT = "tree_tree"
_TEST_SHARE = 0.2
_MAX_COUNT = 10_000
_SEEDS = 2**32


class Evaluation(NamedTuple):
    relative_par10: dict[str, float]
    """Each selector's total time over the virtual best's, with the time to compute features."""
    timeouts: dict[str, int]
    split: str
    cycles: int
    instances: int


def evaluate(
    folder: StrPath,
    split: str = "class",
    cores: int = 1,
    features: str = "sumpb",
    cycles: int = 50,
    trees: int = 200,
    seed: int = 0,
    on_cycle: Callable[[int], None] = lambda done: None,
) -> Evaluation:
    """Score the selectors on a folder of timing tables. After Ctrl-C, on the cycles that were finished."""
    if split not in SPLITS:
        raise InputError(f"the split must be {' or '.join(SPLITS)}, not {split!r}")
    if as_count(cores, "cores", 1, _MAX_COUNT) > 1:
        raise UnsupportedError("selecting for more than one core is not supported yet")
    cycles, trees = as_count(cycles, "cycles", 1, _MAX_COUNT), as_count(trees, "trees", 1, _MAX_COUNT)
    seed = as_count(seed, "seed", 0, 2**64 - 1) % _SEEDS
    scenario = read_scenario(folder, features)
    test_sets = scenario.published_test_sets(split)[:cycles] or _draw_test_sets(scenario, split, cycles, seed)
    finished: list[tuple[float, dict[str, Floats]]] = []
    try:
        for is_test in test_sets:
            virtual_best = scenario.times[is_test].min(axis=1).sum()
            finished.append((virtual_best, dict(_test_times(scenario, is_test, trees, seed))))
            on_cycle(len(finished))
    except KeyboardInterrupt:
        if not finished:
            raise
    return Evaluation(*_pooled(finished), split, len(finished), len(scenario.instances))


def _draw_test_sets(scenario: Scenario, split: str, cycles: int, seed: int) -> list[Bools]:
    groups = scenario.classes if split == "class" else list(scenario.instances)
    if len(set(groups)) < 2:
        raise InputError(f"a split by {split} needs more than one {split}", scenario.folder)
    splitter = GroupShuffleSplit(cycles, test_size=_TEST_SHARE, random_state=seed)
    return [np.isin(np.arange(len(groups)), test) for _, test in splitter.split(groups, groups=groups)]


def _test_times(scenario: Scenario, is_test: Bools, trees: int, seed: int) -> Iterator[tuple[str, Floats]]:
    """What each selector takes on the test instances, having seen only the others."""
    if is_test.all():
        raise InputError("a test set leaves no instance to train on", scenario.folder)
    training, test = scenario.times[~is_test], scenario.times[is_test]
    yield "single_best", test[:, training.mean(axis=0).argmin()]
    if _USUAL_DEFAULT in scenario.configurations:
        yield _USUAL_DEFAULT, test[:, scenario.configurations.index(_USUAL_DEFAULT)]
    selectors: dict[str, PairwiseSelector | NeighbourSelector] = {
        "pairwise": PairwiseSelector(trees, seed=seed),
        "default": NeighbourSelector(trees, seed=seed),
    }
    for name, selector in selectors.items():
        chosen = selector.fit(scenario.features[~is_test], training).predict(scenario.features[is_test])
        seconds = test[np.arange(len(test)), chosen] + scenario.feature_seconds[is_test]
        yield name, np.where(seconds > TIMEOUT_SECONDS, PENALTY_SECONDS, seconds)


def _pooled(cycles: list[tuple[float, dict[str, Floats]]]) -> tuple[dict[str, float], dict[str, int]]:
    virtual_best = sum(seconds for seconds, _ in cycles)
    relative: dict[str, float] = defaultdict(float)
    timeouts: dict[str, int] = defaultdict(int)
    for _, times in cycles:
        for name, seconds in times.items():
            relative[name] += float(seconds.sum() / virtual_best)
            timeouts[name] += int((seconds >= PENALTY_SECONDS).sum())
    return dict(relative), dict(timeouts)
