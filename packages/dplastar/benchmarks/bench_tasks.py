"""Handwritten formulas and CLUTRR, as `dplastar train` runs them. Neither has a stand-in for its data."""

import time
from statistics import mean

import numpy as np
import torch

from benchkit import Row
from dplastar.tasks.clutrr import train_clutrr
from dplastar.tasks.data import FORMULAS, ORIGINS, STORIES
from dplastar.tasks.hwf import formula_model, read_formulas, train_hwf
from dplastar.tasks.runs import Run
from dplastar.tasks.stories import read_folder

LONGEST = 7


def formula_rows(train, test, quick):
    torch.manual_seed(0)
    model, long = (
        formula_model(),
        train.where(np.flatnonzero(train.lengths == LONGEST)[: 64 if quick else 640]),
    )
    model(["formula(1, 1)"], images=train.images[None, :1].float())  # compiles
    start = time.perf_counter()
    for queries, inputs, _ in long.batches():
        model(queries, **inputs).mean().backward()
    each, note = 1000 * (time.perf_counter() - start) / len(long.values), f"{model.unproved} with no proof"
    case = f"HWF, {len(long.values)} formulas of length {LONGEST}, untrained"
    yield Row(case, "ms a query", each, target="10 ms", note=note)
    seconds = 8 if quick else 90
    accuracy = train_hwf(train, test, Run(seconds)).scores["test_accuracy"]
    yield Row(f"HWF, {seconds} s", "% of test formulas", 100 * accuracy, target="95% in 10 minutes")


def story_rows(train, tests, quick):
    seconds, seeds = (5, 1) if quick else (30, 3)
    scores = [train_clutrr(train, tests, Run(seconds, seed=seed)).scores for seed in range(seeds)]
    means = {name: 100 * mean(own[f"accuracy_{name}"] for own in scores) for name in tests}
    note = ", ".join(f"{name}: {value:.1f}" for name, value in means.items())
    yield Row(f"CLUTRR, length 10, {seconds} s", "% of test stories", means["1.10"], target="95%", note=note)


def rows(setting):
    if path := setting.data(f"dplastar/{FORMULAS}", ORIGINS[FORMULAS]):
        yield from formula_rows(*read_formulas(path), setting.quick)
    if path := setting.data(f"dplastar/{STORIES}", ORIGINS[STORIES]):
        yield from story_rows(*read_folder(path), setting.quick)
