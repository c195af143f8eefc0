"""Questions out and answers back as CSV files, for crowd work. The journal keeps the run in between."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from combicore.errors import FileError, InputError
from combicore.files import StrPath
from combicore.tables import Table, read_table, write_table
from noisycc.items import as_items
from noisycc.journal import Journal
from noisycc.judges.answers import Answers, check_answers
from noisycc.records.cells import WORKER_COLUMNS, read_answers
from noisycc.session import Session


def write_batch(session: Session, items: Sequence[Any], path: StrPath) -> int:
    """Write the open questions, with empty `answer` and `worker` cells. Returns how many; 0 when finished.

    If `path` is an earlier batch with answers filled in, record those first: this refuses to overwrite them.
    """
    journal = session.journal
    if journal is None:
        raise InputError("batches need a session with a journal")
    if Path(path).exists() and len(_new_answers(journal, read_table(path, min_columns=2))[0]):
        raise InputError("this batch has answers that are not in the journal yet; record them first", path)
    pairs = session.ask().tolist()
    if not pairs:
        return 0
    items = as_items(items)
    records = {item: _as_record(items[item]) for pair in pairs for item in pair}
    fields = list({name: None for record in records.values() for name in record})
    token = journal.fact("token")
    rows = (
        [f"q{token}-{number}", "", "", *(records[item].get(name, "") for name in fields for item in pair)]
        for number, pair in zip(session.question_numbers.tolist(), pairs, strict=True)
    )
    write_table(
        path, ["question", "answer", "worker", *(f"{side}_{name}" for name in fields for side in "ab")], rows
    )
    return len(pairs)


def record_batch(journal_path: StrPath, path: StrPath) -> int:
    """Put a file's new answers into a journal that no session has open. Returns how many there were.

    Rows with an empty answer stay open. Several workers may answer one question.
    """
    if not Path(journal_path).is_file():
        raise FileError("there is no such journal", journal_path)
    with closing(Journal(journal_path)) as journal:
        questions, values, workers = _new_answers(journal, read_table(path, min_columns=2))
        journal.add_answers(
            np.array(questions, np.int64), check_answers(Answers(values, workers), len(questions))
        )
    return len(questions)


def _as_record(item: Any) -> Mapping[Any, Any]:
    return item if isinstance(item, Mapping) else {"item": item}


def _new_answers(journal: Journal, table: Table) -> tuple[list[int], list[float], list[str | None]]:
    """The rows that the journal does not hold yet, so that recording a file twice changes nothing."""
    recorded = journal.answers_by_question()
    code = re.compile(rf"q{journal.fact('token')}-(\d{{1,15}})", re.IGNORECASE)
    column, worker_column = table.position("answer"), table.find(*WORKER_COLUMNS)
    names = [""] * len(table) if worker_column is None else table.texts(worker_column)
    rows = zip(table.texts("question"), table.texts(column), read_answers(table, column), names, strict=True)
    questions, values, workers = [], [], []
    for row, (question, text, value, name) in enumerate(rows):
        if not (match := code.fullmatch(question)) or int(match[1]) not in recorded:
            raise table.error(f"{question!r} is not a question of the journal {journal.path}", row)
        if not text:
            continue
        known = recorded[int(match[1])]
        answer = None if np.isnan(value) else float(np.float32(value)), name or None
        if answer in known:
            known.remove(answer)
        elif any(worker == answer[1] for _, worker in known):
            raise table.error(f"the journal has another answer to {question} from this worker", row)
        else:
            questions.append(int(match[1]))
            values.append(value)
            workers.append(answer[1])
    return questions, values, workers
