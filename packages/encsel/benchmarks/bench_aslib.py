"""ASlib scenarios on their own ten folds, beside the selectors of `asf` with their default settings."""

import warnings
from functools import partial

import asf.selectors
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer

import encsel
from benchkit import Row, time_call

SCENARIOS = ("CSP-Minizinc-Time-2016", "MAXSAT12-PMS", "SAT11-HAND")
PEERS = (
    "MultiClassClassifier",
    "SNNAP",
    "ISAC",
    "SUNNY",
    "PerformanceModel",
    "PairwiseClassifier",
    "PairwiseRegressor",
)


def ours(scenario, is_test):
    """Train, and return a function for the seconds that the choice takes on each test instance."""
    learner = encsel.BlendSelector().fit(scenario.features[~is_test], scenario.times[~is_test])
    return lambda: scenario.times[is_test, learner.predict(scenario.features[is_test])]


def theirs(name, scenario, is_test):
    np.random.seed(0)  # noqa: NPY002 (some of its selectors take no seed)
    warnings.simplefilter("ignore")
    imputer = SimpleImputer(keep_empty_features=True).fit(scenario.features[~is_test])
    features = pd.DataFrame(imputer.transform(scenario.features), scenario.instances, scenario.feature_names)
    times = pd.DataFrame(scenario.times, scenario.instances, scenario.configurations)
    selector = getattr(asf.selectors, name)(budget=scenario.time_limit)
    selector.fit(features[~is_test], times[~is_test])

    def test():
        schedules = selector.predict(features[is_test])
        return [scheduled(schedules[instance], times.loc[instance]) for instance in features.index[is_test]]

    return test


def scheduled(schedule, times):
    spent = 0
    for algorithm, budget in schedule:
        if times[algorithm] <= budget:
            return spent + times[algorithm]
        spent += budget
    return np.inf


def relative_par10(side, scenario, folds):
    total = sum(
        scenario.penalised(side(scenario, fold)() + scenario.feature_seconds[fold]).sum() for fold in folds
    )
    return total / sum(scenario.times[fold].min(axis=1).sum() for fold in folds)


def score_of_peer(setting, peer, scenario, folds):
    run = partial(time_call, partial(relative_par10, partial(theirs, peer), scenario, folds), 1, False, 3600)
    return setting.remembered("asf", f"{scenario.folder.name} {peer}", run).result


def training_seconds(side, scenario, is_test):
    return time_call(lambda: bool(side(scenario, is_test)), repeats=1, warm_up=False).seconds


def rows(setting):
    if not (folder := setting.data("encsel/aslib", "github.com/coseal/aslib_data")):
        return
    for name in SCENARIOS:
        scenario = encsel.read_scenario(folder / name)
        folds = scenario.test_sets["instance"][: 1 if setting.quick else None]
        peers = {
            peer: score_of_peer(setting, peer, scenario, folds)
            for peer in PEERS[: 2 if setting.quick else None]
        }
        best, score = min(peers, key=peers.get), relative_par10(ours, scenario, folds)
        others = ", ".join(f"{peer} {figure:.2f}" for peer, figure in peers.items() if peer != best)
        yield Row(name, "PAR10 / virtual best", score, best, peers[best], target="1x", note=others)
        mine, other = (training_seconds(side, scenario, folds[0]) for side in (ours, partial(theirs, best)))
        yield Row(f"{name}: training on one fold", "s", mine, best, other, target="2x")
