"""Each step of the proof in docs/guarantee.md, and the failure rate of the whole."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from clustering_reference import Planted, kwikcluster, optimum, partitions

import noisycc
from noisycc.strategies import certified


def test_pivoting_strays_from_any_clustering_at_most_twice_as_far_as_its_graph():
    n, rng = 5, np.random.default_rng(0)
    upper = np.triu_indices(n, 1)
    clusterings = np.equal(*partitions(n).T[np.array(upper)]).T
    for _ in range(40):
        graph = np.triu(rng.random((n, n)) < rng.random(), 1)
        graph |= graph.T
        found = [
            kwikcluster(order, lambda a, b, graph=graph: graph[a, b]) for order in permutations(range(n))
        ]
        together = np.array([labels[upper[0]] == labels[upper[1]] for labels in found])
        distances = (together[:, None] != clusterings).sum(axis=2).mean(axis=0)
        assert (distances <= 2 * (clusterings != graph[upper]).sum(axis=1) + 1e-9).all()


@pytest.mark.parametrize("epsilon", [0.2, 1, 3, 9, 30])
@pytest.mark.parametrize("delta", [0.001, 0.3])
def test_required_lead_meets_the_proofs_inequality(epsilon, delta):
    lead, theta = certified.required_lead(epsilon, delta), 2 * np.log(1 / (0.9 * delta)) / (0.9 * epsilon)
    wrong = np.concatenate((np.geomspace(1e-9, 0.01, 500), np.linspace(0.01, 0.9999, 5000)))
    fails = np.exp(-np.logaddexp(0, lead * np.log((1 - wrong) / wrong)))
    assert (np.log1p(fails * np.expm1(theta)) <= 2 * theta * wrong).all()


class Stacked:
    """Gives the same k-th answer on a pair in every run, so that runs differ only in their own choices."""

    def __init__(self, similarities, seed):
        self.similarities, self.seed, self.streams = similarities, seed, {}

    def __call__(self, pairs):
        for pair in set(map(tuple, pairs.tolist())) - self.streams.keys():
            self.streams[pair] = np.random.default_rng([self.seed, *pair])
        return [self.streams[a, b].random() < self.similarities[a, b] for a, b in pairs.tolist()]


@pytest.mark.parametrize("noise", [0.01, 0.05, 0.2])
def test_failure_rate_on_small_instances_with_little_room(noise):
    """One wrong pair costs more than 4 OPT + ε at the lowest noise, where trusting single answers fails."""
    n, epsilon, delta, failures = 6, 0.3, 0.1, 0
    truth = np.array([0, 0, 1, 1, 2, 3])
    matrix = np.where(truth[:, None] == truth, 1 - noise, noise)
    bound = 5 * optimum(n, matrix[np.triu_indices(n, 1)]) + epsilon
    for world in range(30):
        runs = [
            noisycc.cluster(n, Stacked(matrix, world), epsilon=epsilon, delta=delta, seed=seed)
            for seed in range(3)
        ]
        failures += np.mean([noisycc.clustering_cost(run.labels, matrix) for run in runs]) > bound
    assert failures <= delta * 30


def test_a_bad_challenger_loses_the_duel(monkeypatch):
    def one_cluster(inquiry, budget, rounds):
        yield from inquiry.top_up(inquiry.all_pairs(), 2)
        inquiry.labels = np.zeros_like(inquiry.labels)

    monkeypatch.setattr(certified, "spend", one_cluster)
    judge = Planted(20, 4, 0.05)
    result = noisycc.cluster(20, judge, epsilon=1.0)
    assert noisycc.pairwise_f1(result.labels, judge.truth) == 1
    assert result.guarantee == (1.0, 0.01, "similarities")


def test_speculative_pivots_give_kwikclusters_own_result(monkeypatch):
    monkeypatch.setattr(certified, "repeats_itself", lambda evidence: False)
    monkeypatch.setattr(certified, "pivot_order", lambda inquiry: np.arange(40, dtype=np.int32))
    incumbents, differences = [], certified._differences
    monkeypatch.setattr(
        certified, "_differences", lambda *args: incumbents.append(args[2]) or differences(*args)
    )
    result = noisycc.cluster(40, Planted(40, 5, 0.3), epsilon=4.0)
    leads, limit = Counter(), certified.required_lead(4.0, 0.01)
    for first, second, answer, _ in result.votes():
        leads[first, second] += (2 * answer - 1) * (abs(leads[first, second]) < limit)

    def passed(pivot, item):
        assert abs(leads[pivot, item]) == limit
        return leads[pivot, item] > 0

    assert incumbents[0].tolist() == kwikcluster(range(40), passed).tolist()


def test_a_judge_that_repeats_itself_is_not_paid_to_and_is_named():
    judge = Planted(60, 6, 0.05, repeats_itself=True)
    result = noisycc.cluster(60, judge, epsilon=0.5)
    assert len(judge.asked) - len(set(judge.asked)) <= 48
    assert result.judge_repeats_itself
    assert "that judge's answers" in str(result.guarantee)


def test_graded_answers_and_abstentions_keep_the_guarantee():
    judge, rng = Planted(24, 6), np.random.default_rng(0)

    def graded(pairs):
        return np.where(
            rng.random(len(pairs)) < 0.1, np.nan, 0.7 * judge(pairs) + 0.3 * rng.random(len(pairs))
        )

    result = noisycc.cluster(24, graded, epsilon=2.0)
    assert noisycc.pairwise_f1(result.labels, judge.truth) == 1
    assert result.guarantee.about == "similarities"
