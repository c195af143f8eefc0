"""`satclr evaluate`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import satclr
from combicore.console import JsonFlag, Seed, print_json, print_table, progress
from satclr.commands.options import Steps
from satclr.settings import STUDIES, Protocol

if TYPE_CHECKING:
    from satclr.evaluation.studies import Study


def evaluate(
    studies: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STUDY...]", help=f"Of {', '.join(STUDIES)}; by default all."),
    ] = None,
    seconds: Annotated[float, typer.Option(help="Time for each training run.")] = Protocol.seconds,
    steps: Steps = None,
    seeds: Annotated[int, typer.Option(help="Runs behind each figure.")] = Protocol.seeds,
    tests: Annotated[int, typer.Option(help="Fresh formulas that each run is tested on.")] = Protocol.tests,
    max_labels: Annotated[int, typer.Option(help="The most labels that are tried.")] = Protocol.max_labels,
    cache: Annotated[Path | None, typer.Option(help="Keep finished runs here, and go on from them.")] = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Repeat the paper's experiments beside three baselines, and say which of its claims hold."""
    protocol = Protocol(
        seconds=seconds,
        steps=steps,
        seeds=seeds,
        first_seed=seed,
        tests=tests,
        max_labels=max_labels,
        cache=cache,
    )
    runs, reports = count(1), []
    with progress("Evaluating", total=None) as show:
        for study in satclr.evaluate(studies or STUDIES, protocol, lambda: show(next(runs))):
            reports.append(study._asdict() | {"claims": [claim._asdict() for claim in study.claims]})
            if not as_json:
                _print_study(study)
    if as_json:
        print_json({"studies": reports})


def _print_study(study: "Study") -> None:
    print(f"{study.title} (% of predictions right)\n")
    rows = [[name, *(f"{100 * value:.1f}" for value in values)] for name, values in study.rows.items()]
    print_table([study.heading, *study.columns], rows)
    print()
    for claim in study.claims:
        print(f"{'Holds' if claim.holds else 'DOES NOT HOLD'}: {claim.text} ({claim.evidence})")
    print(flush=True)
