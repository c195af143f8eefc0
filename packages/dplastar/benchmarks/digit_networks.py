"""The digits that the benchmarks use, and LeNet's outputs on them at several stages of training."""

import copy
import shutil
import sys
from functools import cache

import torch

from dplastar.tasks.addition import addition_query, sums_of
from dplastar.tasks.digits import Digits, bundled_digits, lenet, read_mnist, readings

CHECKED_IMAGES = 1000
MAX_STEPS = 1500


@cache
def digit_sets(setting):
    path = setting.data("dplastar/mnist.npz", "the MNIST database, saved as x_train, y_train, x_test, y_test")
    return ("MNIST", *read_mnist(path)) if path else ("scikit-learn digits", *bundled_digits())


@cache
def networks_by_accuracy(setting, accuracies):
    """For each accuracy, LeNet as it is when supervised training first reaches it, and what it reached."""
    _, train, _ = digit_sets(setting)
    images, labels = train.images[:CHECKED_IMAGES], torch.as_tensor(train.labels)
    torch.manual_seed(0)
    network, networks = lenet(), {}
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    for step in range(MAX_STEPS + 1):
        if step < 100 or step % 25 == 0:
            reached = float((readings(network, Digits(images, None)) == train.labels[: len(images)]).mean())
            for accuracy in accuracies:
                if accuracy not in networks and (reached >= accuracy or step == MAX_STEPS):
                    networks[accuracy] = reached, copy.deepcopy(network)
            if len(networks) == len(accuracies):
                break
        batch = torch.randint(len(labels), (64,))
        supervised_step(network, optimiser, train.images[batch], labels[batch])
    return networks


def supervised_step(network, optimiser, images, labels):
    optimiser.zero_grad()
    torch.nn.functional.nll_loss(network(images).clamp_min(torch.finfo().tiny).log(), labels).backward()
    optimiser.step()


def outputs_by_accuracy(setting, accuracies):
    """The outputs of those networks on the first images."""
    images, outputs = digit_sets(setting)[1].images[:CHECKED_IMAGES], {}
    for accuracy, (reached, network) in networks_by_accuracy(setting, accuracies).items():
        rows = network(images).detach().double()
        outputs[accuracy] = reached, rows / rows.sum(1, keepdim=True)
    return outputs


def sum_batch(data, digits, first, count):
    """Queries and images for `count` sums, from sum number `first` on."""
    rows = slice(2 * digits * first, 2 * digits * (first + count))
    queries = [addition_query(digits, total) for total in sums_of(data.labels[rows], digits)]
    return queries, data.images[rows].unflatten(0, (-1, 2 * digits))


def has_prolog():
    if not (found := shutil.which("swipl")):
        print("Without SWI-Prolog (Debian: swi-prolog-nox), DeepProbLog is left out.", file=sys.stderr)
    return bool(found)
