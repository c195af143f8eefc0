"""Whole processes on a tiny problem, where starting is all the work."""

import json
import sys
from pathlib import Path

from benchkit import Row, race, time_command

HERE = Path(__file__).parent
PEER = """
import json, sys
sys.path.insert(0, sys.argv[1])
import encsel, peer_cpmpy
status, objective = peer_cpmpy.solve(encsel.read_model(sys.argv[2]), "pysat:cadical195")
print(json.dumps({"status": status, "objective": objective}))
"""


def agree(ours, theirs):
    return json.loads(theirs).items() <= json.loads(ours).items()


def rows(setting):
    timing = time_command(["encsel", "--help"])
    yield Row("encsel --help", "s", timing.seconds, target="0.3 s", peak_mb=timing.peak_mb)
    path = HERE.parent / "examples" / "knapsack.opb"
    ours = time_command(["encsel", "solve", path, "--json"])
    theirs = time_command([sys.executable, "-c", PEER, HERE, path], timeout=20)
    yield race(f"encsel solve {path.name}", ours, "CPMpy, PySAT", theirs, agree, target="1.5 s")
