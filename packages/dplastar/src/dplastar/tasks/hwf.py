"""Handwritten formulas: learning to read digits and operators from the values of formulas alone."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from combicore.arrays import Floats, Int64s, as_integers
from combicore.errors import InputError
from combicore.files import StrPath
from dplastar.limits import Limits
from dplastar.neural.model import Model
from dplastar.program import Program
from dplastar.syntax.terms import Term, Var, arguments
from dplastar.tasks.augmentation import distorted
from dplastar.tasks.data import read_arrays
from dplastar.tasks.digits import BASE
from dplastar.tasks.runs import Report, Run, program_text
from dplastar.training.batches import Batches

SIDE, TOLERANCE = 45, 1e-4
_OPERATORS, _CODE, _SHORT = 4, 128, 3
_PEAK_RATE = 3e-3
_TEST_BATCH = 200
_SEARCH_STEPS = 5_000_000


class Formulas(NamedTuple):
    images: Tensor
    """(count, 1, SIDE, SIDE), with 1 for ink."""
    symbols: Int64s
    """For each formula, rows of `images` from left to right, padded with −1."""
    values: Floats

    @property
    def lengths(self) -> Int64s:
        return (self.symbols >= 0).sum(1)

    def where(self, rows: Any) -> "Formulas":
        return Formulas(self.images, self.symbols[rows][:, : self.lengths[rows].max()], self.values[rows])

    def batches(self, size: int = 32, augments: bool = False) -> Batches:
        def pictures(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
            plain = {"images": self.images[inputs["symbols"]].float()}
            return distorted(plain) if augments else plain

        pairs = zip(self.lengths.tolist(), self.values.tolist(), strict=True)
        queries = [Term("formula", *pair) for pair in pairs]
        return Batches(queries, {"symbols": self.symbols}, size=size, transform=pictures)


def read_formulas(path: StrPath) -> tuple[Formulas, Formulas]:
    """The training and test formulas of an .npz file."""

    def split(array: Callable[[str], Any], images: Tensor, name: str) -> Formulas:
        symbols = as_integers(array(f"{name}_image_ids"), np.int64, f"{name}_image_ids", -1, len(images) - 1)
        values = np.asarray(array(f"{name}_result"), float)
        if (
            symbols.ndim != 2
            or values.shape != symbols.shape[:1]
            or not np.isfinite(values).all()
            or not len(values)
        ):
            raise InputError(f"{name}_image_ids must have a row for each number in {name}_result")
        used = symbols >= 0
        if (used[:, 1:] > used[:, :-1]).any() or not (used.sum(1) % 2).all():
            raise InputError(f"each row of {name}_image_ids must hold an odd number of images, and then -1s")
        return Formulas(images, symbols, values)

    def convert(array: Callable[[str], Any]) -> tuple[Formulas, Formulas]:
        pixels = as_integers(array("images"), np.uint8, "the pixels of images", 0, 1)
        if pixels.shape[1:] != (SIDE, SIDE):
            raise InputError(f"images must have shape (n, {SIDE}, {SIDE})")
        images = torch.from_numpy(pixels)[:, None]
        return split(array, images, "train"), split(array, images, "test")

    return read_arrays(path, convert)


def formula_model(heuristic: str = "geometric-mean") -> Model:
    encoder = nn.Sequential(
        *(nn.Conv2d(1, 12, 5, stride=2), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(12, 32, 3), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * 4 * 4, _CODE), nn.ReLU()),
    )
    networks = {
        "encoder": encoder.to(memory_format=torch.channels_last),  # type: ignore[call-overload]
        "digit_net": nn.Sequential(nn.Linear(_CODE, BASE), nn.Softmax(1)),
        "operator_net": nn.Sequential(nn.Linear(_CODE, _OPERATORS), nn.Softmax(1)),
    }
    program = Program(program_text("hwf"), limits=Limits(search_steps=_SEARCH_STEPS))
    return Model(program, networks, top_k=1, heuristic=heuristic)


def accuracy(model: Model, data: Formulas) -> float:
    """The share of formulas whose most probable reading has the right value."""
    right = 0
    for queries, inputs, _ in data.batches(_TEST_BATCH):
        known: list[Any] = [arguments(query) for query in queries]
        predictions = model.predict(
            [Term("formula", length, Var("Value")) for length, _ in known], 1, **inputs
        )
        for (term, _), (_, value) in zip(predictions, known, strict=True):
            right += term is not None and abs(arguments(term)[1] - value) < TOLERANCE
    return right / len(data.values)


def train_hwf(train: Formulas, test: Formulas, run: Run) -> Report:
    """Short formulas come first, by exact inference. Then all of them, by their best proof."""
    torch.manual_seed(run.seed)
    model, is_short = formula_model(), train.lengths <= _SHORT
    stages = [run.stage(train.batches(augments=True), 0.8, _PEAK_RATE)]
    if is_short.any():
        short = train.where(is_short).batches(augments=True)
        stages.insert(0, run.stage(short, 0.2 if run.epochs is None else 2, _PEAK_RATE, exact=True))
    history = run.fit(model, stages, "hwf")
    model.ranking = "uniform-cost"
    return Report(model, history, {"test_accuracy": accuracy(model, test)})
