"""Rewrite a model into a smaller one with the same optimum, and remember how to get back."""

from collections.abc import Iterable

from combicore.csp.constraints import Values
from combicore.csp.model import Model
from combicore.deadline import Deadline
from encsel.presolve.inlining import inline_sums
from encsel.presolve.lowering import lower
from encsel.presolve.problem import Problem
from encsel.presolve.propagation import propagate
from encsel.presolve.relaxation import relax_definitions


def presolve(
    model: Model, deadline: Deadline, to_beat: Values | None = None, kept: Iterable[int] = ()
) -> Problem:
    """Leaves `model` as it is. Raises `Infeasible` if it plainly has no solution better than `to_beat`.

    The `kept` variables can take just the values, together, that they can in the model.
    """
    problem = Problem.from_model(lower(model, deadline))
    problem.kept = set(kept)
    if to_beat is not None:
        problem.require_better_than(to_beat)
    propagate(problem, deadline)
    inline_sums(problem, deadline)
    relax_definitions(problem, deadline)
    return problem
