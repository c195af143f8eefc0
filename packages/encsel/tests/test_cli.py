import json
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest
from typer.testing import CliRunner

from encsel.cli import app
from encsel.encodings.configuration import NAMES

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize("encoding", ["auto", *NAMES])
def test_solve_reports_json(encoding):
    report = json.loads(run("solve", EXAMPLES / "knapsack.opb", "--json", "--encoding", encoding).stdout)
    assert (report["status"], report["objective"]) == ("OPTIMAL", -309)
    assert [name for name, value in report["solution"].items() if value] == ["x1", "x2", "x3", "x4", "x6"]
    assert encoding == "auto" or list(report["encodings"]) == [encoding]


def test_solve_prints_the_solution_and_then_the_status():
    lines = run("solve", EXAMPLES / "money.fzn").stdout.splitlines()
    assert lines[:3] == ["send = [9, 5, 6, 7];", "more = [1, 0, 8, 5];", "money = [1, 0, 6, 5, 2];"]
    assert lines[3].startswith("SAT (")


def test_opb_is_answered_in_the_competition_form():
    lines = run("solve", EXAMPLES / "knapsack.opb").stdout.splitlines()
    costs = [int(line[2:]) for line in lines if line.startswith("o ")]
    assert costs == sorted(set(costs), reverse=True)
    assert costs[-1] == -309
    assert lines[-2:] == ["s OPTIMUM FOUND", "v x1 x2 x3 x4 -x5 x6 -x7 -x8 -x9 -x10"]
    assert {line[:2] for line in lines} == {"o ", "c ", "s ", "v "}


@pytest.mark.parametrize(
    ("text", "options", "answer"),
    [
        ("+1 x1 >= 1;", [], "s SATISFIABLE"),
        ("+1 x1 >= 2;", [], "s UNSATISFIABLE"),
        ("+1 x1 >= 1;", ["--time-limit", 0], "s UNKNOWN"),
    ],
)
def test_other_competition_answers(text, options, answer, tmp_path):
    (tmp_path / "m.opb").write_text(text)
    assert answer in run("solve", tmp_path / "m.opb", *options).stdout.splitlines()


def test_termination_prints_the_best_solution(tmp_path):
    holes = 14
    places = [[f"x{pigeon * holes + hole + 1}" for hole in range(holes)] for pigeon in range(holes + 1)]
    pairs = [f"+1 ~{a} +1 ~{b} >= 1;" for hole in zip(*places, strict=True) for a, b in combinations(hole, 2)]
    cost = " ".join("+1 " + " ".join(f"~{place}" for place in row) for row in places)
    (tmp_path / "m.opb").write_text("\n".join([f"min: {cost};", *pairs]))
    command = [sys.executable, "-m", "encsel", "solve", tmp_path / "m.opb", "--encoding", "tree"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline().startswith("o ")
        process.terminate()
        assert "s SATISFIABLE" in process.stdout.read().splitlines()
    assert process.returncode == 0


def test_all_solutions_are_listed(tmp_path):
    (tmp_path / "m.fzn").write_text("var 1..3: x :: output_var; solve satisfy;")
    report = json.loads(run("solve", tmp_path / "m.fzn", "--all", "--json").stdout)
    assert (sorted(each["x"] for each in report["solutions"]), report["stopped_by"]) == ([1, 2, 3], None)
    assert "2 solutions, stopped by solutions" in run("solve", tmp_path / "m.fzn", "--solutions", 2).stdout


def test_explain_and_evaluate_print_tables(tmp_path):
    assert "adds to the lead" in run("explain", EXAMPLES / "money.fzn").stdout
    outcome = run(
        "evaluate", EXAMPLES / "timings", "--cycles", 2, "--trees", 5, "--cores", 2, "--plots", tmp_path
    )
    assert "2 splits by class, 2 cores" in outcome.stdout
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_evaluate_reports_four_selectors():
    outcome = run(
        "evaluate", EXAMPLES / "timings", "--split", "instance", "--cycles", 2, "--trees", 5, "--json"
    )
    assert list(json.loads(outcome.stdout)["relative_par10"]) == [
        "single_best",
        "tree_tree",
        "pairwise",
        "default",
    ]


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        (["solve", "missing.fzn"], "FileError"),
        (["solve", EXAMPLES / "money.fzn", "--threads", 0], "InputError"),
        (["evaluate", EXAMPLES], "FileError"),
    ],
)
def test_errors_have_status_2_and_a_kind(arguments, kind):
    outcome = run(*arguments, "--json")
    assert (outcome.exit_code, json.loads(outcome.stdout)["error"]["kind"]) == (2, kind)


@pytest.mark.parametrize(("module", "unwanted"), [("encsel.cli", "numpy"), ("encsel.pipeline", "sklearn")])
def test_imports_stay_light(module, unwanted):
    program = f"import sys, {module}; sys.exit({unwanted!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
