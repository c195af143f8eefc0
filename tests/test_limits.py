"""Small files that describe something vast end at once, in a process with little memory."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

MEMORY_BYTES = 3 * 2**30
SQUARES = "".join(f"var int: x{i + 1}; constraint int_times(x{i}, x{i}, x{i + 1});" for i in range(40))
SOLVE, QUERY, DEDUPE = "encsel solve", "dplastar query", "noisycc dedupe --dry-run"
CASES = {
    "variables.cnf": ("satclr augment -o view.cnf", "p cnf 2000000000 1\n1 -2000000000 0", ""),
    "clauses.cnf": ("satclr augment -o view.cnf", "p cnf 2 2000000000\n1 0", "holds 1"),
    "header.opb": (SOLVE, "* #variable= 2000000000 #constraint= 1\n+1 x1 >= 1;", "unused variables"),
    "array.fzn": (SOLVE, "array [1..2000000000] of int: x = [1]; solve satisfy;", "but has 1"),
    "squares.fzn": (SOLVE, f"var 2..3: x0; {SQUARES} solve satisfy;", "65,536 bits"),
    "brackets.pl": (QUERY, f"a({'f(' * 50_000}x{')' * 50_000}). query(a(_)).", ""),
    "digits.pl": (QUERY, f"a({'9' * 10**6}).", "1,048,576 bits"),
    "doubling.pl": (QUERY, "d(0, x). d(N, f(T, T)) :- N > 0, M is N - 1, d(M, T). query(d(60, _)).", "parts"),
    "alias.pl": (QUERY, ":- use_module(library(lists), [member/2000000000 as m]).", "1,000 arguments"),
    "ragged.csv": (DEDUPE, ",".join(map(str, range(5000))) + "\na,b" * 200_000, "short rows"),
    "twins.csv": (DEDUPE, "name," * 20_000 + "id\n" + "a," * 20_000 + "1", ""),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.xdist_group(CASES[name][0].split()[0])) for name in CASES]
)
def test_a_vast_claim_is_cheap_or_refused(name, tmp_path, monkeypatch):
    command, text, cause = CASES[name]
    program, *arguments = command.split()
    (tmp_path / name).write_text(text)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread would reserve some of the memory
    run = subprocess.run(
        [Path(sys.executable).with_name(program), *arguments, name],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES)),
    )
    assert (run.returncode, cause in run.stderr) == (2 if cause else 0, True), run.stderr
