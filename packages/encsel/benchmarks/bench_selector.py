"""The learners on the authors' tables and their splits, beside the figures that they published."""

from pathlib import Path

import encsel
from benchkit import Row

CYCLES, QUICK_CYCLES = 50, 2
UNIT = "PAR10 / virtual best"
# The tables, the split, the authors' figure, and our targets on one core and on two.
CASES = [
    ("journal", "instance", 4.43, "2.2", "1.8"),
    ("journal", "class", 11.00, "10.0", "5.5"),
    ("cp2022", "instance", 5.18, "", ""),
    ("cp2022", "class", 13.75, "", ""),
]
METHODS = {"journal": ["pairwise", "neighbours", "lightgbm", "default"], "cp2022": ["pairwise", "default"]}


def interval(evaluation, method):
    return "95% interval {:.2f} to {:.2f}".format(*evaluation.intervals[method])


def rows(setting):
    folder = setting.data("encsel/paper", "github.com/felixvuo/lease-data and cp2022-pbli-sat")
    cycles, trees = (QUICK_CYCLES, 20) if setting.quick else (CYCLES, 200)
    for data, split, published, target, pair_target in CASES if folder else CASES[:2]:
        scenario = encsel.read_scenario(
            folder / data if folder else Path(__file__).parents[1] / "examples/timings"
        )
        case, is_plotted = (
            f"{data if folder else 'synthetic'}, by {split}",
            (data, split) == ("journal", "class"),
        )
        one = encsel.evaluate(scenario, split, 1, None, cycles, trees, 0, METHODS[data], is_plotted)
        if is_plotted:
            encsel.plot_evaluation(one, setting.output)
        beside = ("the authors", published) if folder and cycles == CYCLES else ("", None)
        for name, score in one.relative_par10.items():
            goal = target * (name == "default")
            yield Row(f"{case}: {name}", UNIT, score, *beside, target=goal, note=interval(one, name))
        if pair_target:
            two = encsel.evaluate(scenario, split, 2, None, cycles, trees, 0, ["default"])
            scores = two.relative_par10["default"], "the best fixed pair", two.relative_par10["single_best"]
            yield Row(
                f"{case}: default, two cores",
                UNIT,
                *scores,
                target=pair_target,
                note=interval(two, "default"),
            )
