import json
import random
from pathlib import Path

import pytest
from encsel_brute_force import expected_answer, random_model
from pysat.formula import CNF
from pysat.solvers import Solver
from typer.testing import CliRunner

import encsel
from combicore import CombiError
from encsel.cli import app
from encsel.translate import views

EXAMPLES = Path(__file__).parent.parent / "examples"
MONEY = {"send": [9, 5, 6, 7], "more": [1, 0, 8, 5], "money": [1, 0, 6, 5, 2]}


def run(*arguments, typed=None):
    return CliRunner().invoke(app, list(map(str, arguments)), typed)


def model_of(clauses):
    with Solver("minisat22", bootstrap_with=clauses) as solver:
        return solver.get_model() if solver.solve() else None


@pytest.mark.parametrize("order_size", [4096, 3])
def test_random_models_come_back_through_a_saved_map(order_size, monkeypatch, tmp_path):
    monkeypatch.setattr(views, "_ORDER_SIZES", (order_size,))
    for seed in range(order_size, order_size + 80):
        model, free, defined = random_model(random.Random(seed))
        status, best = expected_answer(model, free, defined)
        cnf, variable_map = encsel.encode(model, bound=best)
        literals = model_of(cnf.to_lists())
        assert (literals is None) == (status == "UNSAT"), seed
        if literals is not None:
            variable_map.save(tmp_path / "map.json")
            result = encsel.VariableMap.load(tmp_path / "map.json").decode(literals)
            assert (model.is_solution(result.values), result.objective) == (True, best)
        if best is not None:
            better = best + (1 if model.objective.maximize else -1)
            assert model_of(encsel.encode(model, bound=better).cnf.to_lists()) is None


@pytest.fixture
def encoded(tmp_path):
    """The path of the map, and a model of the formula as text."""
    assert run("encode", EXAMPLES / "money.fzn", "-o", tmp_path / "m.cnf").exit_code == 0
    return tmp_path / "m.cnf.map.json", " ".join(
        map(str, model_of(CNF(from_file=tmp_path / "m.cnf").clauses))
    )


@pytest.mark.parametrize(
    "form",
    [
        "c 12 restarts\nc\ns SATISFIABLE\nv {}\nv 0\nc exit 10\n",
        "SAT\r\n{} 0\r\n",
        "{} 0",
        "conflicts : 3\nSATISFIABLE\n{}",
    ],
)
def test_answers_as_solvers_write_them(form, encoded, tmp_path):
    (tmp_path / "answer").write_text(form.format(encoded[1]))
    report = json.loads(run("decode", encoded[0], tmp_path / "answer", "--json").stdout)
    assert (report["status"], report["solution"]) == ("SAT", MONEY)


@pytest.mark.parametrize(
    ("text", "status"),
    [("s UNSATISFIABLE\n", "UNSAT"), ("UNSAT", "UNSAT"), ("s UNKNOWN", "UNKNOWN"), ("INDET", "UNKNOWN")],
)
def test_answers_without_a_model(text, status, encoded, tmp_path):
    (tmp_path / "answer").write_text(text)
    assert encsel.decode(encoded[0], tmp_path / "answer").status == status


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s SATISFIABLE\n", "no literals"),
        ("", "no literals"),
        ("v -1 0", "not a solution"),
        ("v 999999 0", "has only"),
    ],
)
def test_wrong_answers_are_refused(text, message, encoded, tmp_path):
    (tmp_path / "answer").write_text(text)
    with pytest.raises(CombiError, match=f"answer: .*{message}"):
        encsel.decode(encoded[0], tmp_path / "answer")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"version":1', '"version":2'), "later release"),
    ],
)
def test_bad_maps_are_refused(damage, message, encoded):
    encoded[0].write_text(damage(encoded[0].read_text()))
    with pytest.raises(CombiError, match=message):
        encsel.VariableMap.load(encoded[0])


def test_an_answer_on_standard_input(encoded):
    assert "more = [1, 0, 8, 5];" in run("decode", encoded[0], "-", typed=encoded[1]).stdout


def test_a_map_of_version_1_still_opens():
    variable_map = encsel.VariableMap.load(Path(__file__).parent / "stored" / "variable-map-1.json")
    assert variable_map.decode([1, -2, 3]).solution == {"x": 4, "flags": [True]}


def test_the_problem_is_never_overwritten(tmp_path):
    (tmp_path / "m.opb").write_text("+1 x1 >= 1;")
    assert run("encode", tmp_path / "m.opb", "-o", tmp_path / "m.opb").exit_code == 2
    assert (tmp_path / "m.opb").read_text() == "+1 x1 >= 1;"
