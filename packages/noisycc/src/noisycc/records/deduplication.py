"""The whole job on a file of records: block, ask within a budget, and write each record with its cluster."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Unpack

import numpy as np

from combicore.arrays import Int32s
from combicore.errors import InputError
from combicore.files import StrPath
from combicore.tables import read_table, write_table
from noisycc.records.blocking import block
from noisycc.result import Result
from noisycc.session import Session
from noisycc.solver.known_weights import solve
from noisycc.task import Options

DEFAULT_QUERIES_PER_RECORD = 10
_REHEARSAL_SCORE, _REHEARSAL_NOISE = 0.6, 0.05


class Estimate(NamedTuple):
    records: int
    candidate_pairs: int
    budget: int
    expected_queries: int


class Deduplication:
    """A CSV file of records with its candidate pairs.

    `columns` are those that blocking compares and the judge sees: by default all but `ignore`, the source
    and the id, which is the column `id` if there is one. Records whose `source` is the same never merge.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        columns: Sequence[str] = (),
        ignore: Sequence[str] = (),
        id_column: str | None = None,
        source: str | None = None,
        neighbours: int = 20,
    ) -> None:
        self._table = table = read_table(path)
        if not len(table):
            raise InputError("there are no records under the header", path)
        id_position = table.find("id") if id_column is None else table.position(id_column)
        self.ids = (
            [str(row) for row in range(1, len(table) + 1)]
            if id_position is None
            else table.names(id_position)
        )
        self._sources = None if source is None else [name.casefold() or None for name in table.names(source)]
        hidden = {id_position, *(table.position(name) for name in (*ignore, *([source] if source else [])))}
        shown = [table.position(name) for name in columns] or [
            c for c in range(len(table.header)) if c not in hidden
        ]
        if not shown:
            raise InputError("no column is left to compare", path)
        names, rows = (
            _distinct([table.header[column] for column in shown]),
            list(zip(*map(table.texts, shown), strict=True)),
        )
        self.records = [dict(zip(names, row, strict=True)) for row in rows]
        self.candidates = block(map(" ".join, rows), neighbours, sources=self._sources)

    def session(self, journal: StrPath | None = None, **options: Unpack[Options]) -> Session:
        """A session on the candidate pairs. Its budget defaults to ten queries a record."""
        if options.get("budget") is None:
            options["budget"] = DEFAULT_QUERIES_PER_RECORD * len(self.records)
        defaults: Options = {
            "objective": "entities",
            "candidates": self.candidates.pairs,
            "scores": self.candidates.scores,
            "sources": self._sources,
        }
        # Values alone identify a record, so that a journal outlives renamed or reordered columns.
        items = [sorted(filter(None, record.values())) for record in self.records]
        return Session(len(items), journal=journal, items=items, **(defaults | options))

    def estimate(self, **options: Unpack[Options]) -> Estimate:
        """Rehearse the run for free, with a judge that follows the scores and errs one time in twenty."""
        pairs, scores = self.candidates
        guess, rng = (
            solve(len(self.records), pairs, scores - _REHEARSAL_SCORE).labels,
            np.random.default_rng(0),
        )
        with self.session(**options) as session:
            result = session.run(
                lambda asked: np.equal(*guess[asked.T]) ^ (rng.random(len(asked)) < _REHEARSAL_NOISE)
            )
        return Estimate(len(self.records), len(pairs), session.task.budget or 0, result.queries)

    def read_links(self, path: StrPath) -> Int32s:
        """The pairs in a CSV file with two record ids a row, for `must_link` or `cannot_link`."""
        items = {name: item for item, name in enumerate(self.ids)}
        if len(items) < len(self.ids):
            row = next(row for row, name in enumerate(self.ids) if items[name] != row)
            raise self._table.error(f"the id {self.ids[row]!r} is used twice, so links cannot name it", row)
        table = read_table(
            path, min_columns=2, is_header=lambda cells: not any(cell.strip() in items for cell in cells)
        )
        pairs = list(zip(table.names(0), table.names(1), strict=True))
        for row, pair in enumerate(pairs):
            if pair[0] == pair[1] or not all(name in items for name in pair):
                raise table.error(
                    f"expected the ids of two different records, found {pair[0]!r} and {pair[1]!r}", row
                )
        return np.array([[items[name] for name in pair] for pair in pairs], np.int32)

    def write(self, result: Result, path: StrPath) -> None:
        """Write every column of the input, then `cluster` and `confidence`."""
        added = result.labels.tolist(), result.confidence.round(3).tolist()
        write_table(
            path, self._header_with("cluster", "confidence"), zip(*self._table.columns, *added, strict=True)
        )

    def write_unique(self, result: Result, path: StrPath) -> None:
        """Write the record of each cluster that has the most cells filled, then `cluster` and its `size`."""
        rows = list(zip(*self._table.columns, strict=True))
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        kept = (
            (*rows[max(members, key=filled.__getitem__)], number, len(members))
            for number, members in enumerate(result.clusters)
        )
        write_table(path, self._header_with("cluster", "size"), kept)

    def _header_with(self, *added: str) -> list[str]:
        return [*self._table.header, *_distinct([*self._table.header, *added])[-len(added) :]]

    def write_votes(self, result: Result, path: StrPath) -> None:
        """Write every answer with the ids of its two records, and their cluster if they share one."""
        labels = result.labels
        rows = (
            (
                self.ids[a],
                self.ids[b],
                "unsure" if np.isnan(answer) else answer,
                worker,
                labels[a] if labels[a] == labels[b] else "",
            )
            for a, b, answer, worker in result.votes()
        )
        write_table(path, ["a", "b", "answer", "worker", "cluster"], rows)


def _distinct(names: list[str]) -> list[str]:
    """The names, with `_`, `_2` and so on added to one that came before."""
    taken: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        free = name
        while free in taken:
            repeats[name] += 1
            free = f"{name}_{repeats[name] if repeats[name] > 1 else ''}"
        taken[free] = None
    return list(taken)
