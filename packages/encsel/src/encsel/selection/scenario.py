"""A folder of timing tables in the layout of Ulrich-Oltean, Nightingale and Walker."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from combicore.arrays import Bools, Floats
from combicore.errors import FileError, InputError
from combicore.files import StrPath
from combicore.tables import Table, read_table

_TIMES = "times_par10_to3600"
_KEY_COLUMNS = ("ProblemDir", "ParamFile")
_MISSING_FEATURE = -1.0  # features are counts and sizes, so trees can split this from the rest
_LARGEST_FEATURE = 1e30  # scikit-learn's trees work in single precision
# The conference data keeps the features of linear constraints, under this prefix, in a table with others.
_CONFERENCE_TABLE, _LINEAR_FEATURES, _LINEAR_PREFIX = "features-sarofe-all", "sumpb", "sarofe_"

TIMEOUT_SECONDS = 3600
PENALTY_SECONDS = 10 * TIMEOUT_SECONDS


@dataclass(frozen=True)
class Scenario:
    """Arrays have a row for each of `instances`."""

    folder: Path
    instances: dict[str, int]
    configurations: list[str]
    times: Floats
    """PAR10 seconds, a column for each configuration."""
    features: Floats
    feature_seconds: Floats

    @property
    def classes(self) -> list[str]:
        return [instance.partition("/")[0] for instance in self.instances]

    def published_test_sets(self, split: str) -> list[Bools]:
        """The authors' test sets, in the order of their cycles, if the folder has their predictions."""
        table = _optional_table(self.folder, "predictions")
        if table is None:
            return []
        test_sets: dict[float, Bools] = defaultdict(lambda: np.zeros(len(self.instances), np.bool_))
        rows = zip(table.texts("ID"), table.texts("split"), table.numbers("cycle"), strict=True)
        for row, (instance, kind, cycle) in enumerate(rows):
            if instance not in self.instances:
                raise table.error(f"there are no times for {instance!r}", row)
            if kind.lower() == split:
                test_sets[cycle][self.instances[instance]] = True
        return [test_sets[cycle] for cycle in sorted(test_sets)]


def read_scenario(folder: StrPath, feature_set: str) -> Scenario:
    folder = Path(folder)
    table = _optional_table(folder, _TIMES)
    if table is None:
        raise FileError(f"there is no {_TIMES}.csv in this folder", folder)
    instances, configurations, times = _read_times(table)
    features = _read_features(folder, feature_set, instances)
    seconds = _read_feature_seconds(folder, feature_set, instances)
    return Scenario(folder, instances, configurations, times, features, seconds)


def _optional_table(folder: Path, *stems: str) -> Table | None:
    paths = [folder / f"{stem}.csv{suffix}" for stem in stems for suffix in ("", ".gz", ".xz", ".bz2")]
    return next((read_table(path, min_columns=2) for path in paths if path.is_file()), None)


def _instance_names(table: Table) -> list[str]:
    return ["/".join(key) for key in zip(*map(table.texts, _KEY_COLUMNS), strict=True)]


def _numbered(names: list[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(names)))}


def _read_times(table: Table) -> tuple[dict[str, int], list[str], Floats]:
    names, encodings = _instance_names(table), [name.lower() for name in table.texts("Encs")]
    instances, configurations = _numbered(names), _numbered(encodings)
    if not names:
        raise InputError("the table has no rows", table.path)
    if len(instances) * len(configurations) > 2 * len(names):
        raise InputError("most instances lack a time for most configurations", table.path)
    times = np.full((len(instances), len(configurations)), np.nan)
    for row, seconds in enumerate(table.numbers("OverallTime").tolist()):
        cell = instances[names[row]], configurations[encodings[row]]
        if not 0 < seconds <= PENALTY_SECONDS:
            raise table.error(f"a time must be above 0 and at most {PENALTY_SECONDS}, not {seconds}", row)
        if not np.isnan(times[cell]):
            raise table.error(f"this is a second time for {names[row]} with {encodings[row]}", row)
        times[cell] = seconds
    for row, column in np.argwhere(np.isnan(times)):
        raise InputError(f"{[*instances][row]} has no time for {[*configurations][column]}", table.path)
    return instances, list(configurations), times


def _read_features(folder: Path, feature_set: str, instances: dict[str, int]) -> Floats:
    table, prefix = _optional_table(folder, f"features-{feature_set}"), ""
    if table is None and feature_set == _LINEAR_FEATURES:
        table, prefix = _optional_table(folder, _CONFERENCE_TABLE), _LINEAR_PREFIX
    if table is None:
        raise FileError(f"there is no features-{feature_set}.csv in this folder", folder)
    keys = [table.find(name) for name in (*_KEY_COLUMNS, "ID")]
    columns = [c for c, name in enumerate(table.header) if c not in keys and name and name.startswith(prefix)]
    if not columns:
        raise InputError("the table has no columns of features", table.path)
    rows = {name: row for row, name in enumerate(_instance_names(table))}
    if not rows.keys() & instances.keys():
        raise InputError("none of the timed instances is in this table", table.path)
    values = np.column_stack([table.numbers(column) for column in columns])
    # An instance whose features could not be computed takes a last row of unknowns.
    values = np.vstack([values, np.full(len(columns), np.nan)])[[rows.get(name, -1) for name in instances]]
    return np.nan_to_num(values, nan=_MISSING_FEATURE).clip(-_LARGEST_FEATURE, _LARGEST_FEATURE)


def _read_feature_seconds(folder: Path, feature_set: str, instances: dict[str, int]) -> Floats:
    seconds = np.zeros(len(instances))
    if (table := _optional_table(folder, "extraction-times", "fe-times-all")) is not None:
        rows = zip(_instance_names(table), table.texts("featureset"), table.numbers("time"), strict=True)
        for row, (name, kind, time) in enumerate(rows):
            if kind.lower() == feature_set.lower() and name in instances:
                if not 0 <= time < np.inf:
                    raise table.error(f"expected a time in seconds, not {time}", row)
                seconds[instances[name]] = time
    return seconds
