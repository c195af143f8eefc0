"""The paper's findings on addition, as plots: time against digits and accuracy, and training on one proof."""

import time
from statistics import mean

import torch
from digit_networks import digit_sets, networks_by_accuracy, sum_batch
from matplotlib.figure import Figure

from benchkit import Row
from dplastar import Model
from dplastar.tasks.addition import Addition, train_addition
from dplastar.tasks.runs import Run, program_text

ACCURACIES = (0.0, 0.4, 0.58, 0.7, 0.83, 0.9, 0.95, 0.97)
QUERIES, LABELLED = 32, 16


@torch.no_grad()
def query_ms(program, network, data, digits, count, **options):
    """With the network's time. No circuit is cached."""
    model = Model(program_text(program), {"digit_net": network}, **options)
    queries, images = sum_batch(data, digits, 0, count)
    start = time.perf_counter()
    model(queries, images=images)
    return 1000 * (time.perf_counter() - start) / len(queries)


def times_by_digits(axes, network, test, quick):
    for program, top_k in (("naive", None), ("naive", 1), ("carry", None), ("carry", 1)):
        times, name = {}, f"{program}, {'k = 1' if top_k else 'exact'}"
        query_ms(program, network, test, 1, 1, top_k=top_k)  # compiles
        for digits in (1, 2, 4) if quick else (1, 2, 3, 4, 6, 8, 11, 15):
            is_exponential = program == "naive" and not top_k
            if is_exponential and digits > (2 if quick else 3):
                break
            times[digits] = query_ms(
                program, network, test, digits, 4 if is_exponential else 320, top_k=top_k
            )
        axes.plot(list(times), list(times.values()), "o-", label=name)
        yield Row(f"{name}, N={max(times)}", "ms a query", times[max(times)])
    axes.set(xlabel="digits", ylabel="ms a query", yscale="log", title="A trained network")
    axes.legend()


def times_by_accuracy(axes, networks, test, quick):
    digits, reached = 2 if quick else 3, [100 * accuracy for accuracy, _ in networks]
    for heuristic in ("uniform-cost", "geometric-mean"):
        times = [
            query_ms("naive", net, test, digits, QUERIES, top_k=1, heuristic=heuristic) for _, net in networks
        ]
        axes.plot(reached, times, "o-", label=heuristic)
    axes.set(
        xlabel="% of digits right", ylabel="ms a query", yscale="log", title=f"Naive, N = {digits}, k = 1"
    )
    axes.legend()


def training_on_one_proof(axes, train, test, quick):
    conditions = {"neither": (False, 0), "exploration": (True, 0), "curriculum": (False, LABELLED)}
    conditions["both"] = True, LABELLED
    for position, (name, (explores, labelled)) in enumerate(conditions.items()):
        task = Addition(1, "naive", 1, explores=explores, labelled=labelled, augments=False)
        runs = [Run(epochs=0.1 if quick else 1, seed=seed) for seed in range(1 if quick else 5)]
        each = [100 * train_addition(train, test, task, run).scores["test_accuracy"] for run in runs]
        axes.plot([position + 0.06 * (seed - 2) for seed in range(len(each))], each, "o")
        note = ", ".join(f"{value:.1f}" for value in each)
        yield Row(f"k = 1 from scratch, {name}", "% of test sums", mean(each), note=note)
    axes.set_xticks(range(len(conditions)), conditions)
    axes.set(ylabel="% of test sums", ylim=(0, 102), title="From scratch, N = 1, k = 1")


def rows(setting):
    _, train, test = digit_sets(setting)
    networks = networks_by_accuracy(setting, (0.0, 0.83, 0.97) if setting.quick else ACCURACIES)
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    by_digits, by_accuracy, from_scratch = figure.subplots(1, 3)
    trained = train_addition(train, test, Addition(), Run(epochs=0.3 if setting.quick else 4))
    yield from times_by_digits(by_digits, trained.model.networks["digit_net"], test, setting.quick)
    times_by_accuracy(by_accuracy, [networks[key] for key in sorted(networks)], test, setting.quick)
    yield from training_on_one_proof(from_scratch, train, test, setting.quick)
    figure.savefig(setting.output / "findings.png", dpi=90)
