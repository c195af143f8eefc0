"""The errors that every package raises for input it cannot use."""

import os


class CombiError(Exception):
    """The base of all our errors. Prints as `file:line:column: cause`, with the parts that are known."""

    def __init__(
        self,
        cause: str,
        path: str | os.PathLike[str] | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(cause)
        self.cause = cause
        self.path = path
        self.line = line
        self.column = column

    @property
    def kind(self) -> str:
        """The name that `--json` reports."""
        return type(self).__name__

    def __str__(self) -> str:
        place = [str(part) for part in (self.path, self.line, self.column) if part is not None]
        if not place:
            return self.cause
        return f"{'line ' if self.path is None else ''}{':'.join(place)}: {self.cause}"


class InputError(CombiError, ValueError):
    """A file or an argument is malformed."""


class UnsupportedError(CombiError):
    """The input is valid, but uses a feature that we lack."""


class LimitError(CombiError):
    """The input or the work on it exceeds a stated limit."""


class FileError(CombiError):
    """A file could not be opened, read or written."""
