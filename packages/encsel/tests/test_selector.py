import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import combicore
import encsel
from combicore import CombiError
from encsel.learners.methods import METHODS
from encsel.selection.selector import shipped_selector

HERE = Path(__file__).parent


def subset_sum(terms):
    """A disequality keeps branch and bound out, so the problem is always encoded."""
    model = combicore.Model()
    items = [model.bool_var(f"x{number}") for number in range(terms)]
    model.add(sum((3 + number % 7) * item for number, item in enumerate(items)) == 2 * terms)
    model.add(items[0] != items[1])
    return model


def planted():
    """`gswc` wins on short sums and `ggpw` on long ones."""
    lengths = np.tile([8, 9, 30, 31], 10)
    times = np.column_stack([np.where(lengths < 20, 1, 50), np.where(lengths < 20, 50, 1), 60 + 0 * lengths])
    names, features = [f"p{row}" for row in range(40)], np.column_stack([lengths, 0 * lengths]) + 0.0
    columns = ["gswc_gswc", "ggpw_ggpw", "gmto_gmto"], times + 0.0, 100, ["pb_n_max", "generic_cost_terms"]
    return encsel.Scenario(HERE, names, names, *columns, features, np.zeros(40), {})


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("terms", "name"), [(8, "gswc"), (30, "ggpw")])
def test_a_saved_selector_drives_every_way_to_encode(tmp_path, method, terms, name):
    path, model = tmp_path / "selector", subset_sum(terms)
    encsel.train(planted(), method, trees=20).save(path)
    results = (
        encsel.solve(model, selector=path),
        encsel.solve(model, threads=4, selector=path),
        encsel.solve_all(model, solution_limit=2, selector=path),
        encsel.Solver(model, selector=path).solve(),
    )
    assert {result.status for result in results} == {"SAT"}
    assert {result.configuration for result in results} == {f"{name}_{name}"}
    assert encsel.encode(model, selector=path).cnf == encsel.encode(model, name).cnf
    constraint = range(1, terms + 1), range(5, terms + 5), "<=", 4 * terms
    assert encsel.encode_linear(*constraint, selector=path) == encsel.encode_linear(*constraint, name)


def test_explain_names_the_feature_that_decides():
    explanation = encsel.explain(subset_sum(30), encsel.train(planted(), trees=20))
    assert list(explanation.scores) == ["ggpw_ggpw", "gswc_gswc", "gmto_gmto"]
    assert (explanation.choice, explanation.boolean_sums) == ("ggpw_ggpw", 1)
    assert [reason[:3] for reason in explanation.reasons] == [("pb_n_max", 30, 9)]
    assert encsel.explain(combicore.Model()).scores == {}


def test_the_shipped_selector_is_the_default():
    model = subset_sum(60)
    choice = encsel.explain(model).choice
    assert choice in shipped_selector().portfolio
    assert encsel.solve(model).configuration == choice
    assert encsel.encode(model).cnf == encsel.encode(model, choice).cnf
    constraint = range(1, 61), range(5, 65), "<=", 700
    assert encsel.encode_linear(*constraint) == encsel.encode_linear(*constraint, selector=shipped_selector())


def test_the_shipped_selector_fits_its_timings_and_needs_no_scikit_learn():
    scenario, selector = encsel.read_scenario(HERE.parent / "timings"), shipped_selector()
    assert selector.feature_names == scenario.feature_names == list(encsel.extract_features(subset_sum(8)))
    chosen = np.take_along_axis(scenario.times, selector.rule.choose(scenario.features), axis=1)
    assert chosen.sum() < scenario.times.sum(axis=0).min()
    program = "import sys, encsel; assert encsel.explain(sys.argv[1]).scores and 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", program, HERE.parent / "examples" / "money.fzn"], check=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"feature_names": ["pb_n_max", "colour"]}, "needs the feature 'colour'"),
        ({"configurations": ["clasp", "ggpw", "mdd"]}, "no encoding named 'clasp'"),
    ],
)
def test_a_selector_for_other_things_cannot_drive_the_solver(change, message):
    with pytest.raises(CombiError, match=message):
        encsel.solve(subset_sum(8), selector=encsel.train(replace(planted(), **change), trees=2))


def test_an_encoding_and_a_selector_exclude_each_other():
    with pytest.raises(CombiError, match="not both"):
        encsel.solve(subset_sum(8), encoding="mdd", selector=shipped_selector())


def test_the_authors_tables_give_a_selector_that_runs(combi_data):
    selector = encsel.train(combi_data / "encsel" / "paper" / "journal", trees=5)
    assert encsel.solve(subset_sum(30), selector=selector).configuration in encsel.CONFIGURATIONS


@pytest.mark.parametrize("method", METHODS)
def test_format_1_opens(method):
    selector = encsel.Selector.load(HERE / "stored" / f"selector-1-{method}.npz")
    assert selector.method == method
    assert [encsel.explain(subset_sum(terms), selector).choice for terms in (8, 30)] == [
        "gswc_gswc",
        "ggpw_ggpw",
    ]


def later_header(header):
    return np.frombuffer(json.dumps(json.loads(header.tobytes()) | {"version": 2}).encode(), np.uint8)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("header", later_header, "later release"),
        ("votes.children", np.zeros_like, "damaged"),
        ("neighbours.features", lambda features: features + 9, "damaged"),
        ("neighbours.costs", lambda costs: costs[:, :2], "damaged"),
        ("portfolio", lambda columns: columns + 5, "damaged"),
        ("typical", lambda values: values.astype(object), "damaged"),
    ],
)
def test_damage_is_named(tmp_path, name, change, message):
    arrays = dict(np.load(HERE / "stored" / "selector-1-default.npz"))
    np.savez(tmp_path / "s.npz", **arrays | {name: change(arrays[name])})
    with pytest.raises(CombiError, match=message):
        encsel.Selector.load(tmp_path / "s.npz")


@pytest.mark.parametrize("length", [0, 10, 900, -30])
def test_a_file_cut_short(tmp_path, length):
    (tmp_path / "s.npz").write_bytes((HERE / "stored" / "selector-1-default.npz").read_bytes()[:length])
    with pytest.raises(CombiError, match="damaged"):
        encsel.Selector.load(tmp_path / "s.npz")
