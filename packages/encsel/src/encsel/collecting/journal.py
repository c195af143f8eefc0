"""Every finished trial of a collection, in SQLite, so that a stopped collection carries on where it was."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from combicore.errors import FileError, InputError, UnsupportedError
from encsel.collecting.runners import Reply

FILE_NAME = "runs.sqlite"
APPLICATION_ID, VERSION = 0x656E6373, 1
FEATURES = ""
"""Stands for the configuration in the trial that computes features."""

_SCHEMA = (
    "CREATE TABLE limits (seconds REAL NOT NULL, megabytes REAL)",
    "CREATE TABLE trials (class TEXT, name TEXT, digest TEXT, configuration TEXT, reply TEXT NOT NULL, "
    "PRIMARY KEY (class, name, digest, configuration))",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


class Instance(NamedTuple):
    problem_class: str
    name: str
    digest: str
    """Of the file, so that one which has changed is timed again."""


class Journal:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.replies: dict[Instance, dict[str, Reply]] = {}
        for *instance, configuration, reply in database.execute("SELECT * FROM trials ORDER BY rowid"):
            self.replies.setdefault(Instance(*instance), {})[configuration] = json.loads(reply)

    def record(self, instance: Instance, configuration: str, reply: Reply) -> None:
        row = (*instance, configuration, json.dumps(reply))
        self._database.execute("INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?)", row)
        self.replies.setdefault(instance, {})[configuration] = reply


@contextmanager
def open_journal(path: Path, time_limit: float, memory_limit: float | None) -> Iterator[Journal]:
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            _prepare(database, path, (time_limit, memory_limit))
            yield Journal(database)
    except sqlite3.Error as error:
        raise FileError(f"cannot use this journal: {error}", path) from error


def _prepare(database: sqlite3.Connection, path: Path, limits: tuple[float, float | None]) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("SELECT * FROM sqlite_master").fetchall():
            for statement in _SCHEMA:
                database.execute(statement)
            database.execute("INSERT INTO limits VALUES (?, ?)", limits)
    if database.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise InputError("this is not a journal from `encsel collect`", path)
    if database.execute("PRAGMA user_version").fetchone()[0] > VERSION:
        raise UnsupportedError("this journal comes from a later release of encsel", path)
    if (stored := database.execute("SELECT * FROM limits").fetchone()) != limits:
        memory = "no memory limit" if stored[1] is None else f"{stored[1]:g} MB"
        raise InputError(f"its runs had {stored[0]:g} s and {memory}; give the same, or another folder", path)
