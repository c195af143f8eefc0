import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from dplastar.cli import app

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def report(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status).stdout)


@pytest.mark.parametrize("name", ["alarm.pl", "dice.pl", "routes.pl"])
def test_query_prints_as_problog_does(name):
    pytest.importorskip("problog")
    theirs = subprocess.run(
        [sys.executable, "-m", "problog", EXAMPLES / name], capture_output=True, text=True
    )
    assert run("query", EXAMPLES / name).stdout == theirs.stdout


def test_an_approximate_answer_is_shown_as_bounds():
    [exact] = report("query", EXAMPLES / "routes.pl")["answers"]
    [bounded] = report("query", EXAMPLES / "routes.pl", "--top-k", 1)["answers"]
    assert exact["lower"] == exact["probability"] == exact["upper"]
    assert bounded["lower"] < exact["probability"] < bounded["upper"]
    assert (exact["exact"], bounded["exact"]) == (True, False)
    assert "[0.504, 1]" in run("query", EXAMPLES / "routes.pl", "--top-k", 1).stdout


def test_explain_draws_trees():
    assert run("explain", EXAMPLES / "alarm.pl", "-q", "calls(north)", "--top-k", 1).stdout.splitlines()[
        1:
    ] == [
        "calls(north)  (p = 0.05)",
        "├─ neighbour(north)",
        "└─ \\+alarm",
    ]
    [proof] = report("explain", EXAMPLES / "routes.pl", "--top-k", 1)["proofs"]
    assert [row["probability"] for row in proof["tree"] if row["probability"]] == [0.9, 0.7, 0.8]


def test_mpe_and_sample():
    assert report("mpe", EXAMPLES / "alarm.pl")["queries"] == {"burglary": True, "earthquake": False}
    samples = report("sample", EXAMPLES / "alarm.pl", "-n", 20, "--seed", 1)["samples"]
    assert samples == report("sample", EXAMPLES / "alarm.pl", "-n", 20, "--seed", 1)["samples"]
    assert ["burglary"] in samples


def test_errors_have_problogs_kinds(tmp_path):
    path = tmp_path / "bad.pl"
    path.write_text("a :- writeln(hello), b.\nquery(a).")
    error = report("query", path, status=2)["error"]
    assert error["kind"] == "UnknownClause"
    assert error["message"].startswith(f"{path}:1:1: ")
    assert report("query", tmp_path / "missing.pl", status=2)["error"]["kind"] == "FileError"


def test_query_does_not_import_torch():
    script = (
        "import dplastar, sys; dplastar.Program('a. query(a).').query(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_training_reads_an_npz_file(tmp_path):
    images, labels, path = np.zeros((8, 28, 28), np.uint8), np.zeros(8, np.uint8), tmp_path / "digits.npz"
    np.savez(path, x_train=images, y_train=labels, x_test=images, y_test=labels)
    assert report("train", "addition", "--digits", 2, "--data", path, "--epochs", 20)["test_accuracy"] == 1
    np.savez(path, x_train=images, y_train=labels)
    assert "no array named x_test" in run("train", "addition", "--data", path, status=2).stderr
    path.write_text("1,2,3")
    assert "not an .npz file" in run("train", "addition", "--data", path, status=2).stderr
