"""Whole processes on a tiny formula, where starting is all the work."""

import sys
from pathlib import Path

from benchkit import Row, time_command

EXAMPLE = Path(__file__).parents[1] / "examples" / "pigeons.cnf"


def rows(setting):
    timing = time_command(["satclr", "--help"])
    yield Row("satclr --help", "s", timing.seconds, target="0.3 s", peak_mb=timing.peak_mb)
    ours = time_command(["satclr", "embed", EXAMPLE, "-o", setting.output / "example.npy"])
    floor = time_command([sys.executable, "-c", "import torch"], repeats=2, warm_up=False)
    yield Row(
        f"satclr embed {EXAMPLE.name}",
        "s",
        ours.seconds,
        "import torch",
        floor.seconds,
        target="1.5 s more than torch's import",
        peak_mb=ours.peak_mb,
        peer_peak_mb=floor.peak_mb,
    )
