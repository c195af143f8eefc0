"""Learning digits from sums alone, as `dplastar train addition` does by default."""

from statistics import mean

from digit_networks import digit_sets

from benchkit import Row
from dplastar.tasks.addition import Addition, train_addition
from dplastar.tasks.runs import Run

CASES = (
    (1, 30, 3, "98% in 30 s"),
    (2, 60, 1, "94% in 60 s"),
    (4, 90, 3, "94% in 10 minutes"),
    (15, 90, 3, "80% in 10 minutes"),
)


def rows(setting):
    name, train, test = digit_sets(setting)
    for digits, seconds, seeds, target in [(2, 5, 1, "")] if setting.quick else CASES:
        reports = [
            train_addition(train, test, Addition(digits), Run(seconds, seed=seed)) for seed in range(seeds)
        ]
        each = [100 * report.scores["test_accuracy"] for report in reports]
        digit_accuracy = mean(report.scores["digit_accuracy"] for report in reports)
        note = f"seeds: {', '.join(f'{value:.2f}' for value in each)}; digits {digit_accuracy:.2%}"
        yield Row(
            f"N={digits} on {name}, {seconds} s", "% of test sums", mean(each), target=target, note=note
        )
