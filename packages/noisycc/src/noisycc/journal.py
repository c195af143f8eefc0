"""The journal: an SQLite file that has each question before it is asked, and each answer before its use.

Items are known by a hash of their content, so a journal stays valid when records are reordered or added.
docs/journal.md describes the format.
"""

import hashlib
import json
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from combicore.arrays import Int32s, Int64s
from combicore.database import Database, Layout
from combicore.errors import CombiError
from combicore.files import StrPath
from combicore.graph import as_pairs
from noisycc.errors import JournalError
from noisycc.items import as_items, item_as_json
from noisycc.judges.answers import Checked

_LAYOUT = Layout(
    "noisycc",
    application_id=int.from_bytes(b"NCCJ"),
    version=1,
    tables={
        "facts": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
        "items": "number INTEGER PRIMARY KEY, fingerprint BLOB NOT NULL",
        "questions": "number INTEGER PRIMARY KEY, round INTEGER NOT NULL, "
        "first INTEGER NOT NULL, second INTEGER NOT NULL",
        "answers": "number INTEGER PRIMARY KEY, question INTEGER NOT NULL REFERENCES questions, "
        "value REAL, worker TEXT",
    },
)


class Questions(NamedTuple):
    numbers: Int64s
    pairs: Int32s


class Journal:
    """An open journal, locked against other runs until it is closed."""

    def __init__(self, path: StrPath) -> None:
        self.path = path
        self._numbers = self._items = np.empty(0, np.int32)
        with _as_journal_errors():
            self._database = Database(path, _LAYOUT, {"facts": ("token", json.dumps(secrets.token_hex(3)))})

    def close(self) -> None:
        self._database.close()

    def fact(self, name: str) -> Any:
        rows = self._select("SELECT value FROM facts WHERE name = ?", name)
        with self.trusted():
            return json.loads(rows[0][0]) if rows else None

    def bind(self, items: Iterable[Any]) -> str:
        """Match the journal's items to these, and add the new ones. Returns a digest of their order."""
        fingerprints = _fingerprints(items)
        known = dict(self._select("SELECT fingerprint, number FROM items"))
        if missing := len(known.keys() - set(fingerprints)):
            cause = f"this journal is from other data: {missing:,} of its {len(known):,} items are not here"
            raise JournalError(cause, self.path)
        new = list(enumerate((each for each in fingerprints if each not in known), len(known)))
        with self._transaction():
            self._database.run_each("INSERT INTO items VALUES (?, ?)", new)
        known.update((fingerprint, number) for number, fingerprint in new)
        with self.trusted():
            self._numbers = np.array([known[fingerprint] for fingerprint in fingerprints], np.int32)
        self._items = np.argsort(self._numbers).astype(np.int32)
        return hashlib.sha256(self._numbers.tobytes()).hexdigest()

    @property
    def rounds(self) -> int:
        return self._last_question()[1]

    def answers(self) -> tuple[Int32s, Checked]:
        """The pair and the answer of everything recorded, oldest first. Call it within `trusted`."""
        rows = self._select(
            "SELECT first, second, value, worker FROM answers JOIN questions ON questions.number = question "
            "ORDER BY answers.number"
        )
        workers = [row[3] for row in rows]
        values = np.array([row[2] for row in rows], float)
        if ((values < 0) | (values > 1)).any():
            raise ValueError("an answer is not from 0 to 1")
        answers = Checked(values.astype(np.float32), workers if any(workers) else None)
        return self._as_items([row[:2] for row in rows]), answers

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
            self._database.run_each("INSERT INTO questions VALUES (?, ?, ?, ?)", rows.tolist())
            self._write_fact("run", state)
        return numbers

    def add_answers(self, questions: Int64s, answers: Checked) -> None:
        workers = [None] * len(questions) if answers.workers is None else answers.workers
        # SQLite stores NaN as NULL.
        rows = zip(questions.tolist(), answers.values.tolist(), workers, strict=True)
        with self._transaction():
            self._database.run_each("INSERT INTO answers (question, value, worker) VALUES (?, ?, ?)", rows)

    def _last_question(self) -> tuple[int, int]:
        rows = self._select("SELECT number, round FROM questions ORDER BY number DESC LIMIT 1")
        with self.trusted():
            return (int(rows[0][0]), int(rows[0][1])) if rows else (-1, 0)

    def _as_items(self, pairs: Sequence[Sequence[int]]) -> Int32s:
        return self._items[as_pairs(pairs, len(self._items))]

    def _write_fact(self, name: str, value: Any) -> None:
        text = json.dumps(value, default=lambda array: array.tolist())
        self._database.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, text)

    def _select(self, query: str, *parameters: object) -> list[Any]:
        with _as_journal_errors():
            return self._database.run(query, *parameters)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with _as_journal_errors(), self._database.transaction():
            yield

    @contextmanager
    def trusted(self) -> Iterator[None]:
        """For a block that relies on what the journal holds, which may be damaged."""
        with _as_journal_errors(), self._database.reporting():
            yield


@contextmanager
def _as_journal_errors() -> Iterator[None]:
    try:
        yield
    except CombiError as error:
        raise JournalError(error.cause, error.path) from error


def _fingerprints(items: Iterable[Any]) -> list[bytes]:
    """A hash of each item's content and of how many equal items came before it."""
    seen: Counter[str] = Counter()
    fingerprints = []
    for item in as_items(items):
        text = item_as_json(item, sort_keys=True)
        seen[text] += 1
        fingerprints.append(hashlib.blake2b(f"{seen[text]}:{text}".encode(), digest_size=16).digest())
    return fingerprints
