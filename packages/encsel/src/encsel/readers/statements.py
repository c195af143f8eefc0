"""What FlatZinc and OPB share: statements that end in a semicolon, and errors that name their line."""

import re
from collections.abc import Callable

from combicore.deadline import Deadline
from combicore.errors import CombiError, InputError, LimitError
from combicore.files import StrPath

MAX_DIGITS = 4000  # Python refuses to convert much longer numbers
_EXCERPT_CHARACTERS = 60
_STATEMENT = re.compile(r"\s*+(?=\S)([^;]*+)(;?)")


def excerpt(text: str) -> str:
    """The start of `text`, quoted for a message."""
    words = " ".join(text[: 4 * _EXCERPT_CHARACTERS].split())
    return repr(words if len(words) <= _EXCERPT_CHARACTERS else words[:_EXCERPT_CHARACTERS] + "...")


def decimal(digits: str) -> int:
    if len(digits) > MAX_DIGITS:
        raise LimitError(f"a number has more than the limit of {MAX_DIGITS:,} digits")
    return int(digits)


def read_statements(text: str, path: StrPath, deadline: Deadline, read: Callable[[str], None]) -> None:
    """Call `read` on each statement, less its semicolon. `text` must hold no comments or strings."""
    for match in deadline.watch(_STATEMENT.finditer(text.rstrip())):
        try:
            if not match[2]:
                raise InputError(f"no semicolon ends {excerpt(match[1])}; is the file cut short?")
            read(match[1])
        except CombiError as error:
            error.path, error.line = path, text.count("\n", 0, match.start(1)) + 1
            raise
