"""`satclr fit` and `satclr predict`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import satclr
from combicore.console import JsonFlag, Seed, print_json, print_table, progress
from satclr.commands.options import Device, Files, LabelColumn, ModelFile, Root, check_output, read_formulas
from satclr.formula_files import formula_files
from satclr.settings import FineTuning


def fit(
    labels: Annotated[Path, typer.Argument(metavar="LABELS.csv", help="A file and its label in each row.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PREDICTOR", help="The file to write.")],
    model: ModelFile = None,
    column: LabelColumn = None,
    root: Root = None,
    task: Annotated[str, typer.Option(help="auto, classes or numbers.")] = "auto",
    fine_tune: Annotated[float, typer.Option(metavar="SECONDS", help="Then train the encoder too.")] = 0,
    steps: Annotated[
        int | None, typer.Option(help="Fine-tune for this many steps in place of a time.")
    ] = None,
    device: Device = "cpu",
    seed: Seed = 0,
    as_json: JsonFlag = False,
) -> None:
    """Fit a predictor of your labels, classes or numbers, on top of an encoder."""
    from combicore.dimacs import read_dimacs

    table = satclr.read_labels(labels, column, root)
    check_output(output, [labels, model, *table.files])
    encoder, tuning = satclr.load_model(model, device), None
    if fine_tune or steps is not None:
        tuning = FineTuning(seconds=fine_tune or FineTuning.seconds, steps=steps, seed=seed)
        with progress("Fine-tuning", total=1) as show:
            predictor = satclr.fit(
                map(read_dimacs, table.files), table.labels, encoder, task.lower(), tuning, show
            )
    else:
        predictor = satclr.fit(read_formulas(table.files, "Embedding"), table.labels, encoder, task.lower())
    predictor.save(output)
    if as_json:
        counts: dict[str, Any] = {"labels": len(table.files), "unlabelled": table.unlabelled}
        counts["validation"] = predictor.validation and predictor.validation._asdict()
        print_json(counts | {"classes": predictor.classes, "fine_tuned": bool(tuning), "output": str(output)})
        return
    subject = f"{len(predictor.classes)} classes" if predictor.classes else "a number"
    print(f"Saved {output}: a predictor of {subject}, from {len(table.files):,} labels")
    if predictor.validation:
        classes = "{:.1%} right; always the commonest class gets {:.1%}"
        numbers = "a mean error of {:.4g}; always the median has {:.4g}"
        print(
            "On held-out labels:", (classes if predictor.classes else numbers).format(*predictor.validation)
        )
    if table.unlabelled:
        print(f"Rows without a label, which were left out: {table.unlabelled:,}")


def predict(
    files: Files,
    model: Annotated[Path, typer.Option(metavar="PREDICTOR", help="A file that `satclr fit` wrote.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="Write a table.")
    ] = None,
    device: Device = "cpu",
    as_json: JsonFlag = False,
) -> None:
    """Predict the label of each file. A prediction may be wrong, and proves nothing."""
    from combicore.tables import write_table

    files = formula_files(files)
    if output:
        check_output(output, [model, *files], ".csv")
    predictor, formulas = satclr.load_predictor(model, device), read_formulas(files, "Predicting")
    columns: dict[str, list[Any]] = {"file": list(map(str, files))}
    if predictor.classes:
        chances = predictor.probabilities(formulas)
        columns["predicted"] = [predictor.classes[index] for index in chances.argmax(axis=1)]
        columns["probability"] = chances.max(axis=1).tolist()
    else:
        columns["predicted"] = predictor.predict(formulas).tolist()
    header, rows = list(columns), list(zip(*columns.values(), strict=True))
    if output:
        write_table(output, header, rows)
    if as_json:
        print_json({"predictions": [dict(zip(header, row, strict=True)) for row in rows]})
    elif output:
        print(f"Saved {output}: {len(rows):,} predictions")
    else:
        print_table(
            header, [[f"{cell:.4g}" if isinstance(cell, float) else cell for cell in row] for row in rows]
        )
