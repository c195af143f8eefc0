import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from encsel.cli import app

EXAMPLES = Path(__file__).parent.parent / "examples"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.parametrize("encoding", ["auto", "tree", "mdd", "ggpw"])
def test_solve_reports_json(encoding):
    report = json.loads(run("solve", EXAMPLES / "knapsack.opb", "--json", "--encoding", encoding).stdout)
    assert (report["status"], report["objective"]) == ("OPTIMAL", -309)
    assert [name for name, value in report["solution"].items() if value] == ["x1", "x2", "x3", "x4", "x6"]
    assert encoding == "auto" or list(report["encodings"]) == [encoding]


def test_solve_prints_the_solution_and_then_the_status():
    lines = run("solve", EXAMPLES / "money.fzn").stdout.splitlines()
    assert lines[:3] == ["send = [9, 5, 6, 7];", "more = [1, 0, 8, 5];", "money = [1, 0, 6, 5, 2];"]
    assert lines[3].startswith("SAT (")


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
        (["solve", EXAMPLES / "money.fzn", "--threads", 2], "UnsupportedError"),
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
