"""Linear models on fixed features. They and their scaling see the given labels and nothing else."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.preprocessing import StandardScaler

from combicore.arrays import Floats
from combicore.errors import InputError
from satclr.downstream.predictor import Validation

TASKS = ("auto", "classes", "numbers")
PENALTY_INVERSE = 0.1
_MAX_ITERATIONS = 1000
_FOLDS = 5
_RIDGE_PENALTIES = np.logspace(-2, 4, 13)
_MAX_LIKELY_CLASSES = 20
_MIN_SPREAD = 1e-4  # below it a feature is rounding noise, which scaling would magnify


class Targets(NamedTuple):
    values: NDArray[Any]
    """Numbers, or positions in `classes`."""
    classes: list[Any] | None


def as_targets(labels: ArrayLike, count: int, task: str = "auto") -> Targets:
    values = np.asarray(np.asarray(labels).tolist())  # finds the type of a column of objects
    if task not in TASKS:
        raise InputError(f"task must be one of {', '.join(TASKS)}, not {task!r}")
    if values.shape != (count,):
        raise InputError(
            f"expected a label for each of {count:,} formulas, not an array of shape {values.shape}"
        )
    if values.dtype.kind not in "biufU" or (values.dtype.kind == "f" and not np.isfinite(values).all()):
        raise InputError("labels must be texts, Booleans or finite numbers, with none missing")
    classes, positions = np.unique(values, return_inverse=True)
    if len(classes) < 2:
        raise InputError("fitting needs at least two different labels")
    if (_likely_task(classes, count) if task == "auto" else task) == "classes":
        return Targets(positions, classes.tolist())
    if values.dtype.kind == "U":
        raise InputError("the task is numbers, but the labels are texts")
    return Targets(values.astype(float), None)


def _likely_task(distinct: NDArray[Any], count: int) -> str:
    if distinct.dtype.kind in "bU":
        return "classes"
    if (distinct % 1).any() or len(distinct) > max(2, min(count // 2, _MAX_LIKELY_CLASSES)):
        return "numbers"
    if len(distinct) == 2:
        return "classes"
    raise InputError(f"the labels are {len(distinct)} whole numbers; set the task to classes or numbers")


def cross_validate(features: NDArray[Any], targets: Targets) -> Validation | None:
    """None if there are too few labels, in all or of some class."""
    values, is_number = targets.values, targets.classes is None
    folds = min(_FOLDS, len(values) // 2 if is_number else np.bincount(values).min())
    if folds < 2:
        return None
    # Each class is dealt out in turn. That spreads a sorted table over the folds, and keeps twins in one.
    order = np.arange(len(values)) if is_number else np.argsort(values, kind="stable")
    first = 0 if is_number else np.searchsorted(values[order], values)
    fold_of, predicted = (np.argsort(order) - first) % folds, np.empty_like(values)
    for fold in range(folds):
        seen, unseen = fold_of != fold, fold_of == fold
        weight, bias = fit_probe(features[seen], targets._replace(values=values[seen]))
        scores = features[unseen] @ weight.T + bias
        predicted[unseen] = scores[:, 0] if is_number else scores.argmax(axis=1)
    if is_number:
        return Validation(*(float(np.abs(values - guess).mean()) for guess in (predicted, np.median(values))))
    return Validation(float((predicted == values).mean()), float(np.bincount(values).max() / len(values)))


def fit_probe(features: NDArray[Any], targets: Targets) -> tuple[Floats, Floats]:
    """The weight and bias of a logistic or a ridge regression, for features as they are."""
    features = features.astype(float)
    scaler = StandardScaler().fit(features)
    scales = np.maximum(scaler.scale_, _MIN_SPREAD)
    is_number = targets.classes is None
    model = RidgeCV(_RIDGE_PENALTIES) if is_number else LogisticRegression(max_iter=_MAX_ITERATIONS)
    # Weighing every label by C sets the penalty, whose parameter scikit-learn 1.10 renames.
    weights = None if is_number else np.full(len(features), PENALTY_INVERSE)
    model.fit((features - scaler.mean_) / scales, targets.values, sample_weight=weights)
    weight = np.atleast_2d(model.coef_) / scales
    bias = model.intercept_ - weight @ scaler.mean_
    if not is_number and len(weight) == 1:  # two classes come as one difference of scores
        return np.concatenate((-weight, weight)) / 2, np.concatenate((-bias, bias)) / 2
    return weight, bias
