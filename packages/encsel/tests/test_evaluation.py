import csv
import random

import pytest

import encsel
from combicore import CombiError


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


def test_two_cores_take_the_faster_of_a_pair(tables):
    evaluation = encsel.evaluate(tables, "each-class", cores=2, trees=5, methods=["default"])
    assert (evaluation.cycles, evaluation.cores) == (10, 2)
    assert evaluation.relative_par10["single_best"] == 1
    assert evaluation.intervals["default"] == pytest.approx((1.5, 1.5))
    assert evaluation.portfolio_par10[1:] == [1, 1]


def test_importance_and_plots(tables):
    evaluation = encsel.evaluate(tables, cycles=2, trees=5, importance=True)
    assert list(evaluation.importance) == ["size", "gap"]
    assert evaluation.importance["size"] > 20
    assert evaluation.importance["gap"] == pytest.approx(0)
    paths = encsel.plot_evaluation(evaluation, tables / "new" / "plots")
    assert [path.name for path in paths] == ["cycles.png", "portfolio.png", "importance.png"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)


def test_repeats_are_averaged_and_hopeless_instances_dropped(tables):
    with (tables / "times_par10_to3600.csv").open("a") as file:
        file.write("class0,p0,gpw_gpw,50\n")
        file.writelines(f"z,hard,{name},36000\n" for name in ("tree_tree", "mdd_mdd", "gpw_gpw"))
    scenario = encsel.read_scenario(tables)
    assert (len(scenario.instances), scenario.times[0, 0]) == (80, 75)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("class0,p0,tree_tree,-3", ":242: expected a time"),
        ("class0,p0,tree_tree,36001", ":242: a time is at most 36000"),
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
        ({"methods": ["x"]}, "no method named"),
        ({"split": "x"}, "one of class, instance"),
        ({"features": "f"}, "features-f"),
    ],
)
def test_options_are_refused_by_name(tables, options, message):
    with pytest.raises(CombiError, match=message):
        encsel.evaluate(tables, **options)


@pytest.mark.parametrize(
    ("data", "split", "single_best", "tree_tree"),
    [
        ("journal", "class", 25.40, 17.15),
        ("journal", "instance", 13.87, 17.84),
        ("cp2022", "class", 21.91, 18.99),
        ("cp2022", "instance", 10.14, 18.60),
    ],
)
def test_baselines_score_as_the_authors_published(combi_data, data, split, single_best, tree_tree):
    folder = combi_data / "encsel" / "paper" / data
    scores = encsel.evaluate(folder, split, trees=1, methods=["neighbours"]).relative_par10
    assert (scores["single_best"], scores["tree_tree"]) == pytest.approx((single_best, tree_tree), abs=0.01)
