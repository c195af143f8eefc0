"""`satclr pretrain`."""

import sys
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import satclr
from combicore.console import JsonFlag, Seed, print_json, progress
from combicore.errors import InputError
from combicore.files import check_outputs
from satclr.commands.options import Device, Steps, Variables, check_output
from satclr.settings import ENCODERS, Training

_CURVE_TESTS = 500


def pretrain(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    family: Annotated[
        str, typer.Option(help="The generator, or several with commas between.")
    ] = Training.family,
    variables: Variables = None,
    max_variables: Annotated[int | None, typer.Option(help="Let the formulas grow to this size.")] = None,
    folder: Annotated[Path | None, typer.Option(help="Train on these DIMACS files, not a generator.")] = None,
    seconds: Annotated[float, typer.Option(help="Time to train, after compiling.")] = Training.seconds,
    steps: Steps = None,
    encoder: Annotated[str, typer.Option(help=f"One of {', '.join(ENCODERS)}.")] = "light",
    start_from: Annotated[
        str | None, typer.Option(help="A model file, or 'shipped', to train further.")
    ] = None,
    views: Annotated[str, typer.Option(help="The augmentation that makes a view.")] = Training.views,
    batch_size: Annotated[int, typer.Option(help="Formulas in each step.")] = Training.batch_size,
    learning_rate: Annotated[float, typer.Option(help="At its peak.")] = Training.learning_rate,
    rounds: Annotated[int, typer.Option(help="Rounds that gradients pass through.")] = Training.rounds,
    free_rounds: Annotated[
        int | None, typer.Option(help="The most rounds before those.")
    ] = Training.free_rounds,
    assignment_share: Annotated[
        float, typer.Option(help="Of the loss, for guessing solutions.")
    ] = Training.assignment_share,
    threads: Annotated[int, typer.Option(help="Threads for torch.")] = Training.threads,
    device: Device = Training.device,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from MODEL.checkpoint if it exists.")
    ] = False,
    curve: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="Write the learning curve.")] = None,
    probe: Annotated[bool, typer.Option(help="Test a probe on 100 labels of the generator.")] = True,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Pre-train an encoder without labels. Ctrl-C saves the model so far, and --resume goes on."""
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    check_output(output)
    if curve:
        check_output(curve, suffix=".csv")
        check_outputs([output, curve])
    if checkpoint.exists() and not resume:
        raise InputError("an unfinished run is stored here; pass --resume or delete the file", checkpoint)
    if encoder.lower() not in ENCODERS:
        raise InputError(f"there is no encoder named {encoder!r}; choose from {', '.join(ENCODERS)}")
    source: dict[str, Any] = {"family": family, "variables": variables, "max_variables": max_variables}
    training = Training(
        **source,
        folder=folder,
        seconds=seconds,
        steps=steps,
        encoder=ENCODERS[encoder.lower()](),
        start_from=start_from,
        views=views,
        batch_size=batch_size,
        learning_rate=learning_rate,
        rounds=rounds,
        free_rounds=free_rounds,
        assignment_share=assignment_share,
        threads=threads,
        device=device,
        seed=seed,
    )
    test = partial(satclr.probe_accuracy, family=family.split(",")[0], variables=variables, seed=seed)
    probe = probe and folder is None
    with progress("Pre-training", total=1) as show:
        result = satclr.pretrain(
            training, show, checkpoint, partial(test, tests=_CURVE_TESTS) if probe and curve else None
        )
    if result.rank:
        return
    satclr.save_model(result.encoder, output, {"training": asdict(training), "steps_done": result.steps})
    if curve:
        from combicore.tables import write_table

        write_table(curve, ["steps", "seconds", "loss", "probe_accuracy"], result.curve)
    report = result.summary() | {"model": str(output)}
    if not result.interrupted:
        checkpoint.unlink()
        report |= {"probe_accuracy": test(result.encoder)} if probe else {}
    (print_json if as_json else _print_report)(report)


def _print_report(report: dict[str, Any]) -> None:
    print(
        f"{'Interrupted after' if report['interrupted'] else 'Trained for'} {report['steps']:,} steps in "
        f"{report['seconds']:.1f} s, {report['formulas_per_second']:,.0f} formulas a second; "
        f"loss {report['loss']:.3f}"
    )
    if "probe_accuracy" in report:
        print(f"A probe on 100 labels predicts {report['probe_accuracy']:.1%} of fresh formulas right")
    print(f"Saved {report['model']}")
    if report["interrupted"]:
        print("To go on, repeat the command with --resume", file=sys.stderr)
