"""The shipped selector's method on its own timings, with each class left out in turn."""

from dataclasses import replace
from pathlib import Path

import encsel
from benchkit import Row, time_call

PACKAGE = Path(__file__).parent.parent


def gap_closed(scores):
    return 100 * (scores["single_best"] - scores["default"]) / (scores["single_best"] - 1)


def rows(setting):
    scenario = encsel.read_scenario(PACKAGE / "timings")
    # These are the decision and the optimisation forms of the same problems.
    scenario = replace(
        scenario, classes=[name.replace("miplib_dec", "miplib_opt") for name in scenario.classes]
    )
    for split, target in (("each-class", "60"), ("instance", "")):
        cycles, trees = (5, 20) if setting.quick else (50, 200)
        scores = encsel.evaluate(
            scenario, split, cycles=cycles, trees=trees, methods=["default"]
        ).relative_par10
        case = f"{len(scenario.instances)} problems, split by {split}"
        yield Row(case, "PAR10 / virtual best", scores["default"], "single best", scores["single_best"])
        yield Row(f"{case}: gap closed", "%", gap_closed(scores), target=target)
    totals = scenario.times.sum(axis=0) / scenario.times.min(axis=1).sum()
    for name, total in zip(scenario.configurations, totals, strict=True):
        yield Row(f"always {name}", "PAR10 / virtual best", total)
    path = Path(encsel.__file__).parent / "selection" / "shipped.npz"
    yield Row("loading it", "ms", 1000 * time_call(lambda: encsel.Selector.load(path).method).seconds)
