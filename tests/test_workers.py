"""Threads, and forked or spawned workers, give the results of a plain call."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

JOBS = Path(__file__).with_name("worker_jobs.py")


@pytest.mark.parametrize(
    "package",
    [
        pytest.param(name, marks=pytest.mark.xdist_group(name))
        for name in ("combicore", "dplastar", "encsel", "noisycc", "satclr")
    ],
)
def test_workers_agree_with_a_plain_call(package):
    # A fresh process whose thread pools have started, as a fork inherits them half alive.
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    run = subprocess.run(
        [sys.executable, JOBS, package], env=environment, capture_output=True, text=True, timeout=600
    )
    assert run.stdout.split() == ["fork", "spawn", "threads"], run.stderr
