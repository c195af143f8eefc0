import csv
import random
from itertools import combinations

import numpy as np
import pytest

import encsel
from combicore import CombiError
from encsel.selection.pairwise import greedy_portfolio


def write_csv(path, header, rows, **dialect):
    with path.open("w", newline="") as file:
        csv.writer(file, **dialect).writerows([header, *rows])


@pytest.fixture
def tables(tmp_path):
    """Feature `size` alone says which of two configurations takes 1 s rather than 100 s."""
    rng = random.Random(0)
    instances = [(f"class{n % 10}", f"p{n}", rng.choice([1, 9])) for n in range(80)]
    times = [
        (kind, name, encoding, 1 if size == best else 100)
        for kind, name, size in instances
        for encoding, best in (("tree_tree", 1), ("mdd_mdd", 9), ("gpw_gpw", None))
    ]
    keys = ["ProblemDir", "ParamFile"]
    write_csv(tmp_path / "times_par10_to3600.csv", [*keys, "Encs", "OverallTime"], times)
    write_csv(
        tmp_path / "features-sumpb.csv", [*keys, "size", "gap"], [(*i, "") for i in instances], delimiter=";"
    )
    seconds = [(kind, name, 0.5, "sumpb") for kind, name, _ in instances]
    write_csv(tmp_path / "extraction-times.csv", [*keys, "time", "featureset"], seconds)
    return tmp_path


@pytest.mark.parametrize("split", ["class", "instance"])
def test_selectors_learn_a_planted_rule_and_pay_for_features(tables, split):
    scores = encsel.evaluate(tables, split, cycles=3, trees=10).relative_par10
    assert scores["pairwise"] == scores["default"] == pytest.approx(1.5)
    assert min(scores["single_best"], scores["tree_tree"]) > 20


def test_published_test_sets_are_used(tables):
    write_csv(
        tables / "predictions.csv", ["ID", "split", "cycle"], [("class0/p0", "class", c) for c in (1, 2)]
    )
    assert encsel.evaluate(tables, trees=5).cycles == 2


def test_a_greedy_pair_is_the_best_pair():
    times = np.random.default_rng(0).exponential(size=(30, 7))
    best = min(combinations(range(7), 2), key=lambda pair: times[:, pair].min(axis=1).sum())
    assert sorted(greedy_portfolio(times, 2)) == list(best)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("class0,p0,tree_tree,3", ":242: this is a second time"),
        ("class0,new,tree_tree,fast", ":242: expected a number"),
        ("class0,new,tree_tree,3", "class0/new has no time for gpw_gpw"),
    ],
)
def test_bad_times(tables, row, message):
    with (tables / "times_par10_to3600.csv").open("a") as file:
        file.write(row + "\n")
    with pytest.raises(CombiError, match=message):
        encsel.evaluate(tables)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cores": 2}, "more than one core"),
        ({"split": "x"}, "class or instance"),
        ({"features": "f"}, "features-f"),
    ],
)
def test_options_are_refused_by_name(tables, options, message):
    with pytest.raises(CombiError, match=message):
        encsel.evaluate(tables, **options)


@pytest.mark.parametrize(
    ("data", "split", "published"), [("journal", "class", 17.15), ("journal", "instance", 17.84)]
)
def test_tree_tree_scores_as_the_authors_published(combi_data, data, split, published):
    evaluation = encsel.evaluate(combi_data / "encsel" / "paper" / data, split, trees=1)
    assert evaluation.relative_par10["tree_tree"] == pytest.approx(published, abs=0.01)
