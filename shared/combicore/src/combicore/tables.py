"""CSV files as people and spreadsheets save them: any common separator, title lines, decimal commas."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from math import nan
from unicodedata import normalize

import numpy as np

from combicore.arrays import Floats
from combicore.errors import InputError, LimitError
from combicore.files import StrPath, read_text, write_bytes

MAX_MISSING_CELLS = 50_000_000

# In order of preference: commas also occur inside the cells of files that the others separate.
_SEPARATORS = "\t;|, "
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2**17
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?%?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_POINT_OF_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
# Thousands that cannot be decimals: another mark follows them, or theirs is a space or comes twice.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?=\s|.{4}[.,])([.,\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_PLAIN_NUMBER = re.compile(r"[-+]?[\d.,]+([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Table:
    """The cells of a file by column. Row `r` began on line `lines[r]`; `header` is empty if there is none."""

    path: StrPath
    header: list[str]
    columns: list[list[str]]
    lines: Sequence[int]
    has_decimal_commas: bool = False

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> int | None:
        """The position of the first of `names` that heads a column, ignoring case, spaces and punctuation."""
        keys = [_name_key(title) for title in self.header]
        for name in names:
            if self.header.count(name) == 1:
                return self.header.index(name)
            if keys.count(_name_key(name)) > 1:
                raise InputError(f"several columns are named {name!r}", self.path)
            if _name_key(name) in keys:
                return keys.index(_name_key(name))
        return None

    def position(self, column: str | int) -> int:
        position = column if isinstance(column, int) else self.find(column)
        if position is None:
            raise InputError(f"no column is named {column!r}; the header has {self.header[:20]}", self.path)
        return position

    def texts(self, column: str | int) -> list[str]:
        """A column's cells without the white space around them."""
        return list(map(str.strip, self.columns[self.position(column)]))

    def names(self, column: str | int) -> list[str]:
        """`texts`, with accents in one of the two forms in which systems save them."""
        return [text if text.isascii() else normalize("NFC", text) for text in self.texts(column)]

    def numbers(self, column: str | int, words: dict[str, float] | None = None) -> Floats:
        """A column as numbers, NaN where empty. `words` gives values to lower-case words such as "yes"."""
        cells = self.columns[self.position(column)]
        if self.has_decimal_commas:
            pointed = [cell for cell in cells if "." in cell and "," not in cell]
            if pointed and all(map(_POINT_OF_THOUSANDS.fullmatch, pointed)):
                cause = f"the point in {pointed[0]} may mark thousands, as other cells have a decimal comma"
                raise self.error(cause, cells.index(pointed[0]))
        with suppress(ValueError):
            return np.fromiter(map(float, cells), float, len(cells))
        spellings = {cell: cell.strip().lower().replace("−", "-") for cell in cells}
        commas = [text for text in spellings.values() if _DECIMAL_COMMA.fullmatch(text)]
        values = {}
        commas_are_ambiguous = all(map(_THOUSANDS_OR_DECIMAL.fullmatch, commas))
        for cell, text in spellings.items():
            if commas_are_ambiguous and _THOUSANDS_OR_DECIMAL.fullmatch(text):
                raise self.error(f"the comma in {text} may mark decimals or thousands", cells.index(cell))
            value = words[text] if words and text in words else parse_number(text) if text else nan
            if value is None:
                raise self.error(f"expected a number, found {cell[:40]!r}", cells.index(cell))
            values[cell] = value
        return np.fromiter(map(values.__getitem__, cells), float, len(cells))

    def error(self, cause: str, row: int) -> InputError:
        return InputError(cause, self.path, self.lines[row])


def parse_number(text: str) -> float | None:
    """The value of a cell with a decimal point or comma, perhaps thousands or a percent sign; or None."""
    text = text.strip().replace("−", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    try:
        return float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None


def read_table(
    path: StrPath, min_columns: int = 1, is_header: Callable[[list[str]], bool] = lambda cells: True
) -> Table:
    """Read a UTF-8 table. `is_header` says whether its first full row names the columns.

    Empty rows, and title lines above the table, are skipped. Short rows are filled with empty cells.
    """
    text = read_text(path)
    if hint := _EXCEL_HINT.match(text):
        text = text[hint.end() - 1 :]
    separator = hint[1] if hint else _choose_separator(text[:_SAMPLE_CHARACTERS], min_columns)
    rows = _numbered_rows(text, separator, path)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise InputError("the file is empty", path, 1)
    start = _first_table_row([cells for _, cells in sample])
    line, first = sample[start]
    header = [cell.strip() for cell in first[: _used_width(first)]] if is_header(first) else []
    if not header:
        # With no header to mark the table's start, only a lone cell is surely a title and not a short row.
        start = next((row for row in range(start) if _used_width(sample[row][1]) > 1), start)
    width = max(_usual_width([cells for _, cells in sample[start:]]), len(header))
    if width < min_columns:
        raise InputError(f"expected at least {min_columns} columns, found {width}", path, line)
    if header and width > len(first):
        raise InputError(f"the header has {len(first)} cells, but most rows have {width}", path, line)
    columns, lines = _to_columns(chain(sample[start + bool(header) :], rows), width, path)
    commas = separator != "," and any(_DECIMAL_COMMA.fullmatch(cell) for _, cells in sample for cell in cells)
    return Table(path, header and header + [""] * (width - len(header)), columns, lines, commas)


def write_table(path: StrPath, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    text = io.StringIO()
    csv.writer(text).writerows([_as_inert(cell) for cell in row] for row in chain([header], rows))
    write_bytes(path, text.getvalue().encode())


def _as_inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not _PLAIN_NUMBER.fullmatch(str(cell)) else cell


def _name_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _used_width(cells: list[str]) -> int:
    return max((position + 1 for position, cell in enumerate(cells) if cell.strip()), default=0)


def _usual_width(rows: list[list[str]]) -> int:
    """The most common length of rows, less the trailing columns that are empty in all."""
    lengths = Counter(map(len, rows))
    return min(max(lengths, key=lambda length: (lengths[length], length)), max(map(_used_width, rows)))


def _choose_separator(sample: str, min_columns: int) -> str:
    """The separator that cuts the most rows into one same number of cells."""

    def regularity(separator: str) -> tuple[bool, int]:
        reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
        lengths = Counter(len(cells) for cells in islice(reader, _SAMPLE_ROWS) if cells)
        rows = max((count for length, count in lengths.items() if length >= max(min_columns, 2)), default=0)
        return 2 * rows >= lengths.total() and separator != " ", rows

    # Spaces separate only where nothing else does, and never in what may be one column of text.
    best = max(_SEPARATORS if min_columns > 1 else _SEPARATORS.strip(" "), key=regularity)
    is_regular, rows = regularity(best)
    return best if is_regular or (rows and min_columns > 1) else ","


def _numbered_rows(text: str, separator: str, path: StrPath) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"cannot read this row ({error}); check its quotes", path, line) from error


def _first_table_row(rows: list[list[str]]) -> int:
    """The first row that spans the table, as titles and notes above it do not."""
    width = _usual_width(rows)
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    spanning = (
        row for row, cells in enumerate(rows) if _used_width(cells) >= width and 2 * filled[row] >= width
    )
    first = next(spanning, 0)
    # A header that lacks its last names is still the header, when a data row is what spans the table.
    names_most = first > 0 and filled[first - 1] > max(2, width // 2)
    return first - names_most


def _to_columns(
    rows: Iterator[tuple[int, list[str]]], width: int, path: StrPath
) -> tuple[list[list[str]], Sequence[int]]:
    flat: list[str] = []  # one list, because the garbage collector would keep visiting a list for each row
    lines, missing = array("q"), 0
    for line, cells in rows:
        if len(cells) != width:
            if _used_width(cells) > width:
                raise InputError(f"expected {width} cells, found {_used_width(cells)}", path, line)
            if (missing := missing + width - len(cells)) > MAX_MISSING_CELLS:
                raise LimitError(f"short rows lack more than {MAX_MISSING_CELLS:,} cells in all", path, line)
            cells = (cells + [""] * width)[:width]
        flat += cells
        lines.append(line)
    return [flat[position::width] for position in range(width)], lines
