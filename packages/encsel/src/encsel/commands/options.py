"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

ProblemFile = Annotated[
    Path, typer.Argument(help="A FlatZinc (.fzn) or OPB (.opb) file, perhaps compressed.")
]
Encoding = Annotated[
    str,
    typer.Option(
        help="auto, which asks the selector; tree, mdd, gswc, ggtd, ggt, rggt, ggpw, glpw, gmto or bysize; "
        "or two, as tree_mdd, for integer and Boolean sums."
    ),
]
MemoryLimit = Annotated[float | None, typer.Option(help="Stop at this many megabytes, as at a time limit.")]
SelectorFile = Annotated[
    Path | None, typer.Option("--selector", help="A file from `encsel train`. Default: the shipped selector")
]
