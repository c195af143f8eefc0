"""`collect`, `train`, `explain` and `evaluate`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import encsel
from combicore.console import JsonFlag, Seed, print_json, print_table, progress
from encsel.commands.options import ProblemFile, SelectorFile

Timings = Annotated[Path, typer.Argument(metavar="DIR", help="Timing tables, or an ASlib scenario.")]
FeatureSet = Annotated[
    str | None,
    typer.Option(
        help="lipb, generic, combi, sizes, all, or the NAME of features-NAME.csv. Default: all, or lipb"
    ),
]
Trees = Annotated[int, typer.Option(help="Trees in each forest.")]
_METHODS = "default, pairwise, neighbours or lightgbm"
_STAGES = ("features", "sample", "portfolio")


def _listed(names: str) -> list[str]:
    return names.replace(",", " ").split()


def collect(
    problems: Annotated[list[Path], typer.Argument(help="FlatZinc and OPB files, or folders of them.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the journal and the tables.")
    ],
    time_limit: Annotated[float, typer.Option(help="Seconds for each run.")] = 60,
    memory_limit: Annotated[float | None, typer.Option(help="Megabytes for each run.")] = None,
    configurations: Annotated[
        str | None, typer.Option(help="Those to try, as mdd,tree_ggpw. Default: bysize and all 81")
    ] = None,
    portfolio: Annotated[int, typer.Option(help="How many of them run on every file.")] = 6,
    sample: Annotated[int, typer.Option(help="On how many files they all run, to find those.")] = 30,
    jobs: Annotated[int | None, typer.Option(help="Runs at once. Default: one for each core")] = None,
    scheduler: Annotated[str | None, typer.Option(help="Run on the Dask cluster at this address.")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Time configurations on your own problems. Run it again to carry on where it stopped."""
    settings: dict[str, Any] = {
        "portfolio": portfolio,
        "sample": sample,
        "jobs": jobs,
        "scheduler": scheduler,
    }
    settings |= {} if configurations is None else {"configurations": _listed(configurations)}
    with progress("Timing", len(_STAGES)) as show:
        settings["on_progress"] = lambda stage, done, total: show(_STAGES.index(stage) + done / total)
        collection = encsel.collect(problems, output, time_limit, memory_limit, seed=seed, **settings)
    for refusal in collection.refused:
        print(f"Left out {refusal}", file=sys.stderr)
    if as_json:
        print_json(collection._asdict())
        return
    print(f"Made {collection.new_runs:,} runs." + " Run it again to carry on." * collection.interrupted)
    if collection.instances:
        print(
            f"{output} has times of {collection.instances:,} problems for",
            ", ".join(collection.configurations),
        )


def train(
    folder: Timings,
    output: Annotated[Path, typer.Option("--output", "-o", help="The selector to write.")],
    method: Annotated[str, typer.Option(help=_METHODS)] = "default",
    features: FeatureSet = None,
    trees: Trees = 200,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Learn a selector from timings, for `solve --selector`."""
    from combicore.files import check_writable

    check_writable(output)
    with progress("Training", None):
        selector = encsel.train(folder, method, features, trees, seed)
    selector.save(output)
    if as_json:
        print_json({"selector": str(output), "method": selector.method, "portfolio": selector.portfolio})
    else:
        print(f"Wrote {output}, which chooses among {', '.join(selector.portfolio)}")


def _figure(value: float | None) -> str:
    return "none" if value is None else f"{value:.4g}"


def explain(file: ProblemFile, selector: SelectorFile = None, as_json: JsonFlag = False) -> None:
    """Show which configuration the selector chooses for a problem, its runners-up, and why."""
    with progress(f"Reading {file.name}", None):
        found = encsel.explain(file, selector)
    if as_json:
        print_json(found._asdict() | {"reasons": [reason._asdict() for reason in found.reasons]})
    elif not found.scores:
        print("No sum in this problem needs an encoding, so there is nothing to choose.")
    else:
        print(f"{found.choice}, for {found.integer_sums:,} integer and {found.boolean_sums:,} Boolean sums\n")
        print_table(
            ("configuration", "score (lower is better)"), [(n, f"{s:.2f}") for n, s in found.scores.items()]
        )
        print()
        rows = [(r.feature, _figure(r.value), _figure(r.typical), f"{r.effect:.2f}") for r in found.reasons]
        print_table(("feature", "here", "typical", "adds to the lead"), rows)


def evaluate(
    folder: Timings,
    split: Annotated[
        str, typer.Option(help="Hold out by class or by instance, or each-class in turn.")
    ] = "class",
    cores: Annotated[int, typer.Option(help="Choose this many configurations, to run side by side.")] = 1,
    methods: Annotated[str, typer.Option(help=f"Any of {_METHODS}, with commas.")] = "pairwise,default",
    features: FeatureSet = None,
    cycles: Annotated[int, typer.Option(help="How many splits to train and test on.")] = 50,
    trees: Trees = 200,
    plots: Annotated[
        Path | None, typer.Option(help="Draw plots in this folder, and measure the importance of features.")
    ] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Train selectors on timings, and score them on held-out problems."""
    from encsel.evaluation.plots import prepare_plots

    if plots:
        prepare_plots(plots)
    settings = split, cores, features, cycles, trees, seed, _listed(methods), plots is not None
    with progress("Training and testing", 1) as show:
        found = encsel.evaluate(folder, *settings, lambda done, total: show(done / total))
    if plots:
        encsel.plot_evaluation(found, plots)
    if as_json:
        print_json(asdict(found))
        return
    machine = f"{found.cores} cores" if found.cores > 1 else "one core"
    print(f"{found.instances} instances, {found.cycles} splits by {found.split}, {machine}")
    rows = [
        (name, f"{score:.2f}", "{:.2f} to {:.2f}".format(*found.intervals[name]), found.timeouts[name])
        for name, score in found.relative_par10.items()
    ]
    print_table(("selector", "PAR10 / virtual best", "95% interval", "time-outs"), rows)
