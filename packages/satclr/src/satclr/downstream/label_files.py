"""A CSV file of formulas and their labels."""

import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from combicore.errors import InputError
from combicore.files import StrPath
from combicore.tables import Table, parse_number, read_table
from satclr.formula_files import is_formula_name

_FILE_COLUMNS = ("file", "filename", "path", "formula", "instance", "cnf", "name")
_LABEL_COLUMNS = ("label", "class", "target", "status", "y")


class LabelledFiles(NamedTuple):
    files: list[Path]
    labels: NDArray[Any]
    unlabelled: int
    """How many rows were passed over because their label is empty."""


def read_labels(path: StrPath, column: str | None = None, root: StrPath | None = None) -> LabelledFiles:
    """File names count from `root`, by default the table's folder. Labels ignore letter case."""
    folder = Path(path).parent if root is None else Path(root)

    def is_header(cells: list[str]) -> bool:
        return not any(is_formula_name(cell.strip()) or _is_file(_located(folder, cell)) for cell in cells)

    table = read_table(path, 2, is_header)
    if not len(table):
        raise InputError("the table has a header and no rows", path)
    file_column = _file_column(table)
    label_column = table.position(column) if column else _label_column(table, file_column)
    texts = table.texts(label_column)
    rows = [row for row, text in enumerate(texts) if text]
    if not rows:
        raise InputError("no row has a label", path)
    names = table.texts(file_column)
    files = [_located(folder, names[row]) for row in rows]
    for row, file in zip(rows, files, strict=True):
        if not _is_file(file):
            raise table.error(
                f"there is no file {str(file)!r}; set the root folder that names count from", row
            )
    return LabelledFiles(files, _values(table, label_column, rows), len(texts) - len(rows))


def _located(folder: Path, name: str) -> Path:
    return folder / name.strip().replace("\\", "/")


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a cell too long to be a name
        return False


def _file_column(table: Table) -> int:
    found = table.find(*_FILE_COLUMNS)
    by_content = (index for index, cells in enumerate(table.columns) if is_formula_name(cells[0].strip()))
    return next(by_content, 0) if found is None else found


def _label_column(table: Table, file_column: int) -> int:
    found = table.find(*_LABEL_COLUMNS)
    others = [index for index, cells in enumerate(table.columns) if index != file_column and any(cells)]
    if found is None and len(others) != 1:
        raise InputError(f"cannot tell which column holds the labels; name one of {table.header}", table.path)
    return others[0] if found is None else found


def _values(table: Table, column: int, rows: list[int]) -> NDArray[Any]:
    texts = [text for text in table.texts(column) if text]
    if 2 * sum(parse_number(text) is not None for text in texts) <= len(texts):
        keys = {text: unicodedata.normalize("NFKC", text).casefold().rstrip(".") for text in set(texts)}
        usual = {keys[text]: text for text, _ in reversed(Counter(texts).most_common())}
        return np.array([usual[keys[text]] for text in texts])
    numbers = table.numbers(column)[rows]
    if not np.isfinite(numbers).all():
        raise table.error("expected a finite number", rows[np.isfinite(numbers).argmin()])
    whole = not (numbers % 1).any() and abs(numbers).max() < 2**53
    return numbers.astype(np.int64) if whole else numbers
