"""How a search ranks its partial proofs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from dplastar.syntax.terms import Value


class HeuristicName(StrEnum):
    UNIFORM_COST = "uniform-cost"
    GEOMETRIC_MEAN = "geometric-mean"


@dataclass(frozen=True)
class Heuristic:
    """Multiplies a partial proof's probability by `estimate(goal)` for each open ground goal of `predicates`.

    If the estimate is never below the probability that the goal's best proof adds, the k proofs found are
    still the k best. The bounds hold whatever it returns.
    """

    predicates: Collection[str]
    """Such as "addition/3"."""
    estimate: Callable[[Value], float]


Ranking: TypeAlias = str | Heuristic
"""A string is a HeuristicName."""
