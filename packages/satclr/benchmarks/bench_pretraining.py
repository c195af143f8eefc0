"""What pre-training gives 100 labels, beside the same encoder untrained."""

from statistics import mean

import torch

import satclr
from benchkit import Row

AUTHORS_STEP_RATE = 6.7
LABEL_SEEDS = (1, 2, 3)


def accuracy(encoder, variables, tests):
    """The mean over several draws of 100 labels, in percent."""
    return 100 * mean(
        satclr.probe_accuracy(encoder, "sr", variables, 100, tests, seed) for seed in LABEL_SEEDS
    )


def rows(setting):
    seconds, tests = (20, 500) if setting.quick else (60, 2000)
    result = satclr.pretrain(satclr.Training(seconds=seconds))
    torch.manual_seed(0)
    untrained = satclr.LightEncoder()
    chance = {10: accuracy(untrained, 10, tests), 40: accuracy(untrained, 40, tests // 4)}
    cases = [
        (
            f"sr(10), 100 labels, after {seconds} s",
            accuracy(result.encoder, 10, tests),
            chance[10],
            "80% after 60 s",
        ),
        ("sr(10), 100 labels, shipped weights", accuracy(None, 10, tests), chance[10], ""),
        ("sr(40), 100 labels, shipped weights", accuracy(None, 40, tests // 4), chance[40], ""),
    ]
    for case, ours, theirs, target in cases:
        yield Row(case, "% right", ours, "untrained encoder", theirs, higher_is_better=True, target=target)
    yield Row(
        "whole training step, sr(10)",
        "formulas/s",
        result.formulas_per_second,
        "authors' code (stated)",
        AUTHORS_STEP_RATE,
        higher_is_better=True,
        note=f"{result.steps:,} steps; theirs trains the larger NeuroSAT",
    )
