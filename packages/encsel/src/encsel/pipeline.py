"""read → presolve → integer views → groups → choose → encode → search → decode → check."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from combicore.arrays import as_count
from combicore.csp.model import Model
from combicore.deadline import Deadline, OutOfTime
from combicore.errors import UnsupportedError
from combicore.files import StrPath
from combicore.sat.solver import SatSolver
from encsel.encodings.configuration import Configuration
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible, Problem
from encsel.readers import read_model
from encsel.result import Result, Status
from encsel.runtime import solving_time_only
from encsel.search import search
from encsel.search.session import Session
from encsel.translate.translator import Translator

_MAX_THREADS = 4096
_NARROW_DOMAIN = 32
_MIN_WIDTH_TO_RESTART = 200_000


def solve(
    problem: Model | StrPath,
    time_limit: float | None = None,
    encoding: str = "auto",
    seed: int = 0,
    threads: int = 1,
) -> Result:
    """Solve a model, or a FlatZinc or OPB file.

    After `time_limit` seconds, reading included, or on Ctrl-C, the result holds the best solution so far.
    `encoding` is auto, tree, mdd or ggpw, or a pair `<LI>_<PB>` for integer and for Boolean sums.
    """
    if as_count(threads, "threads", 1, _MAX_THREADS) > 1:
        raise UnsupportedError("solving on more than one thread is not supported yet")
    start, deadline, interrupted = time.monotonic(), Deadline(time_limit), False
    run = _Run(Configuration.parse(encoding), seed, deadline)
    with solving_time_only(deadline):
        try:
            run.advance(problem)
        except OutOfTime:
            pass
        except KeyboardInterrupt:
            interrupted = True
        return replace(run.result(), seconds=time.monotonic() - start, interrupted=interrupted)


class _Attempt(NamedTuple):
    """One encoding of the model, and the search on it."""

    problem: Problem
    translator: Translator
    session: Session


class _Run:
    """The stages keep their results here, so that stopping between any two loses nothing."""

    _model: Model

    def __init__(self, configuration: Configuration, seed: int, deadline: Deadline) -> None:
        self._configuration = configuration
        self._seed = seed
        self._deadline = deadline
        self._attempt: _Attempt | None = None
        self._best: list[int] | None = None
        self._is_finished = False

    def advance(self, source: Model | StrPath) -> None:
        self._model = source if isinstance(source, Model) else read_model(source, self._deadline)
        with suppress(Infeasible):
            problem: Problem | None = presolve(self._model, self._deadline)
            while problem is not None:
                problem = self._encode_and_search(problem)
        self._is_finished = True

    def _encode_and_search(self, problem: Problem) -> Problem | None:
        """Search to the end, or until the best solution leaves a much smaller problem, which is returned.

        A loose horizon gives wide integers. One good solution can narrow them enough to start afresh.
        """
        translator = Translator(problem, self._configuration)
        objective = translator.translate(self._deadline)
        with SatSolver(seed=self._seed) as solver:
            session = Session(solver, translator.formula, objective, self._deadline)
            self._attempt = _Attempt(problem, translator, session)
            for _ in search(session, translator.sums, objective):
                if (width := _width(problem)) > _MIN_WIDTH_TO_RESTART:
                    self._collect_best()
                    narrowed = presolve(self._model, self._deadline, to_beat=self._best)
                    if 2 * _width(narrowed) < width:
                        return narrowed
        return None

    def _collect_best(self) -> None:
        """Decode the search's best solution, and keep it once it has passed the model's own constraints."""
        if self._attempt is None or self._attempt.session.best is None:
            return
        values = self._attempt.translator.views.values_in(self._attempt.session.best)
        self._attempt.problem.restore(values)
        del values[len(self._model.domains) :]
        for violation in self._model.violations(values):
            raise RuntimeError(f"encsel found a wrong solution, which is a bug in it: {violation}")
        if self._best is None or self._cost(values) < self._cost(self._best):
            self._best = values

    def _cost(self, values: list[int]) -> int:
        objective = self._model.objective
        return 0 if objective is None else objective.evaluate(values) * (-1 if objective.maximize else 1)

    def result(self) -> Result:
        self._collect_best()
        result = Result(Status.UNSAT if self._is_finished else Status.UNKNOWN)
        if self._attempt is not None:
            formula, used = self._attempt.translator.formula, dict(self._attempt.translator.sums.used)
            result = replace(result, variables=formula.num_vars, clauses=formula.num_clauses, encodings=used)
        if self._best is None:
            return result
        result = replace(result, status=Status.SAT, solution=self._model.named(self._best), values=self._best)
        if self._model.objective is None:
            return result
        status = Status.OPTIMAL if self._is_finished else Status.FEASIBLE
        return replace(result, status=status, objective=self._model.objective.evaluate(self._best))


def _width(problem: Problem) -> int:
    """How many values the uses of wide integers span."""
    return sum(total for size, total in problem.values_in_use().items() if size > _NARROW_DOMAIN)
