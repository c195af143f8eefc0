"""What the sections on accuracy share. Finished runs are kept, so a stopped benchmark goes on from them."""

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
