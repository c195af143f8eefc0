"""What a probabilistic clause chooses between, and which of its variables tell two choices apart."""

from typing import NamedTuple

from combicore.errors import UnsupportedError
from dplastar.engine.codes import RESERVED, Symbol
from dplastar.errors import GroundingError
from dplastar.loading.rules import Rule
from dplastar.syntax.terms import (
    NIL,
    NOT,
    Term,
    Value,
    Var,
    arguments,
    operands,
    signature,
    split_list,
    variables,
)

NETWORK_CALL, LEARNED = "$nn", "t"
NEURAL_CHOICE, WEIGHTS = RESERVED[Symbol.NETWORK], RESERVED[Symbol.WEIGHTS]
_ENCLOSED = {(NOT, 1): 1, ("findall", 3): 2, ("all", 3): 2, ("all_or_none", 3): 2, ("forall", 2): 2}
_ENCLOSED |= dict.fromkeys([("subquery", 2), ("subquery", 3), ("subquery", 5)], 1)
"""How many leading arguments of a goal keep their variables to themselves."""


class Chance(NamedTuple):
    """A probabilistic clause. Each value of `variables` is an independent choice."""

    rule: Rule
    variables: list[Var]
    distribution: Term
    output: Value | None = None
    """The variable that a neural disjunction binds."""


def chance_of(rule: Rule) -> Chance:
    weight = rule.probabilities[0]
    parts = [part for goal in rule.goals for branch in operands(goal, ";") for part in operands(branch, ",")]
    exposed = [arg for part in parts for arg in _exposed(part)]
    if signature(weight) != ("nn", 4):
        weights = Term(WEIGHTS, *(_weight(probability, rule) for probability in rule.probabilities))
        return Chance(rule, variables(*rule.heads, weights, *exposed), weights)
    output, (domain, tail) = arguments(weight)[2], split_list(arguments(weight)[3])
    if (
        len(rule.heads) > 1
        or not domain
        or tail != NIL
        or variables(*domain)
        or len(set(domain)) < len(domain)
    ):
        cause = "nn/4 needs one head, and its domain written out as a list of distinct ground values"
        raise rule.statement.error(GroundingError, cause)
    distribution = Term(NEURAL_CHOICE, network_call(weight, rule), *domain)
    inputs = [var for var in variables(*rule.heads, distribution, *exposed) if var not in variables(output)]
    return Chance(rule, inputs, distribution, output)


def _exposed(goal: Value) -> tuple[Value, ...]:
    return arguments(goal)[_ENCLOSED[signature(goal)] :] if signature(goal) in _ENCLOSED else (goal,)


def network_call(annotation: Value, rule: Rule) -> Term:
    name, (inputs, tail) = arguments(annotation)[0], split_list(arguments(annotation)[1])
    if not isinstance(name, str) or (inputs and tail != NIL):
        raise rule.statement.error(GroundingError, "nn needs a network's name and a list of its inputs")
    return Term(NETWORK_CALL, name, *(inputs if tail == NIL else [tail]))


def _weight(probability: Value, rule: Rule) -> Value:
    if signature(probability) == ("nn", 2):
        return Term("tensor", network_call(probability, rule))
    if signature(probability) == (LEARNED, 1) and isinstance(arguments(probability)[0], Var):
        return LEARNED
    if probability == "?":
        raise rule.statement.error(UnsupportedError, "decision facts (?::) are not supported")
    return probability
