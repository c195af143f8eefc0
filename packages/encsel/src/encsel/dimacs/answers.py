"""A SAT solver's answer: the competitions' `s` and `v` lines, MiniSat's result file, or bare literals."""

import re
import sys

from combicore.errors import InputError
from combicore.files import StrPath, read_text
from encsel.dimacs.variable_map import VariableMap
from encsel.result import Result, Status

_VERDICT = re.compile(
    r"^[^\S\n]*(?:s\s+)?(?:(UNSAT(?:ISFIABLE)?)|(SAT(?:ISFIABLE)?)|UNKNOWN|INDET(?:ERMINATE)?)[^\S\n]*$",
    re.MULTILINE | re.IGNORECASE,
)
_LITERALS = re.compile(
    r"^[^\S\n]*+(?:v[^\S\n])?((?:[^\S\n]*+-?\d{1,10}+(?!\S))++)[^\S\n]*+$", re.MULTILINE | re.I
)


def decode(variable_map: VariableMap | StrPath, answer: StrPath) -> Result:
    """Read a solver's output for a formula from `encode`. A solution is checked against the problem."""
    if not isinstance(variable_map, VariableMap):
        variable_map = VariableMap.load(variable_map)
    text = sys.stdin.read() if str(answer) == "-" else read_text(answer)
    verdict = _VERDICT.search(text)
    if verdict and not verdict[2]:
        return Result(Status.UNSAT if verdict[1] else Status.UNKNOWN)
    numbers = [int(word) for line in _LITERALS.findall(text) for word in line.split()]
    if not numbers and (variable_map.num_vars or not verdict):
        raise InputError("there are no literals here; give the solver's output with its model", answer)
    try:
        return variable_map.decode([number for number in numbers if number])
    except InputError as error:
        raise InputError(error.cause, answer) from None
