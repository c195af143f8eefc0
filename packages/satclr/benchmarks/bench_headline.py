"""Ten minutes of pre-training and 100 labels, beside ten minutes of supervised training on 10,000."""

from accuracy_rows import accuracy_row, beside_baselines, lab_for

from satclr.evaluation.lab import Task

PAPER_SUPERVISED = 0.925


def rows(setting):
    lab = lab_for(setting, 600)
    case, ours = f"sr(10), 100 labels, after {lab.protocol.seconds} s", lab.pretrained(Task())
    yield beside_baselines(case, ours, lab.baselines(Task()), "95.1% after 600 s")
    supervised = lab.supervised(Task(labels=10_000))
    yield accuracy_row(case, ours, "supervised on 10,000, same time", supervised, "a match")
    yield accuracy_row(case, ours, "the paper's supervised on 10,000 (stated)", PAPER_SUPERVISED, "a match")
