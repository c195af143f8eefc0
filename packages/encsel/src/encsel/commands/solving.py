"""`solve`, `encode`, `decode`, and the two commands for MiniZinc."""

import signal
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import encsel
from combicore.console import JsonFlag, Seed, print_json, progress
from combicore.deadline import Deadline
from encsel.commands.options import Encoding, MemoryLimit, ProblemFile, SelectorFile


def _treat_termination_as_ctrl_c() -> None:
    """MiniZinc and the competitions' scripts send it when time is up, and still expect the best solution."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)


def solve(
    file: ProblemFile,
    time_limit: Annotated[
        float | None, typer.Option(help="Stop after this many seconds, with the best solution so far.")
    ] = None,
    memory_limit: MemoryLimit = None,
    encoding: Encoding = "auto",
    selector: SelectorFile = None,
    threads: Annotated[int, typer.Option(help="Race this many configurations.")] = 1,
    wants_all: Annotated[
        bool, typer.Option("--all", help="List all solutions, or all optimal ones.")
    ] = False,
    solutions: Annotated[int | None, typer.Option(help="List at most this many solutions.")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Solve or optimise a problem, and check the solution."""
    from encsel.protocols import report
    from encsel.readers import format_of

    _treat_termination_as_ctrl_c()
    is_listing = wants_all or solutions is not None
    text = report.TextReport(format_of(file) == ".opb", is_listing)
    show = text.show_each if text.wants_each_solution and not as_json else None
    settings = file, time_limit, encoding, seed, threads, memory_limit, show
    with nullcontext() if show else progress(f"Solving {file.name}", None):
        result = (
            encsel.solve_all(*settings, solutions, selector)
            if is_listing
            else encsel.solve(*settings, selector)
        )
    if as_json:
        print_json(report.as_json(result, is_listing))
    else:
        text.show_end(result)


def encode(
    file: ProblemFile,
    output: Annotated[Path, typer.Option("--output", "-o", help="The DIMACS file to write.")],
    map_file: Annotated[
        Path | None, typer.Option("--map", help="The variable map to write. Default: OUTPUT.map.json")
    ] = None,
    encoding: Encoding = "auto",
    selector: SelectorFile = None,
    bound: Annotated[
        int | None, typer.Option(help="Allow only solutions with an objective this good.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a problem as DIMACS for any SAT solver, with a variable map for `decode`."""
    map_file = map_file or Path(f"{output}.map.json")
    with progress(f"Encoding {file.name}", None):
        cnf = encsel.encode_to_files(file, output, map_file, encoding, bound, selector).cnf
    if as_json:
        print_json(
            {"cnf": str(output), "map": str(map_file), "variables": cnf.num_vars, "clauses": cnf.num_clauses}
        )
    else:
        print(f"Wrote {output} ({cnf.num_vars:,} variables, {cnf.num_clauses:,} clauses) and {map_file}")


def decode(
    map_file: Annotated[Path, typer.Argument(metavar="MAP", help="The variable map from `encode`.")],
    answer: Annotated[Path, typer.Argument(help="The SAT solver's output, or - for standard input.")],
    as_json: JsonFlag = False,
) -> None:
    """Turn a SAT solver's answer into a solution, and check it."""
    from encsel.protocols import report

    result = encsel.decode(map_file, answer)
    if as_json:
        print_json(report.as_json(result))
    else:
        report.TextReport(is_opb=False).show_end(result)


def register(
    folder: Annotated[
        Path | None, typer.Option(help="Where to write encsel.msc. Default: ~/.minizinc/solvers")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Make `minizinc --solver encsel` work."""
    from encsel.protocols import minizinc

    path = minizinc.register(folder)
    if as_json:
        print_json({"path": str(path)})
    else:
        print(f"Wrote {path}. Run: minizinc --solver encsel model.mzn data.dzn")


def flatzinc(
    file: Annotated[Path, typer.Argument(help="A FlatZinc file.")],
    wants_all: Annotated[bool, typer.Option("-a", help="Print all solutions, or each better one.")] = False,
    wants_intermediate: Annotated[bool, typer.Option("-i", help="Print each better solution.")] = False,
    solutions: Annotated[int | None, typer.Option("-n", help="Print this many solutions; 0 for all.")] = None,
    milliseconds: Annotated[int, typer.Option("-t", help="The time limit in milliseconds; 0 for none.")] = 0,
    threads: Annotated[int, typer.Option("-p", help="Race this many configurations.")] = 1,
    seed: Annotated[int, typer.Option("-r", help="The random seed.")] = 0,
    wants_statistics: Annotated[bool, typer.Option("-s", help="Print statistics.")] = False,
    is_free: Annotated[
        bool, typer.Option("-f", help="Ignore search annotations, as encsel always does.")
    ] = False,
    encoding: Encoding = "auto",
    selector: SelectorFile = None,
    memory_limit: MemoryLimit = None,
) -> None:
    """Solve with FlatZinc's standard flags and output. This is what MiniZinc runs."""
    deadline = Deadline(milliseconds / 1000 or None)  # before the imports, which MiniZinc counts too
    _treat_termination_as_ctrl_c()
    from encsel.protocols import minizinc

    wanted = minizinc.Wanted(wants_all, wants_intermediate, solutions, wants_statistics)
    minizinc.run(file, wanted, deadline, encoding, abs(seed), threads, memory_limit or None, selector)
