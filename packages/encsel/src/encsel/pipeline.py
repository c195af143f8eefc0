"""read → presolve → integer views → groups → choose → encode → search → decode → check."""

import time
from dataclasses import replace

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
    start, deadline, run = time.monotonic(), Deadline(time_limit), _Run()
    configuration, interrupted = Configuration.parse(encoding), False
    with solving_time_only(deadline):
        try:
            run.advance(problem, configuration, seed, deadline)
        except OutOfTime:
            pass
        except Infeasible:
            return Result(Status.UNSAT, seconds=time.monotonic() - start)
        except KeyboardInterrupt:
            interrupted = True
        return replace(run.result(), seconds=time.monotonic() - start, interrupted=interrupted)


class _Run:
    """The stages keep their results here, so that stopping between any two loses nothing."""

    model: Model
    problem: Problem
    translator: Translator
    session: Session | None = None

    def advance(
        self, source: Model | StrPath, configuration: Configuration, seed: int, deadline: Deadline
    ) -> None:
        self.model = source if isinstance(source, Model) else read_model(source, deadline)
        self.problem = presolve(self.model, deadline)
        self.translator = Translator(self.problem, configuration)
        objective = self.translator.translate(deadline)
        with SatSolver(seed=seed) as solver:
            self.session = Session(solver, self.translator.formula, objective, deadline)
            search(self.session, self.translator.sums, objective)

    def result(self) -> Result:
        if self.session is None:
            return Result(Status.UNKNOWN)
        formula, is_finished = self.session.formula, self.session.is_finished
        unsolved = Result(
            Status.UNSAT if is_finished else Status.UNKNOWN,
            variables=formula.num_vars,
            clauses=formula.num_clauses,
            encodings=dict(self.translator.sums.used),
        )
        if self.session.best is None:
            return unsolved
        values = self._checked(self.translator.views.values_in(self.session.best))
        solved = replace(unsolved, status=Status.SAT, solution=self.model.named(values), values=values)
        if self.model.objective is None:
            return solved
        status = Status.OPTIMAL if is_finished else Status.FEASIBLE
        return replace(solved, status=status, objective=self.model.objective.evaluate(values))

    def _checked(self, values: list[int]) -> list[int]:
        """The values of the model's own variables, once they have passed its own constraints."""
        self.problem.restore(values)
        del values[len(self.model.domains) :]
        for violation in self.model.violations(values):
            raise RuntimeError(f"encsel found a wrong solution, which is a bug in it: {violation}")
        return values
