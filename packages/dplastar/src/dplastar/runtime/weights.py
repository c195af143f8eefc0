"""The probabilities that a kernel could not work out: rarer arithmetic, invalid values, and networks."""

from collections.abc import Callable, Sequence

import numpy as np

from combicore.arrays import Floats
from combicore.errors import CombiError, UnsupportedError
from dplastar.counting.graph import Graph
from dplastar.engine.codes import ROUNDING_ERROR, SUM_TOLERANCE
from dplastar.errors import InvalidValue
from dplastar.loading.probabilities import LEARNED, NEURAL_CHOICE, Chance, chance_of
from dplastar.runtime.evaluation import evaluate
from dplastar.runtime.session import Session
from dplastar.syntax.printer import show
from dplastar.syntax.terms import Value, arguments, signature

Weigher = Callable[[Session, Sequence[int]], None]
"""Gives variables of the formula their weights."""


def chance_behind(session: Session, variable: int) -> tuple[int, Chance, tuple[Value, ...]]:
    """A variable's probabilistic clause with its number, and the values of that clause's variables."""
    number, *values = arguments(session.term(session.machine.formula.variables[variable].key))
    assert isinstance(number, int)
    return number, chance_of(session.image.chances[number]), tuple(values)


def with_remainder(probabilities: Sequence[float]) -> list[float]:
    """The probabilities of a clause's heads, followed by that of none being true."""
    for probability in probabilities:
        if not 0 <= probability <= 1:
            raise InvalidValue(f"the probability {show(probability):.40} is not between 0 and 1")
    total = sum(probabilities)
    if total > 1 + SUM_TOLERANCE:
        raise InvalidValue(f"the probabilities of a disjunction add up to {total:.8g}, which is more than 1")
    if len(probabilities) > 1 and total > 1 - ROUNDING_ERROR:
        return [probability / total for probability in probabilities] + [0.0]
    return [*probabilities, 1 - total]


def fixed_probability(weight: Value) -> float:
    """The value of an expression, or the starting value of a learned probability."""
    if weight == LEARNED or signature(weight) == ("tensor", 1):
        raise UnsupportedError("t(_), nn and tensor probabilities need a dplastar.Model to give them a value")
    return evaluate(arguments(weight)[0] if signature(weight) == (LEARNED, 1) else weight)


def _arithmetic_weights(session: Session, variable: int) -> list[float]:
    distribution = session.term(session.machine.formula.variables[variable].distribution)
    try:
        if signature(distribution)[0] == NEURAL_CHOICE:
            raise UnsupportedError("a neural predicate needs a dplastar.Model that holds its network")
        return with_remainder(list(map(fixed_probability, arguments(distribution))))
    except CombiError as error:
        raise chance_behind(session, variable)[1].rule.statement.error(type(error), error.cause) from error


def weigh_by_arithmetic(session: Session, variables: Sequence[int]) -> None:
    formula = session.machine.formula
    for variable in variables:
        row, weights = formula.variables[variable], _arithmetic_weights(session, variable)
        formula.weights.view()[row.first_weight : row.first_weight + row.size] = weights
        row.weighed = True


def label_weights(session: Session, graph: Graph, weigh: Weigher = weigh_by_arithmetic) -> Floats:
    """The probability of each label of a graph's circuits."""
    formula, sources = session.machine.formula, graph.variables.view()["source"]
    if unweighed := sources[~formula.variables.view()["weighed"][sources]].tolist():
        weigh(session, unweighed)
    return np.concatenate(([1.0], formula.weights.view()[graph.weight_of_label.view()]))


def logarithm(weights: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(weights)
