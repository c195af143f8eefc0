"""Handwritten digits, and the network that reads them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from combicore.arrays import Int64s, as_integers
from combicore.errors import InputError, UnsupportedError
from combicore.files import StrPath
from dplastar.tasks.data import read_arrays

SIDE, BASE = 28, 10
_WHITE, _TEST_BATCH = 255, 1000
_BUNDLED_WHITE, _BUNDLED_MARGIN, _BUNDLED_TEST_IMAGES = 16, 4, 360


class Digits(NamedTuple):
    images: Tensor
    """(count, 1, SIDE, SIDE), from −1 for the background to 1."""
    labels: Int64s


def _checked(array: Callable[[str], Any], split: str) -> Digits:
    images = as_integers(array(f"x_{split}"), np.uint8, f"the pixels of x_{split}", 0, _WHITE)
    labels = as_integers(array(f"y_{split}"), np.int64, f"the labels in y_{split}", 0, BASE - 1)
    if labels.ndim != 1 or len(labels) < 2 or images.shape != (len(labels), SIDE, SIDE):
        raise InputError(f"x_{split} must have shape (n, {SIDE}, {SIDE}), and y_{split} (n,), with n > 1")
    return Digits(torch.from_numpy(images)[:, None] * (2 / _WHITE) - 1, labels)


def read_mnist(path: StrPath) -> tuple[Digits, Digits]:
    """The training and test digits of an .npz file with x_train, y_train, x_test and y_test."""
    return read_arrays(path, lambda array: (_checked(array, "train"), _checked(array, "test")))


def bundled_digits() -> tuple[Digits, Digits]:
    """The 1,797 small digits that come with scikit-learn, enlarged to MNIST's size."""
    try:
        from sklearn.datasets import load_digits
    except ImportError as error:
        raise UnsupportedError(
            "the small set of digits needs scikit-learn: install dplastar[demo]"
        ) from error
    bundled = load_digits()
    small = torch.from_numpy(bundled.images).float()[:, None] / _BUNDLED_WHITE
    enlarged = nn.functional.interpolate(small, SIDE - 2 * _BUNDLED_MARGIN, mode="bilinear")
    images = nn.functional.pad(enlarged, [_BUNDLED_MARGIN] * 4) * 2 - 1
    split = len(images) - _BUNDLED_TEST_IMAGES
    return Digits(images[:split], bundled.target[:split]), Digits(images[split:], bundled.target[split:])


def lenet() -> nn.Module:
    """The paper's network: convolutions of 6 and 16 channels, then layers of 120 and 84."""
    network = nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU()),
        nn.Flatten(),
        *(nn.Linear(16 * 4 * 4, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU()),
        *(nn.Linear(84, BASE), nn.Softmax(1)),
    )
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


@torch.no_grad()
def readings(network: nn.Module, data: Digits) -> Int64s:
    """The likeliest digit of each image."""
    return torch.cat([network(batch).argmax(1) for batch in data.images.split(_TEST_BATCH)]).numpy()
