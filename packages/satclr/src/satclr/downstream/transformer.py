"""Embedding as a step of a scikit-learn pipeline."""

import os
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from combicore.arrays import Float32s
from combicore.cnf import CNF
from combicore.dimacs import read_dimacs
from combicore.files import StrPath
from satclr.embedding import embed
from satclr.model_file import Model, as_encoder


class FormulaEmbedder(TransformerMixin, BaseEstimator):
    """Turns formulas, or the paths of DIMACS files, into rows. Fitting only loads the model."""

    def __init__(self, model: Model = None, rounds: int | None = None) -> None:
        self.model = model
        self.rounds = rounds

    def fit(self, X: object = None, y: object = None) -> Self:
        self.encoder_ = as_encoder(self.model)
        return self

    def transform(self, X: Iterable[CNF | StrPath]) -> Float32s:
        check_is_fitted(self)
        items = np.asarray(X).ravel() if hasattr(X, "shape") else X  # a table's one column
        cnfs = (read_dimacs(item) if isinstance(item, str | os.PathLike) else item for item in items)
        return embed(cnfs, self.encoder_, self.rounds)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        check_is_fitted(self)
        return np.array([f"satclr{index}" for index in range(self.encoder_.dimensions)], object)
