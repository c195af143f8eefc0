"""`satclr generate` and `satclr augment`, which need no torch."""

from pathlib import Path
from typing import Annotated

import typer

import satclr
from combicore.console import JsonFlag, Seed, print_json, progress
from combicore.files import atomic_folder, check_outputs
from satclr.commands.options import Variables
from satclr.settings import Training


def generate(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="A new or empty folder.")],
    family: Annotated[str, typer.Option(help="The generator.")] = Training.family,
    count: Annotated[int, typer.Option(help="Formulas, half of them satisfiable.")] = 100,
    variables: Variables = None,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Write random formulas as DIMACS files, and their true statuses as labels.csv."""
    from combicore.dimacs import as_dimacs
    from combicore.tables import write_table

    with atomic_folder(output) as folder:
        formulas, satisfiable = satclr.generate(family, count, variables, seed)
        names = [f"{index:0{len(str(count))}}.cnf" for index in range(count)]
        with progress("Writing", total=count) as show:
            for done, cnf in enumerate(formulas):
                show(done)
                (folder / names[done]).write_bytes(as_dimacs(cnf))
        statuses = ("SAT" if status else "UNSAT" for status in satisfiable)
        write_table(folder / "labels.csv", ["file", "status"], zip(names, statuses, strict=True))
    if as_json:
        print_json({"files": count, "output": str(output)})
    else:
        print(f"Saved {count:,} formulas and labels.csv in {output}")


def augment(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A DIMACS file, plain or compressed.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.cnf", help="The file to write.")],
    steps: Annotated[str, typer.Option(help="The augmentations, in order.")] = Training.views,
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Rewrite a formula. up, au, pl, sc, cr and ve keep satisfiability; dc, dv, av, lp and sg may not."""
    from combicore.dimacs import read_dimacs, write_dimacs

    check_outputs([output], inputs=[file])
    view = satclr.augment(read_dimacs(file), steps, seed)
    write_dimacs(view, output)
    if as_json:
        print_json({"variables": view.num_vars, "clauses": view.num_clauses, "output": str(output)})
    else:
        print(f"Saved {output}: {view.num_vars:,} variables, {view.num_clauses:,} clauses")
