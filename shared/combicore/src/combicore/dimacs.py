"""DIMACS CNF files, read and written by kernels over the raw bytes.

A clause ends at its 0, not at the end of a line. A `%` ends the formula, as in SATLIB's files.
"""

import codecs
import re
from enum import IntEnum

import numpy as np

from combicore.arrays import Bytes, Int32s, Int64s
from combicore.cnf import CNF, MAX_VARIABLE
from combicore.errors import InputError, LimitError, UnsupportedError
from combicore.files import StrPath, read_bytes, write_bytes
from combicore.jit import kernel

_HEADER = re.compile(rb"p[ \t]+(\w*(?:cnf|sat)\S*)([^\r\n]*)", re.IGNORECASE)
_LINE_WITH_CONTENT = re.compile(rb"[^\s][^\r\n]*")
_CLAUSE_LINE = re.compile(rb"[-+\d\s]+")
_WORD = re.compile(rb"\S{0,30}")
_NEWLINE, _RETURN, _SPACE, _PERCENT, _PLUS, _MINUS, _ZERO, _NINE, _UPPER_C, _LOWER_C = b"\n\r %+-09Cc"


class _Stop(IntEnum):
    END = 0
    NOT_A_LITERAL = 1
    VARIABLE_TOO_LARGE = 2


def read_dimacs(path: StrPath) -> CNF:
    """Read a plain or compressed DIMACS file. A header is optional, but must agree with the clauses."""
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("this is UTF-16 text; save the file as UTF-8", path, 1)
    header = _find_header(data)
    num_vars, num_clauses = _declared_sizes(header, path) if header else (MAX_VARIABLE, None)
    # Literals take two bytes or more. Pages that stay unused are never touched, and are returned below.
    literals, offsets = np.empty(len(data) // 2 + 1, np.int32), np.empty(len(data) // 2 + 2, np.int64)
    stop, position, clauses, largest = _scan(
        np.frombuffer(data, np.uint8), header.end() if header else 0, num_vars, literals, offsets
    )
    if stop != _Stop.END:
        word = next(_WORD.finditer(data, position))[0].decode(errors="replace")
        cause = f"expected a literal, found {word!r}"
        if stop == _Stop.VARIABLE_TOO_LARGE:
            cause = f"literal {word} is beyond the {'header' if header else 'limit'}'s {num_vars} variables"
        raise InputError(cause, path, _line_at(data, position))
    if header and clauses != num_clauses:
        cause = f"the header declares {num_clauses} clauses, but the file holds {clauses}"
        raise InputError(cause, path, _line_at(data, header.start()))
    if not header and not clauses:
        raise InputError("found neither a header `p cnf VARIABLES CLAUSES` nor a clause", path, 1)
    literals.resize(offsets[clauses], refcheck=False)
    offsets.resize(clauses + 1, refcheck=False)
    return CNF.unchecked(literals, offsets, num_vars if header else largest)


def write_dimacs(cnf: CNF, path: StrPath) -> None:
    """Write a DIMACS file, compressed if its name ends in `.gz`, `.xz` or `.bz2`."""
    write_bytes(path, as_dimacs(cnf))


def as_dimacs(cnf: CNF) -> memoryview:
    header = np.frombuffer(f"p cnf {cnf.num_vars} {cnf.num_clauses}\n".encode(), np.uint8)
    widest = len(f"-{cnf.num_vars} ")
    text = np.empty(len(header) + widest * len(cnf.literals) + len("0\n") * cnf.num_clauses, np.uint8)
    text[: len(header)] = header
    return text[: _print_clauses(cnf.literals, cnf.offsets, text, len(header))].data


def _find_header(data: bytes) -> re.Match[bytes] | None:
    """The `p` line, if it comes before the first clause. Lines above it are comments or a title."""
    for line in _LINE_WITH_CONTENT.finditer(data):
        if header := _HEADER.match(data, line.start()):
            return header
        if _CLAUSE_LINE.fullmatch(line[0]) and b"0" in line[0].split():
            break
    return None


def _declared_sizes(header: re.Match[bytes], path: StrPath) -> tuple[int, int]:
    line = _line_at(header.string, header.start())
    if header[1].lower() != b"cnf":
        raise UnsupportedError(f"the format is {header[1].decode(errors='replace')}, not cnf", path, line)
    sizes = header[2].split()
    if len(sizes) != 2 or not all(size.isdigit() and len(size) < 20 for size in sizes):
        raise InputError("the header must read `p cnf VARIABLES CLAUSES`", path, line)
    if int(sizes[0]) > MAX_VARIABLE:
        raise LimitError(f"the header declares more than {MAX_VARIABLE:,} variables", path, line)
    return int(sizes[0]), int(sizes[1])


def _line_at(data: bytes, position: int) -> int:
    return 1 + max(data.count(b"\n", 0, position), data.count(b"\r", 0, position))


@kernel
def _scan(
    text: Bytes, position: int, num_vars: int, literals: Int32s, offsets: Int64s
) -> tuple[_Stop, int, int, int]:
    """Fill `literals` and `offsets`. Returns why and where it ended, the clauses and the top variable."""
    end = len(text)
    size = clauses = largest = offsets[0] = 0
    while position < end and text[position] != _PERCENT:
        first = text[position]
        if first == _SPACE or ord("\t") <= first <= _RETURN:
            position += 1
            continue
        if first in (_LOWER_C, _UPPER_C):
            while position < end and text[position] != _NEWLINE and text[position] != _RETURN:
                position += 1
            continue
        start = position
        position += (first == _MINUS) | (first == _PLUS)
        digits_start = position
        variable = 0
        while position < end and _ZERO <= text[position] <= _NINE and variable <= num_vars:
            variable = 10 * variable + text[position] - _ZERO
            position += 1
        if variable > num_vars:
            return _Stop.VARIABLE_TOO_LARGE, start, clauses, largest
        if position == digits_start or (position < end and text[position] > _SPACE):
            return _Stop.NOT_A_LITERAL, start, clauses, largest
        if variable:
            literals[size] = -variable if first == _MINUS else variable
            size += 1
            largest = max(largest, variable)
        else:
            clauses += 1
            offsets[clauses] = size
    if size > offsets[clauses]:  # the format lets the last clause omit its 0
        clauses += 1
        offsets[clauses] = size
    return _Stop.END, position, clauses, largest


@kernel
def _print_clauses(literals: Int32s, offsets: Int64s, text: Bytes, position: int) -> int:
    """Write a clause a line into `text` from `position`, and return where they end."""
    for clause in range(len(offsets) - 1):
        for literal in literals[offsets[clause] : offsets[clause + 1]]:
            text[position] = _MINUS
            position += literal < 0
            variable, power = abs(literal), 1
            while power <= variable:
                power *= 10
                position += 1
            digit = position
            while variable:
                digit -= 1
                text[digit] = _ZERO + variable % 10
                variable //= 10
            text[position] = _SPACE
            position += 1
        text[position] = _ZERO
        text[position + 1] = _NEWLINE
        position += 2
    return position
