"""Arguments that several commands take, and the care for files that goes with them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from combicore.console import progress
from combicore.errors import InputError
from combicore.files import check_outputs
from satclr.formula_files import is_formula_name

if TYPE_CHECKING:
    from combicore.cnf import CNF

Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="DIMACS files, plain or compressed, or folders of them."),
]
ModelFile = Annotated[Path | None, typer.Option(help="A model file in place of the shipped weights.")]
Device = Annotated[str, typer.Option(help="A torch device, such as cpu or cuda.")]
Variables = Annotated[
    int | None, typer.Option(help="Variables in each formula; by default the paper's number.")
]
Steps = Annotated[int | None, typer.Option(help="Train for this many steps in place of a time.")]
LabelColumn = Annotated[str | None, typer.Option(help="The column of labels, if there is doubt.")]
Root = Annotated[Path | None, typer.Option(help="The folder that the table's file names count from.")]


def check_output(output: Path, inputs: Sequence[Path | None] = (), suffix: str | None = None) -> None:
    """Refuse to write over an input, a formula, or a file that lacks the `suffix` of an earlier result."""
    check_outputs([output], inputs if output.exists() else ())
    # `-o *.cnf` would make the first formula the output.
    if output.is_file() and (is_formula_name(output.name) or (suffix and output.suffix.lower() != suffix)):
        raise InputError("this file would be overwritten; name a new file or an earlier result", output)


def read_formulas(files: Sequence[Path], doing: str) -> Iterator["CNF"]:
    from combicore.dimacs import read_dimacs

    with progress(doing, total=len(files)) as show:
        for done, path in enumerate(files):
            show(done)
            yield read_dimacs(path)
