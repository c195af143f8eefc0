import subprocess
import sys
from pathlib import Path

import pytest
from dplastar_asking import report, run

EXAMPLES = Path(__file__).parents[1] / "examples"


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
