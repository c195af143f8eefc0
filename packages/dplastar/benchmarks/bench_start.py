"""Whole commands: the first run on a machine, and later ones."""

import sys
import tempfile
from pathlib import Path

from exact_programs import grid, smokers

from benchkit import Row, race, time_command

ALARM = Path(__file__).parents[1] / "examples" / "alarm.pl"
EVERY_KERNEL = """
import dplastar, sys
for text in sys.argv[1:]:
    program = dplastar.Program(text)
    program.query(), program.query(top_k=2), program.most_probable()
"""


def rows(setting):
    if not setting.quick:
        with tempfile.TemporaryDirectory() as cache:
            command = [
                "env",
                f"NUMBA_CACHE_DIR={cache}",
                sys.executable,
                "-c",
                EVERY_KERNEL,
                grid(10),
                smokers(10),
            ]
            cold = time_command(command, repeats=1, warm_up=False)
        yield Row(
            "cold start, compiling every kernel", "s", cold.seconds, target="60 s", peak_mb=cold.peak_mb
        )
    usage = time_command(["dplastar", "--help"])
    yield Row("dplastar --help", "s", usage.seconds, target="0.3 s", peak_mb=usage.peak_mb)
    larger = setting.output / "grid.pl"
    larger.write_text(grid(5 if setting.quick else 6))
    for name, path, target in (("alarm.pl", ALARM, "1.5 s"), ("a grid", larger, "")):
        ours, theirs = time_command(["dplastar", "query", path]), time_command(["problog", path], 1, False)
        yield race(f"dplastar query on {name}, warm", ours, "problog", theirs, str.__eq__, target)
