import gzip
from contextlib import suppress

import pytest

from combicore import CombiError, FileError, LimitError
from combicore.files import (
    atomic_folder,
    atomic_path,
    check_writable,
    read_bytes,
    read_text,
    write_bytes,
    write_together,
)


@pytest.mark.parametrize("name", ["a", "a.gz", "a.xz", "a.bz2"])
def test_text_reads_back(tmp_path, name):
    write_bytes(tmp_path / name, "\ufeffé\r\nb\rc".encode())
    assert read_text(tmp_path / name) == "é\nb\nc"


def test_failed_write_keeps_the_old_file(tmp_path):
    def fill_the_disk():
        with atomic_path(tmp_path / "a") as temporary:
            temporary.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "a").write_text("old")
    with pytest.raises(FileError, match="No space left"):
        fill_the_disk()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "old")]


def test_decompression_stops_at_the_limit(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(bytes(10_000)))
    with pytest.raises(LimitError):
        read_bytes(tmp_path / "a.gz", limit=1000)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.gz", gzip.compress(b"text" * 100)[:-9], "cannot read it"),
        ("a.xz", b"plain", "cannot read it"),
        ("a", b"ok\ncaf\xe9", "a:2: this is not UTF-8"),
    ],
    ids=["truncated", "misnamed", "latin-1"],
)
def test_damaged_files_are_named(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(CombiError, match=message):
        read_text(tmp_path / name)


@pytest.mark.parametrize("name", [".", "missing/a"])
def test_impossible_outputs_are_refused_early(tmp_path, name):
    with pytest.raises(FileError):
        check_writable(tmp_path / name)


def test_a_folder_appears_whole_or_not_at_all(tmp_path):
    with suppress(KeyboardInterrupt), atomic_folder(tmp_path / "new") as folder:
        (folder / "half").touch()
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())
    (tmp_path / "empty").mkdir()
    for name in ("new", "empty"):
        with atomic_folder(tmp_path / name) as folder:
            (folder / "whole").touch()
    assert sorted(tmp_path.glob("*/*")) == [tmp_path / "empty/whole", tmp_path / "new/whole"]


def test_files_that_belong_together_are_replaced_together(tmp_path):
    write_bytes(tmp_path / "first", b"old")
    with pytest.raises(FileError, match="second"):
        write_together({tmp_path / "first": b"new", tmp_path / "missing/second": b"new"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
