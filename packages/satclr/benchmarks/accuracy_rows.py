"""What the sections on accuracy share. Finished runs are kept, so a stopped benchmark goes on from them."""

import numpy as np
from matplotlib.figure import Figure

import satclr
from benchkit import Row
from satclr.evaluation.lab import BASELINES, Lab

QUICK_SECONDS = 3


def lab_for(setting, seconds):
    """In the quick form, one seed and a few seconds whatever `seconds` is."""
    size = {"seconds": QUICK_SECONDS, "seeds": 1, "tests": 400} if setting.quick else {"seconds": seconds}
    return Lab(satclr.Protocol(**size, cache=setting.output / "runs"))


def accuracy_row(case, ours, peer, theirs, target="", note=""):
    return Row(case, "% right", 100 * ours, peer, 100 * theirs, True, target, note=note)


def beside_baselines(case, ours, baselines, target):
    """A row beside the best baseline, with the others in its note."""
    (best, peer), *others = sorted(zip(baselines, BASELINES, strict=True), reverse=True)
    note = ", ".join(f"{name} {100 * value:.1f}" for value, name in others)
    return accuracy_row(case, ours, peer, best, target, note)


def plot_errors(rows, path):
    """Bars of the share that is wrong, which shows more than accuracies near 100% do."""
    figure = Figure(figsize=(7, 1.2 + 0.55 * len(rows)), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(rows))
    ours = axes.barh(places - 0.2, [100 - row.ours for row in rows], 0.4)
    theirs = axes.barh(places + 0.2, [100 - row.theirs for row in rows], 0.4, color="silver")
    axes.bar_label(ours, [f"{100 - row.ours:.1f}, satclr" for row in rows], padding=3)
    axes.bar_label(theirs, [f"{100 - row.theirs:.1f}, {row.peer}" for row in rows], padding=3)
    axes.set_yticks(places, [row.case.replace(", ", "\n", 1) for row in rows])
    axes.set(xlabel="% of predictions wrong", ylim=(len(rows) - 0.5, -0.5), xmargin=0.6)
    figure.savefig(path, dpi=90)
