from collections import Counter
from math import comb

import numpy as np
import pytest
from clustering_reference import Planted, sequential_bandit_queries

import noisycc
from combicore import InputError, LimitError, UnsupportedError


@pytest.mark.parametrize(("n", "published"), [(77, 125_818), (112, 279_720)])
def test_kc_fc_takes_the_authors_count_without_noise(n, published):
    judge = Planted(n, 7)
    result = noisycc.cluster(n, judge, epsilon=n**0.5, delta=0.01, method="kc-fc")
    assert (result.queries, result.rounds) == (published, len(judge.batches))
    assert len(judge.asked) == published
    assert noisycc.pairwise_f1(result.labels, judge.truth) == 1


def test_kc_fc_on_lemis_is_near_the_authors_count(combi_data):
    oracle = noisycc.SimulatedOracle(np.load(combi_data / "noisycc/paper/lemis.npz")["fc_030"])
    assert noisycc.cluster(77, oracle, epsilon=77**0.5, method="kc-fc").queries == pytest.approx(
        221_736, rel=0.02
    )


def test_batched_bandit_asks_what_the_sequential_one_would():
    n, rng = 7, np.random.default_rng(0)
    stacks = rng.random((n, n, 3000)) < rng.choice([0.1, 0.3, 0.7, 0.95], (n, n, 1))

    def reader():
        used = Counter()

        def pull(pair):
            used[pair] += 1
            return int(stacks[pair][used[pair] - 1])

        return pull

    pull = reader()
    ours = noisycc.cluster(
        n, lambda pairs: [pull(tuple(pair)) for pair in pairs.tolist()], epsilon=2, method="kc-fc"
    )
    sequential = sequential_bandit_queries(n, reader(), epsilon=2, delta=0.01)
    # The sequential one checks a pair against one threshold at a time, so it can notice a little later.
    assert 0.95 * sequential <= ours.queries <= sequential


def test_kc_fb_passes_unspent_shares_on():
    judge = Planted(6, 2)
    result = noisycc.cluster(6, judge, budget=10 * comb(6, 2), method="kc-fb")
    # 10 each; then 10 + ⌊10·(15 − 6 − 5)/6⌋ = 16; then 16 + ⌊16·(6 − 1 − 3)/1⌋ = 48.
    assert [len(batch) for batch in judge.batches] == [5 * 10, 3 * 16, 48]
    assert noisycc.pairwise_f1(result.labels, judge.truth) == 1


@pytest.mark.parametrize(
    ("options", "each"),
    [({"method": "uniform-fb", "budget": 50}, 8), ({"method": "uniform-fc", "epsilon": 3}, 511)],
)
def test_uniform_methods_ask_every_pair_equally(options, each):
    judge = Planted(4, 2, 0.05)
    result = noisycc.cluster(4, judge, **options)
    assert list(Counter(judge.asked).values()) == [each] * 6
    assert noisycc.pairwise_f1(result.labels, judge.truth) == 1


def test_uniform_fc_gives_its_count_where_it_is_too_large():
    with pytest.raises(LimitError, match=f"{noisycc.uniform_fc_queries(77, 9.0):,} queries"):
        noisycc.cluster(77, Planted(77, 7), epsilon=9.0, method="uniform-fc")


def test_kwikcluster_asks_only_pivot_pairs():
    judge = Planted(12, 4)
    assert noisycc.cluster(12, judge, method="kwikcluster").queries == 11 + 7 + 3


def test_a_budget_cuts_a_guarantee_short_and_says_so():
    result = noisycc.cluster(10, Planted(10, 5), epsilon=1, budget=100, method="kc-fc")
    assert (result.queries, result.guarantee) == (100, None)


def test_simulated_oracle_answers_with_the_given_rates():
    rates = np.array([[1, 0.2, 0.9], [0.2, 1, 0.5], [0.9, 0.5, 1]])
    answers = noisycc.SimulatedOracle(rates)(np.tile([[0, 1], [2, 0], [1, 2]], (20_000, 1)))
    assert answers.reshape(-1, 3).mean(axis=0) == pytest.approx([0.2, 0.9, 0.5], abs=0.012)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({}, InputError),
        ({"budget": -1}, InputError),
        ({"budget": 9, "budjet": 9}, InputError),
        ({"budget": 9, "method": "kc-fb"}, InputError),
        ({"budget": 9, "objective": "truth"}, InputError),
        ({"epsilon": 0}, InputError),
        ({"epsilon": 1, "delta": 1}, InputError),
        ({"budget": 9, "candidates": [[0, 10]]}, InputError),
        ({"budget": 9, "scores": [1]}, InputError),
        ({"budget": 9, "journal": "no-items"}, InputError),
        ({"epsilon": 1, "cannot_link": [[0, 1]]}, UnsupportedError),
    ],
)
def test_bad_options_are_refused_before_anything_is_asked(options, error):
    judge = Planted(10, 2)
    with pytest.raises(error):
        noisycc.cluster(10, judge, **options)
    assert not judge.batches
