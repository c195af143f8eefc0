"""The instances that the sections run on."""

import csv
import os

from generated import write_instances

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


def _answer(row):
    objective = int(row["objective"]) if row["status"] == "OPTIMAL" else None
    return (row["status"], objective) if row["status"] in SETTLED else None
