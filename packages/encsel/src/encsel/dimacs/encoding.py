"""A whole problem as one formula, with the map that turns its models back into solutions."""

import os
from itertools import pairwise
from typing import NamedTuple

from combicore.cnf import CNF
from combicore.csp.expression import as_integer
from combicore.csp.model import Model
from combicore.deadline import Deadline
from combicore.dimacs import as_dimacs
from combicore.errors import InputError
from combicore.files import StrPath, check_outputs, write_together
from combicore.garbage import collector_paused
from encsel.dimacs.variable_map import Spelling, VariableMap
from encsel.encodings.formula import Formula
from encsel.encodings.sink import TRUE
from encsel.enumeration import held_to
from encsel.presolve import presolve
from encsel.presolve.problem import Infeasible
from encsel.readers import as_model
from encsel.selection.policy import AnySelector, Policy
from encsel.translate.integers import BinaryInteger, Integer
from encsel.translate.translator import Translator


class Encoded(NamedTuple):
    cnf: CNF
    variable_map: VariableMap


def encode(
    problem: Model | StrPath, encoding: str = "auto", bound: int | None = None, selector: AnySelector = None
) -> Encoded:
    """A formula that has a model for each solution, as far as the named variables tell them apart.

    A formula has no objective. With `bound`, it allows only solutions that are at least that good.
    """
    policy = Policy.of(encoding, selector)
    with collector_paused():
        model = as_model(problem)
        if bound is None:
            held = model.copy()
            held.objective = None
        elif model.objective is None:
            raise InputError("a bound needs a problem with an objective")
        else:
            held = held_to(model, ">=" if model.objective.maximize else "<=", as_integer(bound))
        try:
            formula, variable_map = _translated(model, held, policy)
        except Infeasible:
            return Encoded(CNF.from_lists([[1], [-1]]), VariableMap(model, {}, [], 1))
        return Encoded(formula.take_as_one(), variable_map)


def _translated(model: Model, held: Model, policy: Policy) -> tuple[Formula, VariableMap]:
    named, deadline = model.named_variables(), Deadline()
    translator = Translator(presolve(held, deadline, kept=named))
    translator.translate(policy.choose, deadline)
    problem, formula, views = translator.problem, translator.formula, translator.views
    views.update({variable: views[variable] for variable in named})
    del translator  # with each view freed as it is spelt, the map takes no more memory than they did
    spellings = {
        variable: _spelling(views.pop(variable)) if variable in views else Spelling(domain.low, [], [])
        for variable, domain in enumerate(problem.domains)
    }
    return formula, VariableMap(model, spellings, problem.eliminated, formula.num_vars)


def encode_to_files(
    problem: Model | StrPath,
    cnf_path: StrPath,
    map_path: StrPath,
    encoding: str = "auto",
    bound: int | None = None,
    selector: AnySelector = None,
) -> Encoded:
    """`encode`, and write the formula as DIMACS and the map as JSON."""
    inputs = [each for each in (problem, selector) if isinstance(each, str | os.PathLike)]
    check_outputs([cnf_path, map_path], inputs)
    encoded = encode(problem, encoding, bound, selector)
    write_together({cnf_path: as_dimacs(encoded.cnf), map_path: encoded.variable_map.as_json()})
    return encoded


def _spelling(integer: Integer) -> Spelling:
    low = integer.domain.low
    if isinstance(integer, BinaryInteger):
        return Spelling(low, list(integer.bits), [1 << position for position in range(len(integer.bits))])
    values = integer.domain.values
    steps = [(integer.at_least(upper), upper - lower) for lower, upper in pairwise(values)]
    free = [step for step in steps if abs(step[0]) != TRUE]
    constant = low + sum(weight for literal, weight in steps if literal == TRUE)
    return Spelling(constant, [literal for literal, _ in free], [weight for _, weight in free])
