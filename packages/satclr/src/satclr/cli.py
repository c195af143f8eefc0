"""The `satclr` command. Imports wait inside the commands, so that `--help` needs neither Numba nor torch."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from combicore.console import JsonFlag, Seed, make_app, print_json, progress
from combicore.errors import InputError
from satclr.settings import Training

if TYPE_CHECKING:
    from combicore.cnf import CNF

app = make_app(
    "satclr", "Learn representations of SAT formulas without labels, and embed formulas with them."
)

PROBE_LABELS = 100


@app.command()
def pretrain(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    family: Annotated[str, typer.Option(help="The generator of formulas.")] = Training.family,
    variables: Annotated[int, typer.Option(help="Variables in each formula.")] = Training.variables,
    seconds: Annotated[float, typer.Option(help="Time to train, after compiling.")] = Training.seconds,
    steps: Annotated[int | None, typer.Option(help="Train for this many steps in place of a time.")] = None,
    views: Annotated[str, typer.Option(help="The augmentation that makes a view.")] = Training.views,
    batch_size: Annotated[int, typer.Option(help="Formulas in each step.")] = Training.batch_size,
    threads: Annotated[int, typer.Option(help="Threads for torch.")] = Training.threads,
    probe: Annotated[bool, typer.Option(help=f"Then test a probe on {PROBE_LABELS} labels.")] = True,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Pre-train an encoder on random formulas, without labels. Ctrl-C saves the model so far."""
    import satclr
    from combicore.files import check_writable

    check_writable(output)
    training = Training(family, variables, seconds, steps, views, batch_size, threads=threads, seed=seed)
    with progress("Pre-training", total=1) as show:
        result = satclr.pretrain(training, show)
    report = result.summary()
    satclr.save_model(result.encoder, output, {"training": asdict(training), "steps_done": result.steps})
    if probe and not result.interrupted:
        report["probe_accuracy"] = satclr.probe_accuracy(
            result.encoder, family, variables, PROBE_LABELS, seed=seed
        )
    if as_json:
        print_json(report | {"model": str(output)})
    else:
        _print_training(report, output)


def _print_training(report: dict[str, Any], output: Path) -> None:
    print(
        f"{'Interrupted after' if report['interrupted'] else 'Trained for'} {report['steps']:,} steps in "
        f"{report['seconds']:.1f} s, {report['formulas_per_second']:,.0f} formulas a second; "
        f"loss {report['loss']:.3f}"
    )
    if "probe_accuracy" in report:
        print(f"A probe on {PROBE_LABELS} labels gets {report['probe_accuracy']:.1%} of fresh formulas right")
    print(f"Saved {output}")


@app.command()
def embed(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="DIMACS files, plain or compressed.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.npy", help="The array to write.")],
    model: Annotated[Path | None, typer.Option(help="A model file in place of the shipped weights.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a NumPy array with a row for each file, in the order given."""
    import numpy as np

    import satclr
    from combicore.files import atomic_path

    _check_array_path(output, [*files, model] if model else files)
    with progress("Embedding", total=len(files)) as show:
        embeddings = satclr.embed(_read_formulas(files, show), model)
    with atomic_path(output) as temporary, temporary.open("wb") as file:
        np.save(file, embeddings)
    if as_json:
        print_json({"files": len(files), "dimensions": embeddings.shape[1], "output": str(output)})
    else:
        print(f"Saved {output}: {len(files):,} × {embeddings.shape[1]}, a row for each file")


def _check_array_path(output: Path, inputs: list[Path]) -> None:
    from combicore.files import check_writable

    check_writable(output)
    # `satclr embed -o *.cnf` would make the first formula the output.
    if output.is_file() and (
        output.suffix.lower() != ".npy" or output.resolve() in map(Path.resolve, inputs)
    ):
        raise InputError("this file would be overwritten; name a new file or an earlier .npy result", output)


def _read_formulas(files: list[Path], show: Callable[[float], None]) -> Iterator["CNF"]:
    from combicore.dimacs import read_dimacs

    for done, path in enumerate(files):
        show(done)
        yield read_dimacs(path)
