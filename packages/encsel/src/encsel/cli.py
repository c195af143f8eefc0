"""The `encsel` command. Each subcommand imports what it needs when it runs, to keep `--help` quick."""

from pathlib import Path
from typing import Annotated

import typer

import encsel
from combicore.console import JsonFlag, Seed, make_app, print_json, print_table, progress

app = make_app(
    "encsel", "Solve constraint problems through SAT, choosing how to encode each linear constraint."
)

_REPORTED = ("status", "objective", "solution", "seconds", "variables", "clauses", "encodings", "interrupted")


@app.command()
def solve(
    file: Annotated[Path, typer.Argument(help="A FlatZinc (.fzn) or OPB (.opb) file, perhaps compressed.")],
    time_limit: Annotated[
        float | None, typer.Option(help="Stop after this many seconds, with the best solution so far.")
    ] = None,
    encoding: Annotated[
        str, typer.Option(help="auto, tree, mdd or ggpw; or two, as tree_mdd, for integer and Boolean sums.")
    ] = "auto",
    threads: Annotated[int, typer.Option(help="Only 1 is supported so far.")] = 1,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Solve or optimise a problem, and check the solution."""
    with progress(f"Solving {file.name}", None):
        result = encsel.solve(file, time_limit, encoding, seed, threads)
    if as_json:
        print_json({key: getattr(result, key) for key in _REPORTED})
        return
    for name, value in (result.solution or {}).items():
        print(f"{name} = {str(value).lower()};")
    objective = "" if result.objective is None else f", objective {result.objective}"
    print(f"{result.status}{objective} ({result.seconds:.2f} s, {result.clauses:,} clauses)")


@app.command()
def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Tables of run times and features.")],
    split: Annotated[str, typer.Option(help="Test on unseen problems by class or by instance.")] = "class",
    cores: Annotated[int, typer.Option(help="Only 1 is supported so far.")] = 1,
    features: Annotated[str, typer.Option(help="Read the table features-NAME.csv.")] = "sumpb",
    cycles: Annotated[int, typer.Option(help="How many splits to train and test on.")] = 50,
    trees: Annotated[int, typer.Option(help="Trees in each forest.")] = 200,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Train selectors of encodings on timing tables, and score them on held-out problems."""
    with progress("Training and testing", cycles) as show:
        evaluation = encsel.evaluate(folder, split, cores, features, cycles, trees, seed, show)
    if as_json:
        print_json(evaluation._asdict())
        return
    print(f"{evaluation.instances} instances, {evaluation.cycles} splits by {evaluation.split}")
    scores = evaluation.relative_par10.items()
    rows = [(name, f"{score:.2f}", evaluation.timeouts[name]) for name, score in scores]
    print_table(("selector", "PAR10 / virtual best", "time-outs"), rows)
