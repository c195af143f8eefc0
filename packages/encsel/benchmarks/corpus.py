"""The instances that the sections run on."""

import csv
import os
from pathlib import Path

from generated import write_instances

import encsel
from encsel.collecting.trial import load_kernels as load_encodings

EXAMPLES = Path(__file__).parent.parent / "examples"
SETTLED = ("SAT", "UNSAT", "OPTIMAL")
ORIGIN = "the MiniZinc Benchmark Suite and RoundingSat's test instances"
QUICK_STRIDE = 64


def instances(setting):
    """Each path with its known status and objective, or None. ENCSEL_STRIDE=N takes every N-th."""
    folder = setting.data("encsel/instances", ORIGIN)
    if not folder:
        return dict.fromkeys(write_instances(setting.output)[:: 3 if setting.quick else 1])
    with (folder / "answers.csv").open() as file:
        rows = list(csv.DictReader(file))
    stride = int(os.environ.get("ENCSEL_STRIDE") or (QUICK_STRIDE if setting.quick else 1))
    return {folder / row["file"]: _answer(row) for row in rows[::stride]}


def load_kernels():
    """Those of the encodings, the selector and branch and bound, so that no timed run loads one."""
    load_encodings()
    for name in ("money.fzn", "knapsack.opb"):
        encsel.solve(EXAMPLES / name)
        encsel.encode(EXAMPLES / name)


def _answer(row):
    objective = int(row["objective"]) if row["status"] == "OPTIMAL" else None
    return (row["status"], objective) if row["status"] in SETTLED else None
