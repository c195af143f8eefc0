from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from clustering_reference import Planted, optimum
from hypothesis import given, settings
from hypothesis import strategies as st

import noisycc
from combicore import InputError


@settings(max_examples=60)
@given(
    st.integers(0, 12),
    st.integers(0, 300),
    st.sampled_from(["cost", "entities"]),
    st.integers(1, 6),
    st.sampled_from([None, 1, 2]),
)
def test_limits_are_never_exceeded(n, budget, objective, max_rounds, max_repeats):
    judge = Planted(n, 3, 0.2)
    result = noisycc.cluster(
        n, judge, budget=budget, objective=objective, max_rounds=max_rounds, max_repeats=max_repeats
    )
    assert result.queries == len(judge.asked) <= budget
    assert result.rounds == len(judge.batches) <= max_rounds
    assert max(Counter(judge.asked).values(), default=0) <= (max_repeats or budget)
    assert sorted(item for items in result.clusters for item in items) == list(range(n))
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()


@pytest.mark.parametrize("objective", ["cost", "entities"])
def test_noisy_clusters_are_found_with_half_a_query_per_pair(objective):
    judge = Planted(150, 15, 0.1)
    result = noisycc.cluster(150, judge, budget=5500, objective=objective)
    assert noisycc.pairwise_f1(result.labels, judge.truth) > 0.97
    assert result.rounds <= 100


def test_a_large_budget_finds_the_cheapest_clustering():
    similarities = np.random.default_rng(0).random(28)
    labels = noisycc.cluster(8, noisycc.SimulatedOracle(similarities), budget=20_000).labels
    assert noisycc.clustering_cost(labels, similarities) <= optimum(8, similarities) + 0.1


@pytest.mark.parametrize("objective", ["cost", "entities"])
def test_a_judge_that_repeats_itself_leaves_the_budget_unspent(objective):
    judge = Planted(40, 8, 0.03, repeats_itself=True)
    result = noisycc.cluster(40, judge, budget=50_000, objective=objective)
    assert len(judge.asked) - len(set(judge.asked)) <= 24
    assert noisycc.pairwise_f1(result.labels, judge.truth) == 1


def test_a_huge_n_needs_nothing_quadratic():
    result = noisycc.cluster(
        300_000, lambda pairs: pairs[:, 0] % 5 == pairs[:, 1] % 5, budget=400, max_rounds=4
    )
    assert all(len({item % 5 for item in items}) == 1 for items in result.clusters)
    assert result.labels.max() < 300_000 - 30


def test_same_seed_same_run():
    first, second = (noisycc.cluster(30, Planted(30, 5, 0.2), budget=400, seed=3).votes() for _ in range(2))
    assert first == second


def test_one_wrong_yes_does_not_chain_two_groups():
    candidates = [*combinations(range(5), 2), *combinations(range(5, 10), 2), (4, 5)]
    result = noisycc.cluster(
        10, lambda pairs: np.ones(len(pairs)), budget=99, candidates=candidates, objective="entities"
    )
    assert result.clusters == [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]


def test_only_candidates_are_asked_and_scores_come_first():
    judge, pairs = Planted(200, 2, 0.05), np.column_stack(np.triu_indices(200, 1))
    is_match = np.equal(*judge.truth[pairs.T])
    kept = is_match | (judge.rng.random(len(pairs)) < 0.1)
    scores = 100 * is_match[kept] + judge.rng.normal(0, 30, kept.sum())
    result = noisycc.cluster(
        200, judge, budget=400, objective="entities", candidates=pairs[kept], scores=scores
    )
    assert set(judge.asked) <= set(map(tuple, pairs[kept].tolist()))
    assert noisycc.pairwise_f1(result.labels, judge.truth) > 0.9


@pytest.mark.parametrize("objective", ["cost", "entities"])
def test_constraints_outrank_the_judge(objective):
    asked, sources = [], [None] * 6 + ["shop"] * 4

    def agreeable(pairs):
        asked.extend(map(tuple, pairs.tolist()))
        return ~np.isin(pairs, 2).any(axis=1)

    rules = {"must_link": [(2, 3)], "cannot_link": [(0, 1)], "sources": sources}
    labels = noisycc.cluster(10, agreeable, budget=200, objective=objective, **rules).labels
    assert (labels[2] == labels[3], labels[0] != labels[1], len(set(labels[6:]))) == (True, True, 4)
    assert not {(2, 3), (0, 1), *combinations(range(6, 10), 2)} & set(asked)


def test_workers_reliability_is_learned():
    judge = Planted(100, 10)

    def crowd(pairs):
        workers = judge.rng.choice(["careful", "careful", "guesser"], len(pairs))
        flips = judge.rng.random(len(pairs)) < np.where(workers == "careful", 0.02, 0.5)
        return noisycc.Answers(judge(pairs) ^ flips, workers)

    result = noisycc.cluster(100, crowd, budget=2500, objective="entities")
    assert result.workers["careful"] == pytest.approx((0.98, 0.02), abs=0.05)
    assert result.workers["guesser"] == pytest.approx((0.5, 0.5), abs=0.12)
    assert noisycc.pairwise_f1(result.labels, judge.truth) > 0.97


def test_hesitant_grades_and_abstentions_still_separate():
    judge = Planted(60, 6)

    def hesitant(pairs):
        grades = 0.3 + 0.4 * judge(pairs) + judge.rng.uniform(-0.1, 0.1, len(pairs))
        return np.where(judge.rng.random(len(pairs)) < 0.2, np.nan, grades)

    assert (
        noisycc.pairwise_f1(
            noisycc.cluster(60, hesitant, budget=1500, objective="entities").labels, judge.truth
        )
        == 1
    )


@pytest.mark.parametrize("goal", [{"budget": 10**6}, {"budget": 10**6, "objective": "entities"}])
def test_a_judge_that_always_abstains_is_given_up_on(goal):
    result = noisycc.cluster(10, lambda pairs: np.full(len(pairs), np.nan), **goal)
    assert len(result.clusters) == 10
    assert result.queries <= 3 * 45


def test_votes_explain_merges_and_separations():
    result = noisycc.cluster(12, Planted(12, 4), budget=60, objective="entities")
    first, second = (items[0] for items in result.clusters[:2])
    assert {vote.answer for vote in result.votes(first)} == {1}
    assert {vote.answer for vote in result.votes(first, second)} == {0}
    assert len(result.votes()) == result.queries


def test_ask_and_tell_in_pieces_and_any_order():
    judge, session = Planted(20, 5), noisycc.Session(20, budget=300, max_rounds=5, objective="entities")
    with pytest.raises(InputError, match="no open question"):
        session.tell([[0, 1]], [1])
    while len(pairs := session.ask()):
        some = pairs[::-2, ::-1]
        session.tell(some, judge(some), workers="crowd")
    assert noisycc.pairwise_f1(session.result().labels, judge.truth) == 1


def test_quality_rises_with_queries_in_the_plot(tmp_path):
    def f1(labels):
        return noisycc.pairwise_f1(labels, Planted(30, 5).truth)

    curve = noisycc.quality_curve(30, lambda seed: Planted(30, 5), f1, [20, 400], seeds=2)
    figure = noisycc.plot_quality({"auto": curve}, "F1", tmp_path / "plot.png")
    low, high = figure.axes[0].lines[0].get_ydata()
    assert low < high == 1
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
