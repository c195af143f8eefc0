"""Finding the tasks' data, and reading arrays from it."""

import io
import os
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch

from combicore.errors import FileError, InputError
from combicore.files import StrPath, read_bytes

Data = TypeVar("Data")

MNIST, FORMULAS, STORIES = "mnist.npz", "hwf.npz", "clutrr/sys_gen_1"
MNIST_URL = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/mnist.npz"
MNIST_SHA256 = "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1"
ORIGINS = {
    FORMULAS: "the Hand-Written Formulas of Li et al. (ICML 2020), at github.com/liqing-ustc/NGS",
    STORIES: "CLUTRR (Sinha et al., EMNLP 2019), as generated at github.com/ML-KULeuven/deepproblog",
}


def locate(name: str, given: Path | None) -> Path:
    """`name` in the folder that is given, or else the given path; by default, in $COMBI_DATA/dplastar."""
    if given is not None:
        return given / name if (given / name).exists() else given
    if (root := os.environ.get("COMBI_DATA")) and (path := Path(root, "dplastar", name)).exists():
        return path
    if name == MNIST:
        return _downloaded_mnist()
    raise FileError(
        f"give --data. This task needs {ORIGINS[name]}. Its licence keeps it out of this package, and "
        "docs/tasks.md gives the layout"
    )


def _downloaded_mnist() -> Path:
    path = Path(torch.hub.get_dir(), "dplastar", MNIST)
    if not path.exists():
        print(f"Downloading {MNIST_URL} to {path}", file=sys.stderr)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(MNIST_URL, str(path), MNIST_SHA256, progress=sys.stderr.isatty())
        except (OSError, RuntimeError) as error:
            raise FileError(f"cannot download MNIST ({error}). Give --data, or --small") from error
    return path


def read_arrays(path: StrPath, convert: Callable[[Callable[[str], Any]], Data]) -> Data:
    """Have `convert` make data of an .npz file. It gets a function from names to arrays."""

    def array(name: str) -> Any:
        if name not in arrays.files:
            raise InputError(f"it has no array named {name}")
        return arrays[name]

    data = io.BytesIO(read_bytes(path))
    try:
        with np.lib.npyio.NpzFile(data) as arrays:
            return convert(array)
    except InputError as error:
        raise InputError(error.cause, path) from error
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"this is not an .npz file of arrays: {error}", path) from error
