"""What the formats of stored work share: a version, and one message for a file that is damaged."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from combicore.errors import FileError, InputError, UnsupportedError
from combicore.files import StrPath

_SIGNS_OF_DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, RuntimeError, TypeError, ValueError),
    *(zipfile.BadZipFile, zlib.error),
)


@contextmanager
def reporting_damage(path: StrPath, kind: str) -> Iterator[None]:
    """For a block that trusts a file's contents. `kind` is what the file should be, as "a satclr model"."""
    try:
        yield
    except _SIGNS_OF_DAMAGE as error:
        if isinstance(error, InputError) and error.path is not None:
            raise
        raise damaged(path, kind, error) from error


def damaged(path: StrPath, kind: str, sign: object) -> InputError:
    detail = f"{sign} is missing" if isinstance(sign, KeyError) else " ".join(str(sign).split())
    return InputError(f"this is not {kind}, or it is damaged ({detail:.200})", path)


def check_version(path: StrPath, package: str, version: int, newest: int) -> None:
    if version > newest:
        raise UnsupportedError(
            f"its format version {version} is from a later release; upgrade {package}", path
        )


def read_safetensors(
    path: StrPath, framework: str, package: str, newest: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The tensors of a file, and the JSON with a `format_version` that its metadata has under `package`."""
    from safetensors import SafetensorError, safe_open

    kind = f"a {package} model"
    try:
        # `open` names the cause of a failure.
        with Path(path).open("rb"), safe_open(path, framework) as file, reporting_damage(path, kind):
            description, names = json.loads((file.metadata() or {})[package]), file.keys()
            check_version(path, package, description["format_version"], newest)
            return {name: file.get_tensor(name) for name in names}, description
    except OSError as error:
        raise FileError(f"cannot read it: {error.strerror or error}", path) from error
    except SafetensorError as error:
        raise damaged(path, kind, error) from error
