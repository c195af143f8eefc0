"""Rewrite a model into a smaller one with the same optimum, and remember how to get back."""

from combicore.csp.model import Model
from combicore.deadline import Deadline
from encsel.presolve.inlining import inline_sums
from encsel.presolve.lowering import lower
from encsel.presolve.problem import Problem
from encsel.presolve.propagation import propagate
from encsel.presolve.relaxation import relax_definitions


def presolve(model: Model, deadline: Deadline) -> Problem:
    """Leaves `model` as it is. Raises `Infeasible` if it plainly has no solution."""
    problem = Problem.from_model(lower(model))
    propagate(problem, deadline)
    inline_sums(problem, deadline)
    relax_definitions(problem, deadline)
    return problem
