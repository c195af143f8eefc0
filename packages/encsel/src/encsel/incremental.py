"""Solve a model again and again as it grows, under assumptions, with what the solver has learned."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from combicore.csp.constraints import Condition, Constraint, Linear, Relation
from combicore.csp.domain import Domain
from combicore.csp.expression import Variable
from combicore.csp.model import Model
from combicore.errors import InputError
from combicore.sat.solver import SatSolver
from encsel.limits import Limits
from encsel.pipeline import OnSolution, Run, with_statistics
from encsel.presolve import presolve
from encsel.presolve.lowering import lower
from encsel.presolve.problem import Infeasible, Problem
from encsel.result import Result, Status, Stop
from encsel.search.incumbent import Incumbent
from encsel.search.session import new_solver, solve_formula
from encsel.selection.policy import AnySelector, Policy
from encsel.translate.translator import Translator

Assumption = Condition | Variable


class Solver:
    """Follows a model: variables and constraints that are added to it count from the next `solve`."""

    def __init__(
        self,
        model: Model,
        encoding: str = "auto",
        seed: int = 0,
        threads: int = 1,
        selector: AnySelector = None,
    ) -> None:
        if not isinstance(model, Model):
            raise InputError(f"expected a Model, such as read_model gives, not {model!r}")
        self.model = model
        self._settings = Policy.of(encoding, selector), seed, threads
        self._template = Run(*self._settings, Limits())
        self._encoded: tuple[Translator, SatSolver] | None = None
        self._constraints: list[Constraint] = []
        self._domains: list[Domain] = []
        self._guards: dict[str, int] = {}

    def add(self, *constraints: Any) -> None:
        self.model.add(*constraints)

    def solve(
        self,
        assumptions: Iterable[Assumption] = (),
        time_limit: float | None = None,
        memory_limit: float | None = None,
        on_solution: OnSolution | None = None,
    ) -> Result:
        """Solve with comparisons and Boolean variables that must hold this once.

        If they cannot, the result's `core` has the positions of some that cannot hold together. It is
        empty only if the model has no solution anyway.
        """
        conditions = [self._as_condition(assumption) for assumption in assumptions]
        assumed = self.model.copy()
        assumed.add(*conditions)
        limits, incumbent = Limits(time_limit, memory_limit), Incumbent(assumed, on_solution)
        core: tuple[int, ...] = ()
        with limits.enforced():
            core = self._find_any(conditions, incumbent, limits)
            if not incumbent.is_proved:
                # Optimising cuts off solutions for good, so it has a solver of its own.
                Run(*self._settings, limits).search(incumbent)
        if limits.reason is not Stop.TIME:  # these can strike between any two steps
            self._encoded = None
        result = with_statistics(
            incumbent.result(), self._encoded and self._encoded[0], limits, incumbent.is_proved
        )
        return replace(result, core=core) if result.status is Status.UNSAT else result

    def _as_condition(self, assumption: Assumption) -> Condition:
        if isinstance(assumption, Variable):
            self.model.require_booleans([assumption.index])
            return Linear([1], [assumption.index], Relation.EQUAL, 1)
        if not isinstance(assumption, Condition):
            raise InputError(f"an assumption is a comparison or a Boolean variable, not {assumption!r}")
        return assumption

    def _find_any(self, conditions: list[Condition], incumbent: Incumbent, limits: Limits) -> tuple[int, ...]:
        """Give the incumbent a solution or the proof that there is none. Returns the core."""
        encoded, self._encoded = self._encoded, None  # a half-finished update must not be used again
        try:
            translator, solver = self._updated(encoded, limits)
        except Infeasible:
            incumbent.exhaust()
            return ()
        guards = [self._guard(translator, condition) for condition in conditions]
        self._encoded = translator, solver
        answer = solve_formula(solver, translator.formula, guards, limits)
        if answer.model is None:
            incumbent.exhaust()
            position_of = {guard: position for position, guard in enumerate(guards)}
            return tuple(sorted({position_of[guard] for guard in answer.core}))
        incumbent.accept(translator.views.values_in(answer.model))
        return ()

    def _updated(
        self, encoded: tuple[Translator, SatSolver] | None, limits: Limits
    ) -> tuple[Translator, SatSolver]:
        known, count = len(self._constraints), len(self.model.domains)
        additions = self.model.copy()
        additions.objective = None
        is_intact = additions.constraints[:known] == self._constraints
        if encoded is None or not is_intact or additions.domains[: len(self._domains)] != self._domains:
            translator = Translator(presolve(additions, limits, kept=range(count)))
            translator.translate(self._template.policy.choose, limits)
            encoded, self._guards = (translator, new_solver(self._template.seed)), {}
        else:
            del additions.constraints[:known]
            encoded[0].extend(Problem.from_model(lower(additions, limits)), limits)
        encoded[0].views.forget_from(count)
        self._constraints, self._domains = list(self.model.constraints), list(self.model.domains)
        return encoded

    def _guard(self, translator: Translator, condition: Condition) -> int:
        if (key := repr(condition)) not in self._guards:
            self._guards[key] = translator.guard_for(condition)
        return self._guards[key]
