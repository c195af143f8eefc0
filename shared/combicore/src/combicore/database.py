"""An SQLite file with a versioned layout, which one run at a time has open and which survives a crash."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from combicore.errors import FileError
from combicore.files import StrPath
from combicore.stored import check_version, damaged, reporting_damage


class Layout(NamedTuple):
    package: str
    application_id: int
    version: int
    tables: Mapping[str, str]
    """The columns of each table, in SQL."""


class Database:
    """A file that is missing or empty gets the layout, and one of `first_rows` in each table named there."""

    def __init__(self, path: StrPath, layout: Layout, first_rows: Mapping[str, Sequence[Any]]) -> None:
        self._path, self._kind = path, f"a journal of {layout.package}"
        with self.reporting():
            self._connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            self.run("PRAGMA locking_mode = EXCLUSIVE")
            self.run("PRAGMA synchronous = FULL")
            with self.transaction():
                if not self.run("SELECT name FROM sqlite_master"):
                    self._create(layout, first_rows)
                self._check(layout)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def run(self, statement: str, *parameters: object) -> list[Any]:
        with self.reporting():
            return self._connection.execute(statement, parameters).fetchall()

    def run_each(self, statement: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.reporting():
            self._connection.executemany(statement, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.reporting(), self._connection:
            self._connection.execute("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """For a block that uses the file or trusts what it holds."""
        try:
            with reporting_damage(self._path, self._kind):
                yield
        except sqlite3.Error as error:
            in_use = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            cause = "another run has this journal open" if in_use else f"cannot use this journal: {error}"
            raise FileError(cause, self._path) from error

    def _create(self, layout: Layout, first_rows: Mapping[str, Sequence[Any]]) -> None:
        for table, columns in layout.tables.items():
            self.run(f"CREATE TABLE {table} ({columns})")
        for table, row in first_rows.items():
            self.run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)
        self.run(f"PRAGMA application_id = {layout.application_id}")
        self.run(f"PRAGMA user_version = {layout.version}")

    def _check(self, layout: Layout) -> None:
        if self.run("PRAGMA application_id") != [(layout.application_id,)]:
            raise damaged(self._path, self._kind, "it has another application id")
        check_version(self._path, layout.package, self.run("PRAGMA user_version")[0][0], layout.version)
        if (verdict := self.run("PRAGMA quick_check(1)")[0][0]) != "ok":
            raise damaged(self._path, self._kind, verdict)
