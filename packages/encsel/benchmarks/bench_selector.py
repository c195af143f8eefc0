"""The selectors on the authors' journal tables and their splits, beside the figures they published."""

from pathlib import Path

import encsel
from benchkit import Row

PUBLISHED = {"class": 11.00, "instance": 4.43}
TREES = 25  # the command's default of 200 would take this section alone past ten minutes
CYCLES, QUICK_CYCLES = 50, 5
UNIT = "PAR10 / virtual best"


def rows(setting):
    folder = setting.data("encsel/paper/journal", "github.com/felixvuo/lease-data")
    cycles = QUICK_CYCLES if setting.quick else CYCLES
    for split, published in PUBLISHED.items():
        tables = folder or Path(__file__).parent.parent / "examples" / "timings"
        scores = encsel.evaluate(tables, split, cycles=cycles, trees=TREES).relative_par10
        for name in ("pairwise", "default"):
            case = f"{name} by {split}, {cycles} splits, {TREES} trees"
            yield Row(case, UNIT, scores[name], "always tree_tree", scores["tree_tree"])
            if folder and cycles == CYCLES:
                yield Row(case, UNIT, scores[name], "the authors, as published", published)
