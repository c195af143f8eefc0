"""A scenario of ASlib (Bischl and others), with its default feature steps."""

import math
from pathlib import Path

import numpy as np
import yaml

from combicore.arrays import Bools
from combicore.errors import FileError, InputError, UnsupportedError
from combicore.files import read_text
from combicore.tables import Table
from encsel.timings.arff import read_arff
from encsel.timings.scenario import PENALTY, Scenario, aligned, find_file, time_matrix

RUNS = "algorithm_runs.arff"
_ID = "instance_id"


def read_aslib(folder: Path) -> Scenario:
    measure, time_limit, steps, names = _read_description(folder / "description.txt")
    runs, values = _required(folder, RUNS), _required(folder, "feature_values.arff")
    seconds = runs.numbers(measure, {"?": math.inf})
    is_solved = (np.char.lower(runs.texts("runstatus")) == "ok") & (seconds <= time_limit)
    seconds = np.where(is_solved, seconds, PENALTY * time_limit)
    instances, algorithms, times = time_matrix(runs, runs.names(_ID), runs.texts("algorithm"), seconds)
    features = aligned(values, values.names(_ID), list(map(values.position, names)), instances)
    feature_seconds = np.zeros(len(instances))
    if path := find_file(folder, "feature_costs.arff"):
        costs = read_arff(path)
        by_step = aligned(costs, costs.names(_ID), list(map(costs.position, steps)), instances)
        feature_seconds = np.nansum(by_step, axis=1)
    classes = [instance.rpartition("/")[0] for instance in instances]
    timings = algorithms, times, time_limit, names, features, feature_seconds
    return Scenario(folder, list(instances), classes, *timings, {"instance": _folds(folder, instances)})


def _required(folder: Path, name: str) -> Table:
    if (path := find_file(folder, name)) is None:
        raise FileError(f"there is no {name} in this folder", folder)
    return read_arff(path)


def _read_description(path: Path) -> tuple[str, float, list[str], list[str]]:
    """The first measure, the time limit, the default feature steps and the features that they provide."""
    text = read_text(path)
    try:
        description = yaml.load(text, yaml.BaseLoader)  # only lists, mappings and strings
        if description["performance_type"][0] != "runtime":
            raise UnsupportedError("only scenarios that measure run time are supported", path)
        steps = list(description["default_steps"])
        names = [name for step in steps for name in description["feature_steps"][step]["provides"]]
        measure = description["performance_measures"][0]
        if not all(isinstance(name, str) for name in (measure, *names)):
            raise TypeError("a measure or a feature is not a name")
        return measure, float(description["algorithm_cutoff_time"]), steps, names
    except (yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"this is not a whole ASlib description ({error!s:.100})", path) from error


def _folds(folder: Path, instances: dict[str, int]) -> list[Bools]:
    if (path := find_file(folder, "cv.arff")) is None:
        return []
    table = read_arff(path)
    folds: dict[tuple[float, float], list[str]] = {}
    for name, *fold in zip(table.names(_ID), table.numbers("repetition"), table.numbers("fold"), strict=True):
        folds.setdefault((fold[0], fold[1]), []).append(name)
    return [np.isin(list(instances), folds[fold]) for fold in sorted(folds)]
