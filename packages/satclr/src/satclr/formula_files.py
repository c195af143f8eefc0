"""Finding the DIMACS files that users mean."""

import re
from collections.abc import Iterable
from pathlib import Path

from combicore.errors import InputError
from combicore.files import StrPath

_FORMULA_NAME = re.compile(r"[^.].*\.(cnf|dimacs)(\.(gz|xz|bz2))?", re.IGNORECASE)


def is_formula_name(name: str) -> bool:
    return bool(_FORMULA_NAME.fullmatch(Path(name).name))


def formula_files(paths: Iterable[StrPath]) -> list[Path]:
    """The paths in order, with each folder replaced by the formulas anywhere below it, sorted by name."""
    files = []
    for path in map(Path, paths):
        if not path.is_dir():
            files.append(path)
            continue
        found = sorted(file for file in path.rglob("*") if is_formula_name(file.name) and file.is_file())
        if not found:
            raise InputError("this folder holds no .cnf or .dimacs file, plain or compressed", path)
        files += found
    return files
