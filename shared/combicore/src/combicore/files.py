"""Reading files that may be compressed, and writing files that are never left half written."""

import lzma
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from xopen import xopen

from combicore.errors import FileError, InputError, LimitError

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 2**32
"""The most that is read from one file, after decompression."""
_CHUNK_BYTES = 2**24
_NAME_CHARACTERS = 50  # so that a temporary name fits wherever the real one does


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
    temporary = _temporary_beside(target)
    with _reporting_failure(path):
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


@contextmanager
def atomic_folder(path: StrPath) -> Iterator[Path]:
    """Yield a temporary folder, which becomes `path` if the block succeeds. `path` must be new or empty."""
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError("this exists already; name a new or empty folder", path)
    temporary = _temporary_beside(target)
    with _reporting_failure(path):
        try:
            temporary.mkdir(parents=True)
            yield temporary
            if target.exists():  # it may be a shell's working folder or a mount point, so it stays
                for entry in list(temporary.iterdir()):
                    shutil.move(entry, target)
            else:
                temporary.replace(target)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".{uuid.uuid4().hex[:12]}-{target.name[-_NAME_CHARACTERS:]}")


@contextmanager
def _reporting_failure(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FileError(f"cannot write it: {error.strerror or error}", path) from error


def write_bytes(path: StrPath, data: bytes | memoryview) -> None:
    """Replace a file at once, compressed if its name ends in `.gz`, `.xz` or `.bz2`."""
    write_together({path: data})


def write_together(contents: Mapping[StrPath, bytes | memoryview]) -> None:
    """`write_bytes` for files that belong together: none is replaced unless all could be written."""
    with ExitStack() as replacements:
        for path, data in contents.items():
            with xopen(replacements.enter_context(atomic_path(path)), "wb", threads=0) as file:
                file.write(data)


def check_writable(path: StrPath) -> None:
    """Refuse an output path before long work starts, rather than when its result is due."""
    target = Path(path).resolve()
    if target.is_dir():
        raise FileError("cannot write it: it is a folder", path)
    if not os.access(target.parent, os.W_OK):
        raise FileError("cannot write it: its folder is missing or read-only", path)


def check_outputs(outputs: Iterable[StrPath | None], inputs: Iterable[StrPath | None] = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or each other."""
    taken = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if Path(path).resolve() in taken:
            raise InputError("this file would be overwritten; give each input and output its own name", path)
        taken.add(Path(path).resolve())
        check_writable(path)


def make_folder(path: StrPath) -> Path:
    """The folder, made with its parents if it is missing."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder: {error.strerror}", path) from error
    return Path(path)
