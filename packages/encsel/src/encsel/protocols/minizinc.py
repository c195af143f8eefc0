"""Be a MiniZinc solver: the configuration that registers encsel, and FlatZinc's output protocol."""

import json
import shutil
import sysconfig
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from combicore.csp.model import Model, Output
from combicore.deadline import Deadline
from combicore.errors import FileError
from combicore.files import StrPath, make_folder, read_text, write_bytes
from encsel.encodings.configuration import AUTO
from encsel.enumeration import solve_all
from encsel.limits import Limits
from encsel.pipeline import solve
from encsel.readers import MAX_MODEL_BYTES
from encsel.readers.flatzinc import read_flatzinc
from encsel.result import Result, Status

_END_OF_SOLUTION = "-" * 10
_END_OF_SEARCH = "=" * 10
_NO_SOLUTION = {Status.UNSAT: "=====UNSATISFIABLE=====", Status.UNKNOWN: "=====UNKNOWN====="}


def register(folder: StrPath | None = None) -> Path:
    """Write the solver configuration, by default where MiniZinc looks for those of the user."""
    # Not the interpreter: MiniZinc follows links, and would leave a virtual environment.
    command = shutil.which("encsel", path=sysconfig.get_path("scripts")) or shutil.which("encsel")
    if command is None:
        raise FileError("cannot find the encsel command; put it on the PATH")
    configuration = {
        "id": "org.encsel.encsel",
        "name": "encsel",
        "description": "Constraint solving through SAT",
        "version": version("encsel"),
        "executable": [str(Path(command).absolute()), "flatzinc"],
        "mznlib": str(Path(__file__).resolve().with_name("mznlib")),
        "tags": ["int"],
        "stdFlags": ["-a", "-f", "-i", "-n", "-p", "-r", "-s", "-t"],
        "extraFlags": [
            ["--encoding", "auto, an encoding, or <LI>_<PB>", "string", AUTO],
            ["--selector", "A file from encsel train", "string", ""],
            ["--memory-limit", "Stop at this many megabytes", "int", "0"],
        ],
        "supportsFzn": True,
        "needsSolns2Out": True,
    }
    path = make_folder(folder or Path.home() / ".minizinc" / "solvers") / "encsel.msc"
    write_bytes(path, json.dumps(configuration, indent=2, ensure_ascii=False).encode())
    return path


class Wanted(NamedTuple):
    """What the flags -a, -i, -n and -s ask to see."""

    everything: bool
    intermediate: bool
    solution_limit: int | None
    statistics: bool


def run(
    path: StrPath,
    wanted: Wanted,
    deadline: Deadline,
    encoding: str,
    seed: int,
    threads: int,
    memory_limit: float | None,
    selector: StrPath | None,
) -> None:
    """Solve a FlatZinc file, and print what the FlatZinc specification asks of a solver."""
    model, limits = None, Limits(deadline.remaining, memory_limit)
    with limits.enforced():
        model = read_flatzinc(read_text(path, MAX_MODEL_BYTES), path, limits, shows_unmarked=False)
    if model is None:
        print(_NO_SOLUTION[Status.UNKNOWN])
        return
    settings = model, limits.remaining, encoding, seed, threads, memory_limit

    def show(result: Result) -> None:
        print("\n".join([*_assignments(model, result), _END_OF_SOLUTION]), flush=True)

    is_listing = model.objective is None and (wanted.everything or wanted.solution_limit is not None)
    is_showing_each = is_listing or wanted.everything or wanted.intermediate
    if is_listing:
        result = solve_all(*settings, show, wanted.solution_limit or None, selector)
    else:
        result = solve(*settings, show if is_showing_each else None, selector)
    if result.values is not None and not is_showing_each:
        show(result)
    if result.values is None:
        print(_NO_SOLUTION[result.status])
    elif result.status is Status.OPTIMAL or (is_listing and result.stopped_by is None):
        print(_END_OF_SEARCH)
    if wanted.statistics:
        print(*_statistics(result), "%%%mzn-stat-end", sep="\n")


def _assignments(model: Model, result: Result) -> Iterator[str]:
    for name, value in (result.solution or {}).items():
        yield f"{name} = {_shaped(model.outputs[name], str(value).lower())};"


def _shaped(output: Output, values: str) -> str:
    if isinstance(output.variables, int):
        return values
    ranges = [f"{index_set.low}..{index_set.high}" for index_set in output.index_sets]
    return f"array{len(ranges)}d({', '.join(ranges)}, {values})"


def _statistics(result: Result) -> Iterator[str]:
    figures = {
        "solveTime": round(result.seconds, 3),
        "boolVariables": result.variables,
        "clauses": result.clauses,
        "nSolutions": result.count or None,
        "objective": result.objective,
        "objectiveBound": result.bound,
    }
    return (f"%%%mzn-stat: {name}={value}" for name, value in figures.items() if value is not None)
