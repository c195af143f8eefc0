"""What solving returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from combicore.csp.expression import Expression
from combicore.errors import InputError


class Status(StrEnum):
    SAT = "SAT"
    """A solution of a problem without an objective."""
    UNSAT = "UNSAT"
    OPTIMAL = "OPTIMAL"
    FEASIBLE = "FEASIBLE"
    """A solution that was not proved best before the search was stopped."""
    UNKNOWN = "UNKNOWN"


@dataclass(frozen=True)
class Result:
    status: Status
    objective: int | None = None
    solution: dict[str, int | list[int]] | None = None
    """The value of each named variable or array."""
    values: list[int] | None = field(default=None, repr=False)
    """The value of every variable, by its index."""
    seconds: float = 0.0
    variables: int = 0
    clauses: int = 0
    encodings: Mapping[str, int] = field(default_factory=dict)
    """How many linear constraints each encoding took."""
    interrupted: bool = False
    """Whether Ctrl-C stopped the search."""

    def __getitem__(self, expression: Expression) -> int:
        """The value of a variable or a sum in the solution."""
        if self.values is None:
            raise InputError(f"there is no solution: the status is {self.status}")
        return expression.evaluate(self.values)
