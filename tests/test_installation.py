"""noisycc installs outside the checkout in both documented ways, and brings no torch."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PARTS = ["shared/combicore", "packages/noisycc"]


def run(*command, cwd):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHON"))
    }
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def from_wheels(source, folder):
    for part in PARTS:
        run(
            sys.executable,
            "-m",
            "build",
            "--no-isolation",
            "--outdir",
            folder / "dist",
            source / part,
            cwd=folder,
        )
    return sorted((folder / "dist").glob("*.whl"))


def from_git(source, folder):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "-m", "Copy", cwd=source)
    return [f"git+{source.as_uri()}#subdirectory={part}" for part in PARTS]


@pytest.mark.parametrize("requirements", [from_wheels, from_git])
def test_noisycc_installs_and_runs_alone(requirements, tmp_path):
    source, python = tmp_path / "source", tmp_path / "env/bin/python"
    for part in PARTS:
        shutil.copytree(ROOT / part, source / part, ignore=shutil.ignore_patterns("__pycache__"))
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    run(python, "-m", "pip", "install", "--no-compile", *requirements(source, tmp_path), cwd=tmp_path)
    shutil.rmtree(source)

    installed = {
        each["name"] for each in json.loads(run(python, "-m", "pip", "list", "--format=json", cwd=tmp_path))
    }
    assert not installed & {
        "torch",
        "scikit-learn",
        "python-sat",
        "matplotlib",
        "satclr",
        "encsel",
        "dplastar",
    }
    (tmp_path / "pairs.csv").write_text("a,b,1\nb,c,0\n")
    report = json.loads(run(python.with_name("noisycc"), "cluster", "pairs.csv", "--json", cwd=tmp_path))
    assert report["clusters"] == [["a", "b"], ["c"]]
