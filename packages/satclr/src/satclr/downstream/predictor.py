"""A linear layer on an encoder, which predicts the user's classes or numbers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from combicore.arrays import Floats
from combicore.cnf import CNF
from combicore.errors import InputError
from combicore.files import StrPath
from combicore.stored import reporting_damage
from satclr.embedding import embed
from satclr.encoders.base import Encoder
from satclr.encoders.catalogue import device_named
from satclr.model_file import MODEL_KIND, Stored, read_stored, write_stored


class Validation(NamedTuple):
    """How probes did on labels that they had not seen: the share right, or the mean absolute error."""

    score: float
    baseline: float
    """The same for always giving the commonest class, or the median."""


@dataclass(frozen=True, eq=False)
class Predictor:
    """Its answers are guesses from a few examples, never proofs."""

    encoder: Encoder
    weight: Floats
    """A row for each class, or one row for numbers."""
    bias: Floats
    classes: list[Any] | None
    validation: Validation | None = None

    def predict(self, cnfs: CNF | Iterable[CNF]) -> NDArray[Any]:
        """The likeliest class, or the expected number, of each formula."""
        scores = self._scores(cnfs)
        return scores[:, 0] if self.classes is None else np.array(self.classes)[scores.argmax(axis=1)]

    def probabilities(self, cnfs: CNF | Iterable[CNF]) -> Floats:
        """A row for each formula and a column for each of `classes`."""
        if self.classes is None:
            raise InputError("this predictor gives numbers, which have no probabilities")
        return torch.from_numpy(self._scores(cnfs)).softmax(dim=1).numpy()

    def save(self, path: StrPath) -> None:
        """Write a model file, which also serves wherever an encoder does."""
        tensors = {"predictor.weight": torch.tensor(self.weight), "predictor.bias": torch.tensor(self.bias)}
        description = {"classes": self.classes, "validation": self.validation}
        write_stored(Stored(self.encoder, {"predictor": description}, tensors), path)

    def _scores(self, cnfs: CNF | Iterable[CNF]) -> Floats:
        return embed(cnfs, self.encoder).astype(float) @ self.weight.T + self.bias


def load_predictor(path: StrPath, device: str = "cpu") -> Predictor:
    encoder, description, tensors = read_stored(path)
    if "predictor" not in description:
        raise InputError("this model has an encoder but no predictor; make one with `satclr fit`", path)
    encoder.to(device_named(device))
    with reporting_damage(path, MODEL_KIND):
        classes, validation = description["predictor"]["classes"], description["predictor"].get("validation")
        rows = 1 if classes is None else len(classes)
        weight = tensors["predictor.weight"].view(rows, encoder.dimensions).double().numpy()
        bias = tensors["predictor.bias"].view(rows).double().numpy()
        return Predictor(encoder, weight, bias, classes, validation and Validation(*validation))
