"""Ten minutes of pre-training on each of the paper's other families."""

from accuracy_rows import beside_baselines, lab_for, plot_errors

from satclr.evaluation.lab import Task
from satclr.evaluation.studies import PAPER_ACCURACY


def rows(setting):
    lab, found = lab_for(setting, 600), []
    for family, stated in PAPER_ACCURACY.items():
        if family != "sr":
            case, task = f"{family}, 100 labels, after {lab.protocol.seconds} s", Task(family)
            ours = lab.pretrained(task, family=family)
            target = f"the paper's {stated:.1%} after 600 s"
            found.append(beside_baselines(case, ours, lab.baselines(task), target))
    plot_errors(found, setting.output / "families.png")
    return found
