"""Bags of 16 pairs: accuracy and query time for each heuristic."""

from functools import partial
from itertools import islice

import torch
from digit_networks import digit_sets
from matplotlib.figure import Figure

from benchkit import Row, time_call
from dplastar.tasks.mil import Bags, bag_batches, train_mil
from dplastar.tasks.runs import Run

HEURISTICS, SIZES, BATCHES = ("neural", "uniform-cost", "geometric-mean"), (1, 2, 4, 8, 16, 32), 20


def query_ms(model, test, size):
    """With the networks' time, on bags of test images."""
    torch.manual_seed(0)
    batches = list(islice(bag_batches(test, size), BATCHES))

    @torch.no_grad()
    def ask_all(model, batches):
        for queries, inputs, _ in batches:
            model(queries, **inputs)

    return (
        1000
        * time_call(partial(ask_all, model, batches), 3).seconds
        / sum(len(batch.queries) for batch in batches)
    )


def rows(setting):
    name, train, test = digit_sets(setting)
    seconds, times, accuracies = 4 if setting.quick else 40, {}, {}
    for heuristic in HEURISTICS[:2] if setting.quick else HEURISTICS:
        model, _, scores = train_mil(train, test, Bags(16, heuristic), Run(seconds))
        accuracies[heuristic] = 100 * scores["test_accuracy"]
        times[heuristic] = {size: query_ms(model, test, size) for size in ((16,) if setting.quick else SIZES)}
        yield Row(
            f"{heuristic}, {name}, {seconds} s", "% of test digits", accuracies[heuristic], target="95%"
        )
    for other in list(times)[1:]:
        yield Row(
            "neural heuristic, bags of 16",
            "ms a query",
            times["neural"][16],
            other,
            times[other][16],
            target="1x",
        )
    figure = Figure(figsize=(6, 3.5))
    axes = figure.subplots()
    for heuristic, own in times.items():
        axes.plot(
            list(own), list(own.values()), "o-", label=f"{heuristic}: {accuracies[heuristic]:.1f}% of digits"
        )
    axes.set(xlabel="pairs in a bag", ylabel="ms a query", ylim=(0, None))
    axes.legend()
    figure.savefig(setting.output / "mil.png", dpi=100, bbox_inches="tight")
