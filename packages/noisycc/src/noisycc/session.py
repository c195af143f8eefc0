"""The one loop: a strategy proposes a batch, the judge answers, the journal records, the evidence grows."""

from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import closing
from types import TracebackType
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from combicore.arrays import Int32s, Int64s, as_integers
from combicore.errors import InputError, LimitError
from combicore.files import StrPath
from combicore.graph import as_pairs
from noisycc.evidence import Evidence
from noisycc.journal import Journal
from noisycc.judges.answers import Answers, Checked, Judge, check_answers
from noisycc.judges.function import FunctionJudge
from noisycc.judges.simulated import SimulatedOracle
from noisycc.repeats import repeats_itself
from noisycc.result import Guarantee, Result
from noisycc.solver.level import renumber
from noisycc.strategies.choice import strategy_for
from noisycc.strategies.inquiry import Inquiry
from noisycc.task import MAX_QUERIES, Options, Task

Oracle = Callable[[Int64s], Any] | Judge


def cluster(
    n: int,
    oracle: Oracle,
    *,
    journal: StrPath | None = None,
    items: Collection[Any] | None = None,
    **options: Unpack[Options],
) -> Result:
    """Cluster `n` items by asking `oracle` about pairs, within a `budget` or until `epsilon` is guaranteed.

    `oracle(pairs)` takes a (k, 2) integer array and returns k answers from 0 (different) to 1 (same), or NaN
    to abstain. With a `journal`, a rerun carries on where the last stopped; `items` then gives the content
    or id of each item, by which a journal from other data is recognised. `Options` lists the rest.
    """
    with Session(n, journal=journal, items=items, **options) as session:
        return session.run(oracle)


class Session:
    """A run that hands out questions and takes answers, for judges that are not a function call away.

    Takes the arguments of `cluster`, less the oracle.
    """

    def __init__(
        self,
        n: int,
        *,
        journal: StrPath | None = None,
        items: Collection[Any] | None = None,
        **options: Unpack[Options],
    ) -> None:
        self.task = task = Task(n, options)
        if journal is not None and (items is None or len(items) != task.n):
            raise InputError(f"a journal needs `items`, the content or id of each of the {task.n} items")
        self._evidence = Evidence(task.n)
        if task.candidates is not None:
            self._evidence.index.add(task.candidates)
        self._inquiry = Inquiry(task, self._evidence, task.constraints.groups.copy())
        self._strategy = strategy_for(self._inquiry)
        self._is_finished = False
        self._rows_by_pair: dict[int, list[int]] | None = None
        """The open rows, kept from one `tell` to the next."""
        self._open_batch(np.empty(0, np.int32), np.empty(0, np.int64))
        self.journal = None if journal is None else Journal(journal)
        if self.journal is not None and items is not None:
            try:
                self._plan = task.digest() + self.journal.bind(items)
                with self.journal.trusted():
                    self._resume(self.journal)
            except BaseException:
                self.close()
                raise

    def ask(self) -> Int64s:
        """The pairs that await an answer, as a (k, 2) array. It is empty when the run is finished."""
        waiting = self._open_rows()
        return self._evidence.pairs.take(self._batch[waiting], axis=0).astype(np.int64)

    def tell(self, pairs: ArrayLike, answers: ArrayLike, workers: ArrayLike | None = None) -> None:
        """Record answers to some or all of the pairs that `ask` returned, in any order."""
        pairs = as_pairs(pairs, self._evidence.n)
        checked = check_answers(Answers(answers, workers), len(pairs))
        if self._rows_by_pair is None:
            self._rows_by_pair = defaultdict(list)
            for row in np.flatnonzero(self._is_open)[::-1].tolist():
                self._rows_by_pair[int(self._batch[row])].append(row)
        # If this call fails, the next one lists the rows afresh.
        rows_by_pair, self._rows_by_pair, rows = self._rows_by_pair, None, []
        for pair, number in zip(pairs.tolist(), self._evidence.index.find(pairs).tolist(), strict=True):
            if not rows_by_pair[number]:
                raise InputError(f"no open question is about the pair {pair}; nothing was recorded")
            rows.append(rows_by_pair[number].pop())
        self._record(np.array(rows, np.int64), checked)
        self._rows_by_pair = rows_by_pair

    def run(self, oracle: Oracle, on_progress: Callable[[int], None] = lambda queries: None) -> Result:
        """Put all remaining questions to `oracle`. If that fails, `result()` has the clustering so far."""
        judge = oracle if isinstance(oracle, Judge) else FunctionJudge(oracle, retries=0)

        def deliver(rows: slice | Int64s, answers: Checked) -> None:
            self._record(rows if isinstance(waiting, slice) else waiting[rows], answers)
            on_progress(self._evidence.num_answers)

        with closing(judge):
            while True:
                waiting = self._open_rows()
                if self._is_finished:
                    break
                if isinstance(oracle, SimulatedOracle) and oracle.n >= self.task.n:
                    answers = oracle.pull_rows(self._evidence.pairs, self._batch[waiting])
                    deliver(slice(None), Checked(answers, None))
                else:
                    judge.answer(self.ask(), deliver)
        return self.result()

    def result(self) -> Result:
        """The clustering from all complete batches, which is final once `ask` has returned nothing."""
        inquiry, evidence = self._inquiry, self._evidence
        labels = inquiry.labels.copy()
        renumber(labels)
        repeats = repeats_itself(evidence)
        return Result(
            labels, evidence.num_answers, inquiry.rounds, inquiry.guarantee, repeats, inquiry.task, evidence
        )

    @property
    def question_numbers(self) -> Int64s:
        """The journal's numbers for the pairs that `ask` last returned."""
        return self._numbers[self._is_open]

    def close(self) -> None:
        if self.journal is not None:
            self.journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.close()

    def _open_batch(self, batch: Int32s, numbers: Int64s) -> None:
        self._batch, self._numbers, self._is_open = batch, numbers, np.ones(len(batch), np.bool_)
        self._rows_by_pair = None

    def _open_rows(self) -> slice | Int64s:
        """The rows of the batch that await an answer, after moving to the next batch if none did."""
        if not self._is_finished and not self._is_open.any():
            self._advance()
        return slice(None) if self._is_open.all() else np.flatnonzero(self._is_open)

    def _advance(self) -> None:
        inquiry, evidence = self._inquiry, self._evidence
        try:
            batch = next(self._strategy, self._batch[:0])
        except BaseException:
            self._strategy = strategy_for(inquiry)  # a generator that raised would look finished
            raise
        if inquiry.task.budget is not None:
            batch = batch[: max(inquiry.task.budget - evidence.num_answers, 0)]
        if evidence.num_answers + len(batch) > MAX_QUERIES:
            raise LimitError(f"this run needs more than the limit of {MAX_QUERIES:,} queries")
        self._is_finished = not len(batch)
        inquiry.rounds += not self._is_finished
        numbers = np.empty(0, np.int64)
        if self.journal is not None:
            state = {"plan": self._plan, "notes": inquiry.notes, "round": inquiry.rounds}
            if self._is_finished:
                state |= {
                    "answers": evidence.num_answers,
                    "labels": inquiry.labels,
                    "guarantee": inquiry.guarantee,
                }
            numbers = self.journal.add_round(evidence.pairs[batch], state)
        self._open_batch(batch, numbers)

    def _record(self, rows: slice | Int64s, answers: Checked) -> None:
        if self.journal is not None:
            self.journal.add_answers(self._numbers[rows], answers)
        self._evidence.add(self._batch[rows], *answers)
        self._is_open[rows], self._rows_by_pair = False, None

    def _resume(self, journal: Journal) -> None:
        """Take every answer. If this task was under way, take its state and open questions too."""
        inquiry, evidence = self._inquiry, self._evidence
        pairs, answers = journal.answers()
        evidence.add(evidence.index.add(pairs), *answers)
        inquiry.rounds = journal.rounds
        state = journal.fact("run")
        if state is None or state["plan"] != self._plan:
            return
        inquiry.notes = state["notes"]
        if state.get("answers") == evidence.num_answers:
            labels = as_integers(state["labels"], np.int32, "labels", 0, evidence.n - 1)
            self._is_finished, inquiry.labels = True, labels.reshape(evidence.n)
            inquiry.guarantee = state["guarantee"] and Guarantee(*state["guarantee"])
        elif "answers" not in state:
            numbers, pairs = journal.open_questions(state["round"])
            left = (
                len(pairs)
                if inquiry.task.budget is None
                else max(inquiry.task.budget - evidence.num_answers, 0)
            )
            self._open_batch(evidence.index.add(pairs[:left]), numbers[:left])
