"""A full disk or a kill loses no saved work, and leaves nothing half written."""

import json
import resource
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

PACKAGES = Path(__file__).parent.parent / "packages"
# Each would change what the one before it wrote, given another number.
WRITERS = [
    "satclr generate --count 2 -o sample{}",
    "satclr augment pigeons.cnf --steps cr --seed {} -o view.cnf",
    "satclr embed pigeons.cnf --rounds {} -o rows.npy",
    "satclr pretrain --steps {} --no-probe -o model",
    "encsel encode knapsack.opb --bound -30{} -o out.cnf",
    "encsel train timings --trees {} -o selector",
    "noisycc cluster votes.csv --seed {} -o out.csv",
    f"noisycc dedupe shops.csv --judge '{sys.executable} noisy_judge.py' --budget {{}}0",
    "dplastar train addition --small --epochs 0.{} --checkpoint run",
]
FATAL_JUDGE = """
import json, os, signal, sys
for count, line in enumerate(sys.stdin, 1):
    question = json.loads(line)
    if count == int(sys.argv[1]):
        os.kill(os.getppid(), signal.SIGKILL)
        break
    print(json.dumps({"id": question["id"], "answer": count % 2}), flush=True)
"""


def executable(name):
    return Path(sys.executable).with_name(name)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def enter_examples(package, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PACKAGES / package / "examples", tmp_path / "examples"))


@pytest.mark.parametrize(
    "command",
    [
        pytest.param(each, id=" ".join(each.split()[:2]), marks=pytest.mark.xdist_group(each.split()[0]))
        for each in WRITERS
    ],
)
def test_a_full_disk_leaves_earlier_files_as_they_were(command, tmp_path, monkeypatch):
    package, _, arguments = command.partition(" ")
    enter_examples(package, tmp_path, monkeypatch)
    app = import_module(f"{package}.cli").app
    assert CliRunner().invoke(app, shlex.split(arguments.format(1))).exit_code == 0
    before = contents(tmp_path)
    with room_for(20):
        run = CliRunner().invoke(app, shlex.split(arguments.format(2)))
    assert (run.exit_code, run.stderr.startswith("Error: ")) == (2, True), run.output
    assert contents(tmp_path) == before
    assert CliRunner().invoke(app, shlex.split(arguments.format(2))).exit_code == 0


@pytest.mark.xdist_group("noisycc")
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_that_does_not_fit_is_an_error():
    command = [executable("noisycc"), "cluster", PACKAGES / "noisycc/examples/votes.csv", "--json"]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (2, "Error: [Errno 28] No space left on device\n")


@pytest.mark.xdist_group("noisycc")
def test_a_killed_deduplication_keeps_its_answers(tmp_path, monkeypatch):
    enter_examples("noisycc", tmp_path, monkeypatch)
    Path("judge.py").write_text(FATAL_JUDGE)

    def dedupe(fatal_question, budget):
        judge = shlex.join([sys.executable, "judge.py", str(fatal_question)])
        options = "--judge", judge, "--budget", str(budget), "--json"
        return subprocess.run([executable("noisycc"), "dedupe", "shops.csv", *options], capture_output=True)

    assert dedupe(30, budget=60).returncode == -9
    assert 20 <= json.loads(dedupe(1, budget=0).stdout)["queries"] < 30
    assert json.loads(dedupe(0, budget=60).stdout)["queries"] == 60


@pytest.mark.xdist_group("encsel")
def test_a_killed_collection_keeps_its_runs(tmp_path, monkeypatch):
    enter_examples("encsel", tmp_path, monkeypatch)
    program = """
import os, sys, encsel
def show(stage, done, total):
    if stage == "portfolio" and done >= int(sys.argv[1]):
        os.kill(os.getpid(), 9)
names = ["mdd", "tree", "ggpw", "gmto"]
print(encsel.collect(".", "out", configurations=names, jobs=1, on_progress=show).new_runs)
"""
    runs = [subprocess.run([sys.executable, "-c", program, n], capture_output=True) for n in ("3", "99")]
    assert runs[0].returncode == -9
    assert 1 <= int(runs[1].stdout) <= 2 * 4 - 3
