"""A minute of pre-training on sr(10): what it gives 100 labels, and how fast it steps."""

from accuracy_rows import beside_baselines, lab_for

import satclr
from benchkit import Row
from satclr.evaluation.lab import Task

AUTHORS_STEP_RATE = 6.7


def rows(setting):
    lab = lab_for(setting, 60)
    case = f"sr(10), 100 labels, after {lab.protocol.seconds} s"
    yield beside_baselines(case, lab.pretrained(Task()), lab.baselines(Task()), "85% after 60 s")
    result = satclr.pretrain(satclr.Training(seconds=3 if setting.quick else 20))
    yield Row(
        "whole training step, sr(10)",
        "formulas/s",
        result.formulas_per_second,
        "authors' code (stated)",
        AUTHORS_STEP_RATE,
        higher_is_better=True,
        target="1,000",
        note="theirs trains the larger NeuroSAT",
    )
