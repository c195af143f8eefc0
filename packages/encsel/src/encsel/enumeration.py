"""All solutions: after each, a clause rules out its values of the named variables."""

from contextlib import suppress
from dataclasses import replace

from combicore.arrays import as_count
from combicore.csp.constraints import Linear
from combicore.csp.model import Model
from combicore.files import StrPath
from encsel.limits import Limits
from encsel.pipeline import OnSolution, Run, with_statistics
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible
from encsel.readers import as_model
from encsel.result import Result, Solution, Status, Stop, checked
from encsel.search.incumbent import Incumbent
from encsel.search.session import new_solver, solve_formula
from encsel.selection.policy import AnySelector, Policy
from encsel.translate.translator import Translator

_MAX_SOLUTIONS = 2**63


def solve_all(
    problem: Model | StrPath,
    time_limit: float | None = None,
    encoding: str = "auto",
    seed: int = 0,
    threads: int = 1,
    memory_limit: float | None = None,
    on_solution: OnSolution | None = None,
    solution_limit: int | None = None,
    selector: AnySelector = None,
) -> Result:
    """Find every solution, or every optimal one. The arguments are those of `solve`.

    Solutions differ in a named variable, or in any variable if none is named. Each goes to `on_solution`
    or, without that, into the result's `solutions`. They are all there if `stopped_by` is None.
    """
    limits = Limits(time_limit, memory_limit)
    run = Run(Policy.of(encoding, selector), seed, threads, limits)
    most = _MAX_SOLUTIONS if solution_limit is None else solution_limit
    listing = _Listing(run, limits, on_solution, as_count(most, "solution_limit", 1, _MAX_SOLUTIONS))
    with limits.enforced():
        listing.fill(as_model(problem, limits))
    return listing.result()


class _Listing:
    def __init__(self, run: Run, limits: Limits, on_solution: OnSolution | None, most: int) -> None:
        self._run = run
        self._limits = limits
        self._on_solution = on_solution
        self._most = most
        self._translator: Translator | None = None
        self._last: Result | None = None
        self._solutions: list[Solution] = []
        self._count = 0
        self._is_complete = False

    def fill(self, model: Model) -> None:
        restricted = model
        if model.objective is not None:
            self._run.search(Incumbent(model))
            optimum = self._run.result()
            if optimum.status is not Status.OPTIMAL or optimum.objective is None:
                self._is_complete = optimum.status is Status.UNSAT
                return
            restricted = held_to(model, "==", optimum.objective)
        with suppress(Infeasible):
            self._list(model, restricted)
        self._is_complete = self._count < self._most

    def _list(self, model: Model, restricted: Model) -> None:
        shown = model.named_variables() or range(len(model.domains))
        problem = presolve(restricted, self._limits, kept=shown)
        translator = self._translator = Translator(problem)
        translator.translate(self._run.policy.choose, self._limits)
        integers = [translator.views[variable] for variable in sorted(problem.kept)]
        with new_solver(self._run.seed) as solver:
            while (found := solve_formula(solver, translator.formula, [], self._limits).model) is not None:
                self._report(Result.of(model, checked(restricted, translator.values_in(found)), True))
                if self._count == self._most:
                    self._limits.stop(Stop.SOLUTIONS)
                    break
                translator.formula.add(*(-x for integer in integers for x in integer.literals_in(found)))

    def _report(self, result: Result) -> None:
        self._last, self._count = result, self._count + 1
        if self._on_solution is None:
            self._solutions.append(result.solution or {})
        else:
            self._on_solution(result)

    def result(self) -> Result:
        result = self._last or (Result(Status.UNSAT) if self._is_complete else self._run.result())
        result = replace(result, count=self._count, solutions=self._solutions)
        return with_statistics(result, self._translator, self._limits, self._is_complete)


def held_to(model: Model, comparison: str, value: int) -> Model:
    """A copy without an objective, in which the objective must compare so with `value`."""
    held = model.copy()
    if model.objective is not None:
        terms, constant, _ = model.objective
        held.constraints.append(Linear.comparing([*terms.values()], [*terms], comparison, value - constant))
    held.objective = None
    return held
