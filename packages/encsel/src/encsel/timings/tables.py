"""A folder of CSV tables in the layout of Ulrich-Oltean, Nightingale and Walker."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from combicore.arrays import Bools, Floats
from combicore.errors import FileError, InputError
from combicore.tables import Table, read_table, write_table
from encsel.features.sets import SETS, part_of
from encsel.timings.scenario import PENALTY, Scenario, aligned, find_file, time_matrix

_TIMES = re.compile(r"times_par10_to(\d+(?:\.\d+)?)\.csv(?:\.gz|\.xz|\.bz2)?", re.IGNORECASE)
_KEY_COLUMNS = ("ProblemDir", "ParamFile")
_ALL = "all"
_THEIR_SETS = {"lipb": "sumpb", "generic": "f2f"}
# The conference data keeps the features of linear constraints, under this prefix, in a table with others.
_CONFERENCE_TABLE, _LINEAR_PREFIX = "features-sarofe-all", "sarofe_"

Key = tuple[str, str]
"""The class and the name of an instance."""


def times_files(folder: Path) -> dict[Path, float]:
    """Each with the time limit that its name states."""
    return {path: float(match[1]) for path in folder.glob("*") if (match := _TIMES.fullmatch(path.name))}


def read_tables(folder: Path, feature_set: str | None) -> Scenario:
    if len(found := times_files(folder)) > 1:
        raise InputError("there is more than one table of times in this folder", folder)
    if not found:
        raise FileError(
            "there is neither times_par10_to<SECONDS>.csv nor ASlib's algorithm_runs.arff here", folder
        )
    ((path, time_limit),) = found.items()
    instances, configurations, times = _read_times(read_table(path, min_columns=2), time_limit)
    feature_set = (feature_set or (_ALL if find_file(folder, f"features-{_ALL}.csv") else "lipb")).lower()
    return Scenario(
        folder,
        list(instances),
        [instance.partition("/")[0] for instance in instances],
        configurations,
        times,
        time_limit,
        *_read_features(folder, feature_set, instances),
        _read_feature_seconds(folder, feature_set, instances),
        _read_test_sets(folder, instances),
    )


def write_tables(
    folder: Path,
    time_limit: float,
    times: Mapping[Key, Mapping[str, float]],
    features: Mapping[Key, Mapping[str, float | None]],
    part_seconds: Mapping[Key, Mapping[str, float]],
) -> None:
    names = list(dict.fromkeys(name for key in times for name in features[key]))
    rows = [(*key, *map(features[key].get, names)) for key in times]
    write_table(folder / f"features-{_ALL}.csv", [*_KEY_COLUMNS, *names], rows)
    costs = [
        (*key, name, round(sum(part_seconds[key].get(part, 0) for part in parts), 6))
        for key in times
        for name, parts in SETS.items()
    ]
    write_table(folder / "extraction-times.csv", [*_KEY_COLUMNS, "featureset", "time"], costs)
    runs = [(*key, *run) for key, own in times.items() for run in own.items()]
    limit = np.format_float_positional(time_limit, trim="-")
    write_table(folder / f"times_par10_to{limit}.csv", [*_KEY_COLUMNS, "Encs", "OverallTime"], runs)


def _optional_table(folder: Path, *stems: str) -> Table | None:
    path = find_file(folder, *(f"{stem}.csv" for stem in stems))
    return read_table(path, min_columns=2) if path else None


def _instance_names(table: Table) -> list[str]:
    return ["/".join(key) for key in zip(*map(table.names, _KEY_COLUMNS), strict=True)]


def _spellings(feature_set: str) -> tuple[str, str]:
    return feature_set, _THEIR_SETS.get(feature_set, feature_set)


def _read_times(table: Table, time_limit: float) -> tuple[dict[str, int], list[str], Floats]:
    seconds, encodings = table.numbers("OverallTime"), [name.lower() for name in table.names("Encs")]
    for row in np.flatnonzero(seconds > PENALTY * time_limit * (1 + 1e-9)).tolist():
        raise table.error(
            f"a time is at most {PENALTY * time_limit:g}, a time-out's, not {seconds[row]}", row
        )
    return time_matrix(table, _instance_names(table), encodings, seconds)


def _read_features(folder: Path, feature_set: str, instances: dict[str, int]) -> tuple[Sequence[str], Floats]:
    if (
        table := _optional_table(folder, *(f"features-{name}" for name in _spellings(feature_set)))
    ) is not None:
        keys = [table.find(name) for name in (*_KEY_COLUMNS, "ID")]
        columns = [column for column, name in enumerate(table.header) if name and column not in keys]
    elif feature_set in SETS and (table := _optional_table(folder, f"features-{_ALL}")) is not None:
        columns = [column for column, name in enumerate(table.header) if part_of(name) in SETS[feature_set]]
    elif (
        "sumpb" in _spellings(feature_set)
        and (table := _optional_table(folder, _CONFERENCE_TABLE)) is not None
    ):
        columns = [column for column, name in enumerate(table.header) if name.startswith(_LINEAR_PREFIX)]
    else:
        raise FileError(f"there is no features-{feature_set}.csv in this folder", folder)
    return [table.header[c] for c in columns], aligned(table, _instance_names(table), columns, instances)


def _read_feature_seconds(folder: Path, feature_set: str, instances: dict[str, int]) -> Floats:
    seconds = np.zeros(len(instances))
    if (table := _optional_table(folder, "extraction-times", "fe-times-all")) is not None:
        rows = zip(_instance_names(table), table.texts("featureset"), table.numbers("time"), strict=True)
        for row, (name, kind, time) in enumerate(rows):
            if kind.lower() in _spellings(feature_set) and name in instances:
                if not 0 <= time < np.inf:
                    raise table.error(f"expected a time in seconds, not {time}", row)
                seconds[instances[name]] = time
    return seconds


def _read_test_sets(folder: Path, instances: dict[str, int]) -> dict[str, list[Bools]]:
    """The authors' test sets, in the order of their cycles, if the folder has their predictions."""
    if (table := _optional_table(folder, "predictions")) is None:
        return {}
    found: dict[tuple[str, float], Bools] = defaultdict(lambda: np.zeros(len(instances), np.bool_))
    rows = zip(table.names("ID"), table.texts("split"), table.numbers("cycle").tolist(), strict=True)
    for row, (instance, split, cycle) in enumerate(rows):
        if instance not in instances:
            raise table.error(f"there are no times for {instance!r}", row)
        found[split.lower(), cycle][instances[instance]] = True
    return {split: [found[key] for key in sorted(found) if key[0] == split] for split, _ in list(found)}
