"""Through MiniZinc itself, which must be on the PATH."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from encsel.cli import app

EXAMPLES = Path(__file__).parent.parent / "examples"
needs_minizinc = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs MiniZinc on the PATH")

GLOBALS = """include "globals.mzn";
array [1..4] of var 1..4: next;  array [1..4] of var 1..4: before;  array [0..1, 2..3] of var bool: grid;
array [1..3] of var 0..4: start;  var set of 1..4: low;  var int: total;
constraint circuit(next) /\\ inverse(next, before) /\\ table([next[1], next[2]], [| 2, 3 | 3, 1 | 4, 3 |]);
constraint cumulative(start, [2, 2, 3], [1, 1, 2], 2) /\\ increasing(start) /\\ max(start) <= 2;
constraint regular([1 + g | g in grid], 2, 2, [| 1, 2 | 1, 0 |], 1, {2}) /\\ count(grid, true) = 2;
constraint forall(i in 1..4)(i in low <-> next[i] < i) /\\ total = sum(i in 1..4)(i * (i in low)) + card(low);
solve satisfy;"""
RULER = """include "alldifferent.mzn";  int: n;  array [1..n] of var 0..n * n: mark;
constraint mark[1] = 0 /\\ forall(i in 2..n)(mark[i - 1] < mark[i]);
constraint alldifferent([mark[j] - mark[i] | i, j in 1..n where i < j]);
solve minimize mark[n];  output ["\\(mark[n])"];"""


@pytest.fixture
def minizinc(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert CliRunner().invoke(app, ["register"]).exit_code == 0

    def run(model, *flags, solver="encsel"):
        if isinstance(model, str):
            (tmp_path / "model.mzn").write_text(model)
            model = tmp_path / "model.mzn"
        command = ["minizinc", "--solver", solver, *map(str, flags), model]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ)
        return done.stdout if done.returncode == 0 else done.stderr

    return run


@needs_minizinc
def test_all_solutions_of_a_model_with_data(minizinc):
    *solutions, end = minizinc(EXAMPLES / "queens.mzn", "-a", "-f", EXAMPLES / "queens.dzn").split("-" * 10)
    assert (len(set(solutions)), end.strip()) == (92, "=" * 10)


@needs_minizinc
def test_globals_sets_and_arrays_of_two_dimensions(minizinc):
    *solutions, _ = minizinc(GLOBALS, "-a", "--output-mode", "json").split("-" * 10)
    found = list(map(json.loads, solutions))
    tours = {(tuple(each["next"]), each["total"]) for each in found}
    assert tours == {((2, 3, 4, 1), 5), ((3, 1, 4, 2), 8), ((4, 3, 1, 2), 9)}
    assert {str(each["grid"]) for each in found} == {
        "[[True, False], [False, True]]",
        "[[False, True], [False, True]]",
    }
    assert len(found) == 6


@needs_minizinc
def test_optimising_on_threads_with_statistics(minizinc):
    lines = minizinc(RULER, "-D", "n=6", "-a", "-p", 2, "-r", 7, "-s", "--encoding", "mdd").splitlines()
    lengths = [int(line) for line in lines if line.isdigit()]
    assert lengths == sorted({*lengths, 17}, reverse=True)
    assert {"=" * 10, "%%%mzn-stat: objective=17"} <= set(lines)


@needs_minizinc
def test_limits_claim_no_proof(minizinc):
    assert minizinc("var 1..9: x; solve satisfy;", "-n", 3).split().count("-" * 10) == 3
    assert "=" * 10 not in minizinc(RULER, "-D", "n=14", "-t", 1500).split()


@needs_minizinc
def test_floats_are_refused_by_name(minizinc):
    assert "floats are not supported" in minizinc("var 0.0..1.0: x; constraint x * x > 0.5; solve satisfy;")


@pytest.mark.parametrize(
    ("items", "flags", "expected"),
    [
        ("solve maximize x;", [], "x = 2;|a = array2d(0..0, 1..2, [2, 5]);|----------|=========="),
        ("constraint int_le(x, 1); solve satisfy;", [], "x = 1;|a = array2d(0..0, 1..2, [1, 5]);|----------"),
        ("constraint int_le(x, 0); solve satisfy;", ["-a"], "=====UNSATISFIABLE====="),
        ("solve satisfy;", ["-t", "1", "--memory-limit", "900"], None),
    ],
)
def test_output_protocol(items, flags, expected, tmp_path):
    declarations = (
        "var 1..2: x :: output_var; array [1..2] of var int: a :: output_array([0..0, 1..2]) = [x, 5];"
    )
    (tmp_path / "m.fzn").write_text(
        declarations + ("constraint int_le(x, 2);" * 20000 if expected is None else "") + items
    )
    output = CliRunner().invoke(app, ["flatzinc", *flags, str(tmp_path / "m.fzn")]).stdout
    assert "|".join(output.splitlines()) == (expected or "=====UNKNOWN=====")
