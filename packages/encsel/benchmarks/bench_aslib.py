"""ASlib scenarios on their own ten folds, beside the selectors of `asf` with their default settings."""

import time
import warnings
from functools import partial

import asf.selectors
import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer

import encsel
from benchkit import Row, time_call

SCENARIOS = ("CSP-Minizinc-Time-2016", "MAXSAT12-PMS", "SAT11-HAND")
QUICK_PEERS = ("MultiClassClassifier", "SNNAP")
PEERS = (*QUICK_PEERS, "ISAC", "SUNNY", "PerformanceModel", "PairwiseClassifier", "PairwiseRegressor")


def ours(scenario, is_test):
    """The seconds to train, and the seconds that the choice takes on each test instance."""
    start = time.perf_counter()
    learner = encsel.BlendSelector().fit(scenario.features[~is_test], scenario.times[~is_test])
    training = time.perf_counter() - start
    return training, scenario.times[is_test, learner.predict(scenario.features[is_test])]


def theirs(name, scenario, is_test):
    np.random.seed(0)  # noqa: NPY002 (some of its selectors take no seed)
    warnings.simplefilter("ignore")
    filled = (
        SimpleImputer(keep_empty_features=True).fit(scenario.features[~is_test]).transform(scenario.features)
    )
    features = pd.DataFrame(filled, scenario.instances, scenario.feature_names)
    times = pd.DataFrame(scenario.times, scenario.instances, scenario.configurations)
    selector, start = getattr(asf.selectors, name)(budget=scenario.time_limit), time.perf_counter()
    selector.fit(features[~is_test], times[~is_test])
    training, schedules = time.perf_counter() - start, selector.predict(features[is_test])
    return training, [
        scheduled(schedules[instance], times.loc[instance]) for instance in features.index[is_test]
    ]


def scheduled(schedule, times):
    spent = 0
    for algorithm, budget in schedule:
        if times[algorithm] <= budget:
            return spent + times[algorithm]
        spent += budget
    return np.inf


def cross_validate(side, scenario, folds):
    """The mean seconds to train, and PAR10 over the virtual best's with the time for features."""
    training = total = best = 0
    for is_test in folds:
        seconds, runs = side(scenario, is_test)
        training += seconds / len(folds)
        total += scenario.penalised(runs + scenario.feature_seconds[is_test]).sum()
        best += scenario.times[is_test].min(axis=1).sum()
    return training, total / best


def rows(setting):
    if not (folder := setting.data("encsel/aslib", "github.com/coseal/aslib_data")):
        return
    for name in SCENARIOS:
        scenario = encsel.read_scenario(folder / name)
        folds = scenario.test_sets["instance"][: 1 if setting.quick else None]
        ours(scenario, folds[0])  # loads the kernels

        def measure(side, scenario=scenario, folds=folds):
            return time_call(partial(cross_validate, side, scenario, folds), 1, False, 3600)

        training, score = measure(ours).result
        peers = {
            peer: setting.remembered("asf", f"{name} {peer}", partial(measure, partial(theirs, peer))).result
            for peer in (QUICK_PEERS if setting.quick else PEERS)
        }
        best = min(peers, key=lambda peer: peers[peer][1])
        others = ", ".join(f"{peer} {result[1]:.2f}" for peer, result in peers.items() if peer != best)
        yield Row(name, "PAR10 / virtual best", score, best, peers[best][1], target="1x", note=others)
        yield Row(f"{name}: training", "s", training, best, peers[best][0], target="2x")
