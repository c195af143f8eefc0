"""Features and run times in memory, whatever files they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from combicore.arrays import Bools, Floats
from combicore.errors import InputError
from combicore.tables import Table

PENALTY = 10
_UNKNOWN = dict.fromkeys(("?", "na", "n/a"), np.nan)


@dataclass(frozen=True)
class Scenario:
    """Arrays have a row for each of `instances`."""

    folder: Path
    instances: Sequence[str]
    classes: Sequence[str]
    configurations: Sequence[str]
    times: Floats
    """PAR10 seconds, a column for each configuration."""
    time_limit: float
    feature_names: Sequence[str]
    features: Floats
    """NaN where unknown."""
    feature_seconds: Floats
    test_sets: Mapping[str, Sequence[Bools]]
    """Those that came with the tables, by kind of split."""

    def penalised(self, seconds: Floats) -> Floats:
        return np.where(seconds > self.time_limit, PENALTY * self.time_limit, seconds)

    def solvable(self) -> "Scenario":
        """Without the instances on which every configuration times out, as no choice matters there."""
        kept = np.flatnonzero(self.times.min(axis=1) <= self.time_limit).tolist()
        if not kept:
            raise InputError("no configuration solves any instance in time", self.folder)
        return replace(
            self,
            instances=[self.instances[row] for row in kept],
            classes=[self.classes[row] for row in kept],
            times=self.times[kept],
            features=self.features[kept],
            feature_seconds=self.feature_seconds[kept],
            test_sets={split: [each[kept] for each in sets] for split, sets in self.test_sets.items()},
        )


def numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(sorted(set(names)))}


def find_file(folder: Path, *names: str) -> Path | None:
    """The first of these files that exists, plain or compressed."""
    paths = [folder / f"{name}{suffix}" for name in names for suffix in ("", ".gz", ".xz", ".bz2")]
    return next(filter(Path.is_file, paths), None)


def time_matrix(
    table: Table, names: Sequence[str], configurations: Sequence[str], seconds: Floats
) -> tuple[dict[str, int], list[str], Floats]:
    """From a row for each run. Repeated runs are averaged."""
    rows, columns = numbered(names), numbered(configurations)
    if not names:
        raise InputError("the table has no rows", table.path)
    if len(rows) * len(columns) > 2 * len(names):
        raise InputError("most instances lack a time for most configurations", table.path)
    for row in np.flatnonzero(~((seconds >= 0) & np.isfinite(seconds))).tolist():
        raise table.error(f"expected a time in seconds, not {seconds[row]}", row)
    cells = [rows[name] * len(columns) + columns[c] for name, c in zip(names, configurations, strict=True)]
    runs = np.bincount(cells, minlength=len(rows) * len(columns)).reshape(len(rows), -1)
    for row, column in np.argwhere(runs == 0):
        raise InputError(f"{[*rows][row]} has no time for {[*columns][column]}", table.path)
    return rows, list(columns), np.bincount(cells, seconds).reshape(runs.shape) / runs


def aligned(
    table: Table, names: Sequence[str], columns: Sequence[int], instances: Mapping[str, int]
) -> Floats:
    """Columns of a table whose rows are `names`, with a row for each instance: NaN if the table has none."""
    rows = {name: row for row, name in enumerate(names)}
    if not columns:
        raise InputError("the table has no columns of features", table.path)
    if not rows.keys() & instances.keys():
        raise InputError("none of the timed instances is in this table", table.path)
    values = np.column_stack([table.numbers(column, _UNKNOWN) for column in columns])
    return np.vstack([values, np.full(len(columns), np.nan)])[[rows.get(name, -1) for name in instances]]
