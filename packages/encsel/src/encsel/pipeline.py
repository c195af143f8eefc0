"""read → presolve → integer views → groups → choose → encode → search → decode → check."""

from collections.abc import Callable
from dataclasses import replace

from combicore.arrays import as_count
from combicore.csp.model import Model
from combicore.errors import LimitError
from combicore.files import StrPath
from encsel.limits import Limits
from encsel.lp.search import linear_search
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible
from encsel.readers import as_model
from encsel.result import Result, Status, Stop
from encsel.search.incumbent import Incumbent
from encsel.search.race import Race
from encsel.selection.policy import AnySelector, Policy
from encsel.translate.translator import Translator

MAX_THREADS = 256
MAX_SEED = 2**63

OnSolution = Callable[[Result], object]


def solve(
    problem: Model | StrPath,
    time_limit: float | None = None,
    encoding: str = "auto",
    seed: int = 0,
    threads: int = 1,
    memory_limit: float | None = None,
    on_solution: OnSolution | None = None,
    selector: AnySelector = None,
) -> Result:
    """Solve a model, or a FlatZinc or OPB file.

    After `time_limit` seconds, reading included, at `memory_limit` megabytes or on Ctrl-C, the result holds
    the best solution so far. `encoding` is one of the nine, a pair `<LI>_<PB>` for integer and for Boolean
    sums, or auto, which asks `selector`. `on_solution` is called with each better solution.
    """
    limits = Limits(time_limit, memory_limit)
    run = Run(Policy.of(encoding, selector), seed, threads, limits)
    with limits.enforced():
        run.search(Incumbent(as_model(problem, limits), on_solution))
    return run.result()


class Run:
    """The stages keep their results here, so that stopping between any two loses nothing."""

    def __init__(self, policy: Policy, seed: int, threads: int, limits: Limits) -> None:
        self.policy = policy
        self.seed = as_count(seed, "seed", 0, MAX_SEED)
        self._threads = as_count(threads, "threads", 1, MAX_THREADS)
        self._limits = limits
        self._incumbent: Incumbent | None = None
        self._race: Race | None = None

    def search(self, incumbent: Incumbent) -> None:
        self._incumbent = incumbent
        try:
            problem = presolve(incumbent.model, self._limits)
        except Infeasible:
            incumbent.exhaust()
            return
        # Whoever names an encoding wants to see it at work, so branch and bound stays out.
        is_free = self.policy.named is None
        self._race = Race(self.policy, self._threads, self.seed, incumbent, self._limits)
        try:
            self._race.run(problem, linear_search(problem, incumbent, self.seed) if is_free else None)
        except LimitError:
            if incumbent.cost is None:
                raise
            self._limits.stop(Stop.MEMORY)

    def result(self) -> Result:
        result = self._incumbent.result() if self._incumbent else Result(Status.UNKNOWN)
        is_finished = self._incumbent is not None and self._incumbent.is_proved
        translator = self._race.workers[0].translator if self._race else None
        return with_statistics(result, translator, self._limits, is_finished)


def with_statistics(
    result: Result, translator: Translator | None, limits: Limits, is_finished: bool
) -> Result:
    result = replace(result, seconds=limits.elapsed, stopped_by=None if is_finished else limits.reason)
    if translator is None:
        return result
    formula, sums = translator.formula, translator.sums
    result = replace(result, configuration=str(sums.configuration), encodings=dict(sums.used))
    return replace(result, variables=formula.num_vars, clauses=formula.num_clauses)
