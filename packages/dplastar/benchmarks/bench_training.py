"""Learning digits from two-digit sums, beside the same network and schedule given every digit's label."""

import time

import torch
from digit_networks import digit_sets

from benchkit import Row
from dplastar.tasks.addition import Training, accuracies, learning_rate, train_addition
from dplastar.tasks.digits import lenet


def supervised(train, test, training):
    torch.manual_seed(training.seed)
    network, labels = lenet(), torch.as_tensor(train.labels)
    optimiser, start = torch.optim.Adam(network.parameters(), fused=True), time.monotonic()
    while (done := (time.monotonic() - start) / training.seconds) < 1:
        batch = torch.randint(len(labels), (training.images_per_batch,))
        optimiser.param_groups[0]["lr"] = learning_rate(training, done)
        optimiser.zero_grad()
        outputs = network(train.images[batch]).clamp_min(torch.finfo().tiny)
        torch.nn.functional.nll_loss(outputs.log(), labels[batch]).backward()
        optimiser.step()
    return accuracies(network, test, training.digits)[0]


def rows(setting):
    name, train, test = digit_sets(setting)
    training = Training(digits=2, seconds=5 if setting.quick else 60)
    report = train_addition(train, test, training)
    yield Row(
        f"addition N=2 on {name}, {training.seconds} s",
        "% of test sums",
        100 * report.test_accuracy,
        "digit labels",
        100 * supervised(train, test, training),
        higher_is_better=True,
        target="94% on MNIST in 60 s",
        note=f"{report.epochs:.1f} epochs",
    )
