from itertools import combinations

import numpy as np
import pytest
from clustering_reference import partitions
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import pair_confusion_matrix
from sklearn.utils.estimator_checks import parametrize_with_checks

import noisycc
from combicore import Graph, InputError, LimitError

N = 7
pair = st.sampled_from(list(combinations(range(N), 2)))
edges = st.lists(st.tuples(pair, st.integers(-4, 4)), max_size=25)


@given(
    edges,
    st.lists(pair, max_size=2),
    st.lists(pair, max_size=2),
    st.lists(st.sampled_from([None, None, "a", "b"]), min_size=N, max_size=N),
)
def test_constraints_hold_and_exact_mode_matches_brute_force(edges, must_link, cannot_link, sources):
    everything = partitions(N)

    def together(pairs):
        pairs = np.array(pairs, int).reshape(-1, 2)
        return everything[:, pairs[:, 0]] == everything[:, pairs[:, 1]]

    pairs, weights = [edge[0] for edge in edges], np.array([edge[1] for edge in edges], float)
    rivals = [(a, b) for a, b in combinations(range(N), 2) if sources[a] and sources[a] == sources[b]]
    allowed = together(must_link).all(axis=1) & ~together(cannot_link + rivals).any(axis=1)
    costs = (together(pairs) != (weights > 0)) @ np.abs(weights)
    rules = {"must_link": must_link, "cannot_link": cannot_link, "sources": sources}
    if not allowed.any():
        with pytest.raises(InputError):
            noisycc.solve(N, pairs, weights, **rules)
        return
    for exact in (False, True):
        solution = noisycc.solve(N, pairs, weights, exact=exact, **rules)
        (row,) = np.flatnonzero((everything == solution.labels).all(axis=1))
        assert allowed[row]
        assert solution.cost == costs[row]
    assert (solution.cost, solution.optimal) == (costs[allowed].min(), True)


def test_dense_sparse_and_listed_weights_agree():
    rng = np.random.default_rng(0)
    truth = rng.integers(5, size=60)
    upper = np.triu(np.where(truth[:, None] == truth, 1, -1) + rng.normal(size=(60, 60)), 1)
    for weights in (upper, upper + upper.T, sparse.coo_array(upper), Graph.from_scipy(upper)):
        assert adjusted_rand_score(noisycc.solve(weights).labels, truth) == 1


def test_exact_mode_admits_its_limits():
    weights = np.triu(np.random.default_rng(0).normal(size=(60, 60)), 1)
    assert not noisycc.solve(weights, exact=True, time_limit=0).optimal
    with pytest.raises(LimitError, match="300 items"):
        noisycc.solve(np.ones((300, 300)), exact=True)


def test_nothing_to_cluster():
    assert noisycc.solve(0, [], []).labels.tolist() == []
    assert noisycc.solve(2, [], [], exact=True).labels.tolist() == [0, 1]


@pytest.mark.parametrize(("name", "published"), [("lemis", 717.96), ("football", 1824.92)])
def test_known_optima_of_the_papers_instances(combi_data, name, published):
    data = np.load(combi_data / f"noisycc/paper/{name}.npz")
    n = int(data["n"])
    solution = noisycc.solve(n, np.column_stack(np.triu_indices(n, 1)), 2 * data["fb"] - 1, exact=True)
    assert noisycc.clustering_cost(solution.labels, data["fb"]) == pytest.approx(published, abs=0.01)


def test_pairwise_f1_agrees_with_scikit_learn():
    found, truth = np.random.default_rng(0).integers(4, size=(2, 50))
    (_, false_yes), (false_no, true_yes) = pair_confusion_matrix(truth, found)
    assert noisycc.pairwise_f1(found, truth) == pytest.approx(
        2 * true_yes / (2 * true_yes + false_yes + false_no)
    )


@parametrize_with_checks([noisycc.CorrelationClustering()])
def test_estimator_follows_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_estimator_asks_its_oracle_about_rows():
    rows = np.array([[name] for name in "abcabcabca"])
    model = noisycc.CorrelationClustering(oracle=lambda a, b: a[:, 0] == b[:, 0], budget=80, random_state=0)
    assert model.fit_predict(rows).tolist() == [0, 1, 2, 0, 1, 2, 0, 1, 2, 0]
    assert 0 < model.n_queries_ <= 80
