"""Every finished trial of a collection, in SQLite, so that a stopped collection carries on where it was."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from combicore.database import Database, Layout
from combicore.errors import InputError
from encsel.collecting.runners import Reply

FILE_NAME = "runs.sqlite"
FEATURES = ""
"""Stands for the configuration in the trial that computes features."""

_LAYOUT = Layout(
    "encsel",
    application_id=int.from_bytes(b"encs"),
    version=1,
    tables={
        "limits": "seconds REAL NOT NULL, megabytes REAL",
        "trials": "class TEXT, name TEXT, digest TEXT, configuration TEXT, reply TEXT NOT NULL, "
        "PRIMARY KEY (class, name, digest, configuration)",
    },
)


class Instance(NamedTuple):
    problem_class: str
    name: str
    digest: str
    """Of the file, so that one which has changed is timed again."""


class Journal:
    """`replies` has an instance only once it has its features."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.replies: dict[Instance, dict[str, Reply]] = {}
        for *key, configuration, text in database.run("SELECT * FROM trials ORDER BY rowid"):
            instance, reply = Instance(*map(str, key)), json.loads(text)
            if configuration == FEATURES:
                self.replies[instance] = {}
            elif reply["outcome"] == "finished":
                reply["seconds"] = float(reply["seconds"])  # damage shows here, where it can be named
            self.replies[instance][configuration] = dict(reply)

    def record(self, instance: Instance, configuration: str, reply: Reply) -> None:
        row = (*instance, configuration, json.dumps(reply))
        self._database.run("INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?)", *row)
        self.replies.setdefault(instance, {})[configuration] = reply


@contextmanager
def open_journal(path: Path, time_limit: float, memory_limit: float | None) -> Iterator[Journal]:
    with closing(Database(path, _LAYOUT, {"limits": (time_limit, memory_limit)})) as database:
        with database.reporting():
            [(seconds, megabytes)] = database.run("SELECT * FROM limits")
            if (seconds, megabytes) != (time_limit, memory_limit):
                memory = "no memory limit" if megabytes is None else f"{megabytes:g} MB"
                raise InputError(
                    f"its runs had {seconds:g} s and {memory}; give the same, or another folder", path
                )
            journal = Journal(database)
        yield journal
