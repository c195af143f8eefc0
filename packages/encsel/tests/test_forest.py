import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from encsel.learners.boosting import as_forest
from encsel.selection.forest import LEAF, Binned, Shape, grow, joined


def table_and_rng(seed, rows=100):
    rng = np.random.default_rng(seed)
    return np.column_stack([rng.normal(size=(rows, 5)), np.ones(rows)]), rng


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("min_leaf", "depth"), [(1, 3), (5, 1000)])
def test_a_tree_on_all_features_is_scikit_learns(seed, min_leaf, depth):
    table, rng = table_and_rng(seed)
    target, weights = table[:, 0] * table[:, 1] + rng.normal(size=100), rng.uniform(0.5, 3, 100)
    forest = grow(Binned.of(table), target, weights[None], Shape(1, min_leaf, depth), rng)
    theirs = DecisionTreeRegressor(min_samples_leaf=min_leaf, max_depth=depth).fit(table, target, weights)
    assert forest.values[forest.leaves(table)[:, 0]] == pytest.approx(theirs.predict(table), abs=1e-5)


def test_two_classes_split_as_by_gini():
    table, rng = table_and_rng(0)
    target, weights = table[:, 2] + rng.normal(size=100) > 0, rng.uniform(0.5, 3, 100)
    forest = grow(Binned.of(table), target, weights[None], Shape(1, max_depth=2), rng)
    theirs = DecisionTreeClassifier(max_depth=2).fit(table, target, weights).predict_proba(table)[:, 1]
    assert forest.values[forest.leaves(table)[:, 0]] == pytest.approx(theirs, abs=1e-5)


def test_rows_of_weight_zero_are_not_seen():
    table, rng = table_and_rng(1)
    is_seen = np.arange(100) % 2
    forest = grow(Binned.of(table), np.where(is_seen, 7.0, 99.0), is_seen[None], Shape(1), rng)
    assert forest.values.tolist() == [7]


def test_random_cuts_heed_every_target_and_the_leaf_size():
    table, rng = table_and_rng(2, rows=1000)
    targets = np.column_stack([np.zeros(1000), table[:, 3] > 0])
    forest = grow(Binned.of(table), targets, np.ones((20, 1000)), Shape(1, 4, has_random_cuts=True), rng)
    assert np.bincount(forest.features[forest.roots]).argmax() == 3
    assert np.bincount(forest.leaves(table).ravel())[forest.features == LEAF].min() >= 4
    both = joined([forest, forest])
    assert both.is_sound(6)
    assert not both.is_sound(3)
    assert (both.leaves(table)[:, 20:] == forest.leaves(table) + len(forest.features)).all()


def test_lightgbms_trees_predict_the_same_as_arrays():
    lightgbm = pytest.importorskip("lightgbm")
    table, rng = table_and_rng(3, rows=300)
    data = lightgbm.Dataset(table, table[:, 0] ** 2 + table[:, 1] + 5)
    booster = lightgbm.train({"verbosity": -1, "num_threads": 1}, data, 15)
    forest, unseen = as_forest(booster), rng.normal(size=(50, 6))
    assert forest.values[forest.leaves(unseen)].sum(axis=1) == pytest.approx(
        booster.predict(unseen), abs=1e-4
    )
