"""Dense ARFF, as ASlib uses it. SciPy's reader lacks the string attributes that name its instances."""

import re
from pathlib import Path

from combicore.errors import InputError, UnsupportedError
from combicore.files import read_text
from combicore.tables import Table

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|[,\t]) *+({_QUOTED}|[^,\t]*+)")
_ESCAPE = re.compile(r"\\(.)")


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] in "'\""
    return _ESCAPE.sub(r"\1", cell[1:-1]) if is_quoted else cell.strip()


def read_arff(path: Path) -> Table:
    header: list[str] = []
    rows, numbers, is_data = [], [], False
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        if not is_data:
            header += [_unquoted(match[1])] if (match := _ATTRIBUTE.match(line)) else []
            is_data = line.lower().startswith("@data")
        elif line.startswith("{"):
            raise UnsupportedError("sparse ARFF is not supported", path, number)
        elif line and not line.startswith("%"):
            rows.append(list(map(_unquoted, _CELL.findall(line))))
            numbers.append(number)
            if len(rows[-1]) != len(header):
                raise InputError(
                    f"expected {len(header)} values with commas, found {len(rows[-1])}", path, number
                )
    if not rows:
        raise InputError("expected @attribute lines, @data and then rows", path)
    return Table(path, header, list(map(list, zip(*rows, strict=True))), numbers)
