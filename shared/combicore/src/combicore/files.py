"""Reading files that may be compressed, and writing files that are never left half written."""

import lzma
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xopen import xopen

from combicore.errors import FileError, InputError, LimitError

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 2**32
"""The most that is read from one file, after decompression."""
_CHUNK_BYTES = 2**24


def read_bytes(path: StrPath, limit: int = MAX_FILE_BYTES) -> bytes:
    """The contents of a plain, `.gz`, `.xz` or `.bz2` file."""
    chunks, size = [], 0
    try:
        with xopen(path, "rb", threads=0) as file:
            while chunk := file.read(_CHUNK_BYTES):
                chunks.append(chunk)
                size += len(chunk)
                if size > limit:
                    raise LimitError(f"the file holds more than the limit of {limit:,} bytes", path)
    except (OSError, EOFError, ImportError, lzma.LZMAError, zlib.error) as error:
        raise FileError(f"cannot read it: {getattr(error, 'strerror', None) or error}", path) from error
    return b"".join(chunks)


def read_text(path: StrPath, limit: int = MAX_FILE_BYTES) -> str:
    """The contents of a UTF-8 file, less any byte-order mark, with every line ending as `\\n`."""
    try:
        text = read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("this is not UTF-8 text; save the file as UTF-8", path, line) from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a temporary name with the same suffix, which replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    temporary = target.with_name(f".{uuid.uuid4().hex[:12]}-{target.name}")
    try:
        if target.exists() and not target.is_file():
            yield Path(path)  # renaming over a pipe or a device would remove it
            return
        try:
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"cannot write it: {error.strerror or error}", path) from error


def write_bytes(path: StrPath, data: bytes | memoryview) -> None:
    """Replace a file at once, compressed if its name ends in `.gz`, `.xz` or `.bz2`."""
    with atomic_path(path) as temporary, xopen(temporary, "wb", threads=0) as file:
        file.write(data)


def check_writable(path: StrPath) -> None:
    """Refuse an output path before long work starts, rather than when its result is due."""
    target = Path(path).resolve()
    if target.is_dir():
        raise FileError("cannot write it: it is a folder", path)
    if not os.access(target.parent, os.W_OK):
        raise FileError("cannot write it: its folder is missing or read-only", path)


def make_folder(path: StrPath) -> Path:
    """The folder, made with its parents if it is missing."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder: {error.strerror}", path) from error
    return Path(path)
