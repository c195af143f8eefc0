"""A folder of timings in either layout."""

from pathlib import Path

from combicore.errors import InputError
from combicore.files import StrPath
from encsel.timings.aslib import RUNS, read_aslib
from encsel.timings.scenario import Scenario, find_file
from encsel.timings.tables import read_tables


def read_scenario(folder: StrPath, features: str | None = None) -> Scenario:
    """The instances that some configuration solves, from CSV tables or from an ASlib scenario."""
    if find_file(Path(folder), RUNS) is None:
        return read_tables(Path(folder), features).solvable()
    if features is not None:
        raise InputError("an ASlib scenario has its own features, so no set can be named", folder)
    return read_aslib(Path(folder)).solvable()


def as_scenario(timings: Scenario | StrPath, features: str | None) -> Scenario:
    return timings if isinstance(timings, Scenario) else read_scenario(timings, features)
