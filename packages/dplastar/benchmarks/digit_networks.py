"""The digits that the benchmarks use, and LeNet's outputs on them at several stages of training."""

from functools import cache

import torch

from dplastar.tasks.digits import bundled_digits, lenet, read_mnist

CHECKED_IMAGES = 1000
MAX_STEPS = 1500


@cache
def digit_sets(setting):
    path = setting.data("dplastar/mnist.npz", "the MNIST database, saved as x_train, y_train, x_test, y_test")
    return ("MNIST", *read_mnist(path)) if path else ("scikit-learn digits", *bundled_digits())


@cache
def outputs_by_accuracy(setting, accuracies):
    """For each accuracy, the outputs on the first images when supervised training first reaches it."""
    _, train, _ = digit_sets(setting)
    images, labels = train.images[:CHECKED_IMAGES], torch.as_tensor(train.labels)
    torch.manual_seed(0)
    network, outputs = lenet(), {}
    optimiser = torch.optim.Adam(network.parameters(), 1e-3)
    for step in range(MAX_STEPS + 1):
        if step < 100 or step % 25 == 0:
            with torch.no_grad():
                current = network(images).double()
            reached = (current.argmax(1) == labels[:CHECKED_IMAGES]).double().mean().item()
            for accuracy in accuracies:
                if reached >= accuracy or step == MAX_STEPS:
                    outputs.setdefault(accuracy, (reached, current / current.sum(1, keepdim=True)))
            if len(outputs) == len(accuracies):
                break
        batch = torch.randint(len(labels), (64,))
        optimiser.zero_grad()
        torch.nn.functional.nll_loss(network(train.images[batch]).log(), labels[batch]).backward()
        optimiser.step()
    return outputs
