"""The `dplastar train` commands. Imports wait inside them, so that `--help` is quick."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from combicore.console import JsonFlag, Seed, print_json, print_table
from dplastar.heuristics import HeuristicName

if TYPE_CHECKING:
    from dplastar.tasks.digits import Digits
    from dplastar.tasks.runs import Report

train = typer.Typer(
    help="Train networks on one of the paper's tasks.", no_args_is_help=True, rich_markup_mode=None
)


class AdditionProgram(StrEnum):
    CARRY = "carry"
    NAIVE = "naive"


class BagHeuristic(StrEnum):
    NEURAL = "neural"
    UNIFORM_COST = HeuristicName.UNIFORM_COST
    GEOMETRIC_MEAN = HeuristicName.GEOMETRIC_MEAN


Seconds = Annotated[float, typer.Option(help="How long to train.")]
Epochs = Annotated[float | None, typer.Option(help="Train this long instead; repeatable.")]
Checkpoint = Annotated[
    Path | None, typer.Option(help="Keep the weights here, and go on from it if it exists.")
]
Mnist = Annotated[
    Path | None, typer.Option("--data", help="mnist.npz. Without it, MNIST is downloaded once.")
]
Small = Annotated[bool, typer.Option("--small", help="Use scikit-learn's 1,797 digits in place of MNIST.")]


def _digits(data: Path | None, small: bool) -> tuple["Digits", "Digits"]:
    from dplastar.tasks.data import MNIST, locate
    from dplastar.tasks.digits import bundled_digits, read_mnist

    if small and data:
        raise typer.BadParameter("give --data or --small, not both")
    return bundled_digits() if small else read_mnist(locate(MNIST, data))


def _show(report: "Report", as_json: bool) -> None:
    summary = report.summary()
    if as_json:
        print_json(summary)
        return
    rows = [(name.replace("_", " ").capitalize(), f"{share:.2%}") for name, share in report.scores.items()]
    rows += [
        ("Training queries", f"{summary['queries']:,}"),
        ("With no proof", f"{summary['unproved']:,}"),
        ("Seconds", f"{summary['seconds']:.1f}"),
    ]
    print_table(["Result", ""], rows)


@train.command()
def addition(
    digits: Annotated[int, typer.Option(min=1, help="Digits in each of the two numbers.")] = 1,
    data: Mnist = None,
    small: Small = False,
    program: Annotated[AdditionProgram, typer.Option(help="By columns, or whole.")] = AdditionProgram.CARRY,
    top_k: Annotated[int | None, typer.Option(min=1, help="Use this many best proofs, not all.")] = None,
    heuristic: Annotated[HeuristicName, typer.Option(help="For --top-k.")] = HeuristicName.UNIFORM_COST,
    explore: Annotated[bool, typer.Option("--explore", help="Have --top-k try rare digits.")] = False,
    labelled: Annotated[int, typer.Option(min=0, help="Start on this many labelled images.")] = 0,
    augment: Annotated[bool, typer.Option(help="Distort the training images a little.")] = True,
    seconds: Seconds = 60,
    epochs: Epochs = None,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn to read handwritten digits from the sums of numbers alone."""
    from dplastar.tasks.addition import Addition, train_addition
    from dplastar.tasks.runs import Run

    task = Addition(digits, program.value, top_k, heuristic.value, explore, labelled, augment)
    _show(train_addition(*_digits(data, small), task, Run(seconds, epochs, seed, checkpoint)), as_json)


@train.command()
def mil(
    bag_size: Annotated[int, typer.Option(min=1, help="Pairs in a bag.")] = 16,
    data: Mnist = None,
    small: Small = False,
    heuristic: Annotated[BagHeuristic, typer.Option(help="How to find the pair.")] = BagHeuristic.NEURAL,
    seconds: Seconds = 60,
    epochs: Epochs = None,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn to read digits from bags of pairs, each labelled with the sum of one of its pairs."""
    from dplastar.tasks.mil import Bags, train_mil
    from dplastar.tasks.runs import Run

    run = Run(seconds, epochs, seed, checkpoint)
    _show(train_mil(*_digits(data, small), Bags(bag_size, heuristic.value), run), as_json)


@train.command()
def hwf(
    data: Annotated[Path | None, typer.Option(help="hwf.npz.")] = None,
    seconds: Seconds = 60,
    epochs: Epochs = None,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn to read handwritten formulas from their values alone."""
    from dplastar.tasks.data import FORMULAS, locate
    from dplastar.tasks.hwf import read_formulas, train_hwf
    from dplastar.tasks.runs import Run

    _show(train_hwf(*read_formulas(locate(FORMULAS, data)), Run(seconds, epochs, seed, checkpoint)), as_json)


@train.command()
def clutrr(
    data: Annotated[Path | None, typer.Option(help="A folder of *_train.csv and *_test.csv.")] = None,
    seconds: Seconds = 30,
    epochs: Epochs = None,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn kinship from short stories, and answer questions on long ones."""
    from dplastar.tasks.clutrr import train_clutrr
    from dplastar.tasks.data import STORIES, locate
    from dplastar.tasks.runs import Run
    from dplastar.tasks.stories import read_folder

    _show(train_clutrr(*read_folder(locate(STORIES, data)), Run(seconds, epochs, seed, checkpoint)), as_json)
