"""The search of one thread: its strategies take turns by the work that each has done."""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing

from combicore.deadline import Deadline
from encsel.encodings.formula import TooLarge
from encsel.encodings.normal_form import reach
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible, Problem
from encsel.search.cores import CoreSearch
from encsel.search.descent import Descent
from encsel.search.incumbent import Incumbent
from encsel.search.session import Patience, Session, new_solver
from encsel.translate.survey import Choose
from encsel.translate.translator import Translator

# Cores go first, as they often finish before descent's circuit would have paid for itself.
_HEAD_START = 500_000
_HEAD_START_PER_TERM = 3000
_NARROW_DOMAIN = 32
_MIN_WIDTH_TO_RESTART = 200_000


class Worker:
    def __init__(self, choose: Choose, seed: int, incumbent: Incumbent, deadline: Deadline) -> None:
        self.translator: Translator | None = None
        self.is_searching = threading.Event()
        self._choose = choose
        self._seed = seed
        self._incumbent = incumbent
        self._deadline = deadline

    def run(self, problem: Problem, rival: Iterator[float] | None = None) -> None:
        """Search until the incumbent is proved best. Each step of a `rival` search yields its work."""
        with closing(self._sat_steps(problem, is_alone=rival is None)) as steps:
            spent: dict[Iterator[float], float] = {steps: 0} if rival is None else {rival: 0, steps: 0}
            while not self._incumbent.is_proved:
                self._deadline.check()
                search = min(spent, key=spent.__getitem__)
                spent[search] += next(search, float("inf"))
                self.is_searching.set()

    def _sat_steps(self, problem: Problem, is_alone: bool) -> Generator[float]:
        try:
            while True:
                self.translator = Translator(problem)
                self.translator.translate(self._choose, self._deadline)
                self.is_searching.set()
                with new_solver(self._seed) as solver:
                    session = Session(solver, self.translator, self._incumbent, self._deadline)
                    yield from self._find_any(session, is_alone)
                    problem = yield from self._improve(session, problem)
        except Infeasible:
            self._incumbent.exhaust()

    def _find_any(self, session: Session, is_alone: bool) -> Iterator[float]:
        patience = Patience()
        while self._incumbent.cost is None:
            before = session.work
            patience.record(session.solve([], None if is_alone else patience.conflict_limit))
            yield session.work - before

    def _improve(self, session: Session, problem: Problem) -> Generator[float, None, Problem]:
        """Descent finds good solutions, and cores find good bounds.

        A loose horizon gives wide integers. If a good solution narrows them enough to start afresh, the
        smaller problem is returned.
        """
        descent = Descent(session)
        spent: dict[CoreSearch | Descent, int] = {descent: 0}
        if len(session.objective) > 1:
            spent = {
                descent: _HEAD_START + _HEAD_START_PER_TERM * len(session.ladders),
                CoreSearch(session): 0,
            }
        milestone = reach(session.ladders)
        while True:
            session.refresh()
            if descent.has_stalled and 2 * session.best_cost < milestone:
                milestone = session.best_cost
                if (narrowed := self._narrowed(problem)) is not None:
                    return narrowed
            strategy, before = min(spent, key=spent.__getitem__), session.work
            try:
                if not self._incumbent.is_proved:
                    strategy.step()
                spent[strategy] += session.work - before
            except TooLarge:
                del spent[strategy]  # the other one can still finish alone
                if not spent:
                    raise
            yield session.work - before

    def _narrowed(self, problem: Problem) -> Problem | None:
        if (width := _width(problem)) <= _MIN_WIDTH_TO_RESTART:
            return None
        narrowed = presolve(self._incumbent.model, self._deadline, to_beat=self._incumbent.values())
        return narrowed if 2 * _width(narrowed) < width else None


def _width(problem: Problem) -> int:
    """How many values the uses of wide integers span."""
    return sum(total for size, total in problem.values_in_use().items() if size > _NARROW_DOMAIN)
