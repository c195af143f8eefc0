from itertools import combinations

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import encsel
from combicore import CombiError
from encsel.selection.portfolio import greedy_portfolio

LEARNERS = [encsel.BlendSelector, encsel.PairwiseSelector, encsel.NeighbourSelector, encsel.LightGBMSelector]


def planted(rows, seed):
    """The first feature names the fastest of three configurations, by being unknown, small or large."""
    rng = np.random.default_rng(seed)
    best = rng.integers(3, size=rows)
    features = np.column_stack([np.array([np.nan, -5, 1e300])[best], rng.normal(size=rows)])
    return features, np.where(np.arange(4) == best[:, None], 1, 100) * rng.uniform(1, 2, (rows, 4)), best


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_planted_rule_is_learned_and_repeats(learner):
    (features, times, _), (unseen, unseen_times, best) = planted(150, 0), planted(40, 1)
    fitted = learner(trees=30).fit(features, times)
    assert (fitted.predict(unseen) == best).all()
    assert fitted.score(unseen, unseen_times) == 0
    assert (clone(fitted).fit(features, times).rule_.scores(unseen) == fitted.rule_.scores(unseen)).all()
    sets = fitted.predict_set(unseen, 9)
    assert (np.sort(sets) == np.arange(4)).all()
    assert (sets[:, 0] == best).all()


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize(("rows", "columns"), [(1, 3), (8, 1), (8, 2)])
def test_tables_with_nothing_to_learn(learner, rows, columns):
    times = np.tile(np.arange(columns, 0, -1) - 1.0, (rows, 1))
    assert learner(trees=3).fit(np.zeros((rows, 2)), times).predict([[1, 2]]) == [columns - 1]


def test_scikit_learns_tools_accept_a_learner():
    features, times, best = planted(90, 0)
    features[:, 0] = best
    search = GridSearchCV(encsel.NeighbourSelector(trees=10), {"shrinkage": [1, 0.1]}, cv=3)
    assert (make_pipeline(StandardScaler(), search).fit(features, times).predict(features) == best).all()
    assert search.best_params_ == {"shrinkage": 0.1}
    with pytest.raises(NotFittedError):
        encsel.BlendSelector().predict(features)
    with pytest.raises(ValueError, match="expecting 2 features"):
        search.predict(features[:, :1])
    with pytest.raises(CombiError, match="a column of times"):
        encsel.BlendSelector().fit(features, best)


def test_a_second_core_covers_the_first_instead_of_copying_it():
    is_odd = np.arange(60) % 4 == 0
    times = np.column_stack([np.where(is_odd, 900, 1), np.where(is_odd, 900, 1.1), np.where(is_odd, 1, 900)])
    fitted = encsel.BlendSelector(trees=5).fit(np.zeros((60, 1)), times)
    assert fitted.predict_set([[0]], 2).tolist() == [[0, 2]]


def test_tuning_finds_shapes_that_lose_less_time():
    """The first is usually faster, at random. Deep trees learn the noise."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(1300, 4))
    times = np.column_stack([np.where(rng.random(1300) < 0.3, 3.0, 1.0), np.full(1300, 2.0)])
    plain, tuned = (encsel.PairwiseSelector(64, draws=n).fit(features[:300], times[:300]) for n in (0, 50))
    assert tuned.score(features[300:], times[300:]) > plain.score(features[300:], times[300:])


@pytest.mark.parametrize("seed", range(5))
def test_a_greedy_pair_is_the_best_pair(seed):
    times = np.random.default_rng(seed).exponential(size=(30, 7))
    best = min(combinations(range(7), 2), key=lambda pair: times[:, pair].min(axis=1).sum())
    assert sorted(greedy_portfolio(times, 2)) == list(best)
