"""The journal: an SQLite file that has each question before it is asked, and each answer before its use.

Items are known by a hash of their content, so a journal stays valid when records are reordered or added.
docs/journal.md describes the format.
"""

import hashlib
import json
import secrets
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from combicore.arrays import Int32s, Int64s
from combicore.errors import InputError
from combicore.files import StrPath
from noisycc.errors import JournalError
from noisycc.judges.answers import Checked

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"NCCJ")
_TABLES = (
    "facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "items (number INTEGER PRIMARY KEY, fingerprint BLOB NOT NULL)",
    "questions (number INTEGER PRIMARY KEY, round INTEGER NOT NULL, "
    "first INTEGER NOT NULL, second INTEGER NOT NULL)",
    "answers (number INTEGER PRIMARY KEY, question INTEGER NOT NULL REFERENCES questions, "
    "value REAL, worker TEXT)",
)


class Questions(NamedTuple):
    numbers: Int64s
    pairs: Int32s


class Journal:
    """An open journal, locked against other runs until it is closed."""

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self._numbers = self._items = np.empty(0, np.int32)
        with self._reporting():
            self._database = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            with self._reporting():
                self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
                self._database.execute("PRAGMA synchronous = FULL")
            self._create_or_check()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def fact(self, name: str) -> Any:
        rows = self._select("SELECT value FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def set_fact(self, name: str, value: Any) -> None:
        with self._transaction():
            self._write_fact(name, value)

    def bind(self, items: Iterable[Any]) -> str:
        """Match the journal's items to these, and add the new ones. Returns a digest of their order."""
        fingerprints = _fingerprints(items)
        known = dict(self._select("SELECT fingerprint, number FROM items"))
        if missing := len(known.keys() - set(fingerprints)):
            cause = f"this journal is from other data: {missing:,} of its {len(known):,} items are not here"
            raise JournalError(cause, self.path)
        new = list(enumerate((each for each in fingerprints if each not in known), len(known)))
        with self._transaction():
            self._database.executemany("INSERT INTO items VALUES (?, ?)", new)
        known.update((fingerprint, number) for number, fingerprint in new)
        self._numbers = np.array([known[fingerprint] for fingerprint in fingerprints], np.int32)
        self._items = np.argsort(self._numbers).astype(np.int32)
        return hashlib.sha256(self._numbers.tobytes()).hexdigest()

    @property
    def rounds(self) -> int:
        return self._last_question()[1]

    def answers(self) -> tuple[Int32s, Checked]:
        """The pair and the answer of everything recorded, oldest first."""
        rows = self._select(
            "SELECT first, second, value, worker FROM answers JOIN questions ON questions.number = question "
            "ORDER BY answers.number"
        )
        workers = [row[3] for row in rows]
        values = np.array([row[2] for row in rows], np.float32)
        return self._as_items([row[:2] for row in rows]), Checked(values, workers if any(workers) else None)

    def answers_by_question(self) -> dict[int, list[tuple[float | None, str | None]]]:
        """The values and workers for every question, also those that have none yet."""
        answers: dict[int, list[tuple[float | None, str | None]]] = {
            n: [] for n in range(self._last_question()[0] + 1)
        }
        for question, value, worker in self._select("SELECT question, value, worker FROM answers"):
            answers[question].append((value, worker))
        return answers

    def open_questions(self, round_number: int) -> Questions:
        rows = self._select(
            "SELECT number, first, second FROM questions "
            "WHERE round = ? AND number NOT IN (SELECT question FROM answers)",
            round_number,
        )
        return Questions(
            np.array([row[0] for row in rows], np.int64), self._as_items([row[1:] for row in rows])
        )

    def add_round(self, pairs: Int32s, state: Any) -> Int64s:
        """Record a batch of questions together with the state of the run, and return their numbers."""
        last, rounds = self._last_question()
        numbers = np.arange(last + 1, last + 1 + len(pairs))
        rows = np.column_stack((numbers, np.full_like(numbers, rounds + 1), self._numbers[pairs]))
        with self._transaction():
            self._database.executemany("INSERT INTO questions VALUES (?, ?, ?, ?)", rows.tolist())
            self._write_fact("run", state)
        return numbers

    def add_answers(self, questions: Int64s, answers: Checked) -> None:
        workers = [None] * len(questions) if answers.workers is None else answers.workers
        rows = zip(
            questions.tolist(), answers.values.tolist(), workers, strict=True
        )  # SQLite stores NaN as NULL
        with self._transaction():
            self._database.executemany("INSERT INTO answers (question, value, worker) VALUES (?, ?, ?)", rows)

    def _create_or_check(self) -> None:
        with self._transaction():
            if not self._select("SELECT name FROM sqlite_master"):
                for table in _TABLES:
                    self._database.execute(f"CREATE TABLE {table}")
                self._database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                self._write_fact("token", secrets.token_hex(3))
        if self._select("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise JournalError("this is not a noisycc journal", self.path)
        if (version := self._select("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise JournalError(f"this journal has format {version}, which needs a newer noisycc", self.path)

    def _last_question(self) -> tuple[int, int]:
        rows = self._select("SELECT number, round FROM questions ORDER BY number DESC LIMIT 1")
        return rows[0] if rows else (-1, 0)

    def _as_items(self, pairs: Sequence[Sequence[int]]) -> Int32s:
        return self._items[np.array(pairs, np.int64).reshape(-1, 2)]

    def _write_fact(self, name: str, value: Any) -> None:
        text = json.dumps(value, default=lambda array: array.tolist())
        self._database.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (name, text))

    def _select(self, query: str, *parameters: object) -> list[Any]:
        with self._reporting():
            return self._database.execute(query, parameters).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._reporting(), self._database:
            self._database.execute("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            in_use = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            cause = "another run has this journal open" if in_use else f"cannot use this journal: {error}"
            raise JournalError(cause, self.path) from error


def _fingerprints(items: Iterable[Any]) -> list[bytes]:
    """A hash of each item's content and of how many equal items came before it."""
    seen: Counter[str] = Counter()
    fingerprints = []
    for item in items:
        try:
            text = json.dumps(item, sort_keys=True, default=lambda array: array.tolist())
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"items must be text, numbers, lists or dicts, not {item!r:.60}") from error
        seen[text] += 1
        fingerprints.append(hashlib.blake2b(f"{seen[text]}:{text}".encode(), digest_size=16).digest())
    return fingerprints
