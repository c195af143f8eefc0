"""The commands that need no labels: `embed`, `decode`, `neighbours` and `plot`."""

from pathlib import Path
from typing import Annotated

import typer

import satclr
from combicore.console import JsonFlag, Seed, print_json, print_table
from combicore.errors import InputError
from combicore.files import atomic_path
from satclr.commands.options import Device, Files, LabelColumn, ModelFile, Root, check_output, read_formulas
from satclr.formula_files import formula_files
from satclr.settings import DECODING_ROUNDS


def embed(
    files: Files,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT.npy", help="The array to write.")],
    model: ModelFile = None,
    rounds: Annotated[int | None, typer.Option(help="Rounds of messages in place of the model's.")] = None,
    device: Device = "cpu",
    as_json: JsonFlag = False,
) -> None:
    """Write a NumPy array with a row for each file, in the order given."""
    import numpy as np

    files = formula_files(files)
    check_output(output, [*files, model], ".npy")
    embeddings = satclr.embed(read_formulas(files, "Embedding"), satclr.load_model(model, device), rounds)
    with atomic_path(output) as temporary, temporary.open("wb") as file:
        np.save(file, embeddings)
    if as_json:
        report = {"files": len(files), "dimensions": embeddings.shape[1], "output": str(output)}
        print_json(report | {"rows": list(map(str, files))})
    else:
        print(f"Saved {output}: {len(files):,} × {embeddings.shape[1]}, a row for each file")


def decode(
    files: Files,
    model: ModelFile = None,
    rounds: Annotated[int, typer.Option(help="Give up after so many rounds.")] = DECODING_ROUNDS,
    device: Device = "cpu",
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Read solutions off the encoder. Only verified ones are shown; UNKNOWN does not mean unsatisfiable."""
    files, results = formula_files(files), []
    solutions = satclr.decode(
        read_formulas(files, "Decoding"), satclr.load_model(model, device), rounds, seed
    )
    for file, values in zip(files, solutions, strict=True):
        numbered = () if values is None else enumerate(values.tolist(), 1)
        literals = [variable if is_true else -variable for variable, is_true in numbered]
        if as_json:
            found = (
                {"status": "UNKNOWN", "solution": None}
                if values is None
                else {"status": "SAT", "solution": literals}
            )
            results.append({"file": str(file)} | found)
        elif values is None:
            print(f"{file}: UNKNOWN, no solution found")
        else:
            print(f"{file}: SAT, verified:", *literals, 0)
    if as_json:
        print_json({"verified": sum(values is not None for values in solutions), "results": results})


def neighbours(
    files: Files,
    among: Annotated[list[Path], typer.Option(help="A folder or file to search. May be repeated.")],
    count: Annotated[int, typer.Option("--count", "-k", min=1, help="Neighbours for each file.")] = 5,
    model: ModelFile = None,
    device: Device = "cpu",
    as_json: JsonFlag = False,
) -> None:
    """List the formulas whose embeddings are nearest to each file's."""
    files, library, encoder = formula_files(files), formula_files(among), satclr.load_model(model, device)
    queries, searched = (satclr.embed(read_formulas(part, "Embedding"), encoder) for part in (files, library))
    rows = [
        (str(file), str(library[index]), distance)
        for file, *found in zip(files, *satclr.nearest(queries, searched, count), strict=True)
        for index, distance in zip(*found, strict=True)
    ]
    header = "file", "neighbour", "distance"
    if as_json:
        print_json({"neighbours": [dict(zip(header, row, strict=True)) for row in rows]})
    else:
        print_table(header, [(file, other, f"{distance:.3f}") for file, other, distance in rows])


def plot(
    output: Annotated[Path, typer.Option("--output", "-o", help="The .png, .svg or .pdf file to write.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="Coloured by folder.")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(help="A CSV table of files and labels, in their place.")
    ] = None,
    column: LabelColumn = None,
    root: Root = None,
    method: Annotated[str, typer.Option(help="pca or tsne.")] = "pca",
    model: ModelFile = None,
    device: Device = "cpu",
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Draw the embeddings in two dimensions."""
    check_output(output)
    if bool(files) == bool(labels):
        raise InputError("name either files or a table with --labels")
    table = satclr.read_labels(labels, column, root) if labels else None
    files = table.files if table else formula_files(files or [])
    embeddings = satclr.embed(read_formulas(files, "Embedding"), satclr.load_model(model, device))
    colours = table.labels if table else [file.absolute().parent.name for file in files]
    satclr.plot(embeddings, output, colours, method.lower(), seed)
    if as_json:
        print_json({"files": len(files), "output": str(output)})
    else:
        print(f"Saved {output}: {len(files):,} formulas")
