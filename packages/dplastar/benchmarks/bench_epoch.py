"""An epoch of exact carry addition through `fit`, beside one with every digit labelled."""

import time

import torch
from digit_networks import digit_sets, supervised_step

from benchkit import Row
from dplastar import Model, fit
from dplastar.tasks.addition import IMAGES_PER_BATCH, Addition, sum_batches
from dplastar.tasks.digits import Digits, lenet
from dplastar.tasks.runs import program_text

EPOCHS = 3


def supervised_epoch(train, batch_size):
    network, labels, start = lenet(), torch.as_tensor(train.labels), time.perf_counter()
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for rows in torch.randperm(len(labels)).split(batch_size):
        supervised_step(network, optimiser, train.images[rows], labels[rows])
    return time.perf_counter() - start


def rows(setting):
    train = digit_sets(setting)[1]
    train = Digits(train.images[:6000], train.labels[:6000]) if setting.quick else train
    for digits in (1, 15) if setting.quick else (1, 2, 4, 8, 15):
        torch.manual_seed(0)
        model = Model(program_text("carry"), {"digit_net": lenet()})
        epochs = fit(model, sum_batches(train, Addition(digits, augments=False)), epochs=EPOCHS).epochs
        floor = min(
            supervised_epoch(train, IMAGES_PER_BATCH - IMAGES_PER_BATCH % (2 * digits)) for _ in range(2)
        )
        for name, seconds in (("first", epochs[0].seconds), ("later", min(e.seconds for e in epochs[1:]))):
            note = f"{seconds / floor:.2f} times as long"
            yield Row(
                f"N={digits}, {name} epoch", "s", seconds, "supervised", floor, target="1.3 times", note=note
            )
