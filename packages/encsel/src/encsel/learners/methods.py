"""The learners by name, and the way from timings to a selector."""

import numpy as np

from combicore.arrays import as_count
from combicore.errors import InputError
from combicore.files import StrPath
from encsel.learners.base import Learner
from encsel.learners.blend import BlendSelector
from encsel.learners.boosting import LightGBMSelector
from encsel.learners.neighbours import NeighbourSelector
from encsel.learners.pairwise import PairwiseSelector
from encsel.selection.rule import without_gaps
from encsel.selection.selector import Selector
from encsel.timings.reading import as_scenario
from encsel.timings.scenario import Scenario

METHODS = {
    "default": BlendSelector,
    "pairwise": PairwiseSelector,
    "neighbours": NeighbourSelector,
    "lightgbm": LightGBMSelector,
}


def learner_named(method: str, trees: int, seed: int, cores: int = 1) -> Learner:
    if (kind := METHODS.get(str(method).lower())) is None:
        raise InputError(f"there is no method named {method!r}; choose from {', '.join(METHODS)}")
    learner = kind(trees=trees, random_state=as_count(seed, "seed", 0, 2**64 - 1) % 2**32)
    return learner.set_params(portfolio_size=learner.portfolio_size and max(learner.portfolio_size, cores))


def train(
    timings: Scenario | StrPath,
    method: str = "default",
    features: str | None = None,
    trees: int = 200,
    seed: int = 0,
) -> Selector:
    """Learn from all instances of a folder of timing tables."""
    learner, scenario = learner_named(method, trees, seed), as_scenario(timings, features)
    rule = learner.fit(scenario.features, scenario.times).rule_
    typical = np.quantile(without_gaps(scenario.features), 0.5, axis=0, method="lower")
    typical[np.isnan(scenario.features).mean(axis=0) >= 0.5] = np.nan
    return Selector(rule, scenario.configurations, scenario.feature_names, typical, method.lower())
