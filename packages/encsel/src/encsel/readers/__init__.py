"""Problem files, read into combicore's `Model`."""

from collections.abc import Callable
from pathlib import Path

from combicore.csp.model import Model
from combicore.deadline import Deadline
from combicore.errors import InputError, UnsupportedError
from combicore.files import StrPath, read_text
from encsel.readers.flatzinc import read_flatzinc
from encsel.readers.opb import read_opb

MAX_MODEL_BYTES = 2**30

_READERS: dict[str, Callable[[str, StrPath, Deadline], Model]] = {".fzn": read_flatzinc, ".opb": read_opb}
_OTHER_FORMATS = {
    ".mzn": "MiniZinc models go through MiniZinc: run `encsel register`, then `minizinc --solver encsel`",
    ".wbo": "WBO files, with soft constraints, are not supported",
}


def format_of(path: StrPath) -> str:
    """The suffix, .fzn or .opb, that says how to read a file."""
    for suffix in reversed(Path(str(path).lower()).suffixes):
        if suffix in _OTHER_FORMATS:
            raise UnsupportedError(_OTHER_FORMATS[suffix], path)
        if suffix in _READERS:
            return suffix
    raise InputError("the name must end in .fzn or .opb, perhaps followed by .gz, .xz or .bz2", path)


def read_model(path: StrPath, deadline: Deadline | None = None) -> Model:
    """Read a FlatZinc (`.fzn`) or OPB (`.opb`) file, which may be compressed."""
    return _READERS[format_of(path)](read_text(path, MAX_MODEL_BYTES), path, deadline or Deadline())


def as_model(problem: Model | StrPath, deadline: Deadline | None = None) -> Model:
    return problem if isinstance(problem, Model) else read_model(problem, deadline)
