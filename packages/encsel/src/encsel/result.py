"""What solving returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from combicore.csp.expression import as_expression
from combicore.csp.model import Model
from combicore.errors import InputError

Solution = dict[str, int | list[int]]


class Status(StrEnum):
    SAT = "SAT"
    """A solution of a problem without an objective."""
    UNSAT = "UNSAT"
    OPTIMAL = "OPTIMAL"
    FEASIBLE = "FEASIBLE"
    """A solution that was not proved best before the search was stopped."""
    UNKNOWN = "UNKNOWN"


class Stop(StrEnum):
    TIME = "time"
    MEMORY = "memory"
    INTERRUPT = "interrupt"
    SOLUTIONS = "solutions"


@dataclass(frozen=True)
class Result:
    status: Status
    objective: int | None = None
    solution: Solution | None = None
    """The value of each named variable or array."""
    values: list[int] | None = field(default=None, repr=False)
    """The value of every variable, by its index."""
    bound: int | None = None
    """No solution has a better objective than this."""
    stopped_by: Stop | None = None
    """The limit that ended the search, or None if it ran to its end."""
    core: tuple[int, ...] = ()
    """If UNSAT, the positions of assumptions that cannot hold together."""
    count: int = 0
    """How many solutions `solve_all` found."""
    solutions: Sequence[Solution] = field(default=(), repr=False)
    seconds: float = 0.0
    variables: int = 0
    clauses: int = 0
    configuration: str | None = None
    """That of the first thread, unless the problem was settled before it was encoded."""
    encodings: Mapping[str, int] = field(default_factory=dict)
    """How many linear constraints each encoding took."""

    @classmethod
    def of(cls, model: Model, values: list[int] | None, is_proved: bool) -> "Result":
        """For a checked solution, or none. `is_proved` says that nothing better exists."""
        if values is None:
            return cls(Status.UNSAT if is_proved else Status.UNKNOWN)
        if model.objective is None:
            return cls(Status.SAT, None, model.named(values), values)
        objective, status = model.objective.evaluate(values), Status.OPTIMAL if is_proved else Status.FEASIBLE
        return cls(status, objective, model.named(values), values, objective if is_proved else None)

    @property
    def interrupted(self) -> bool:
        return self.stopped_by is Stop.INTERRUPT

    def __getitem__(self, wanted: Any) -> Any:
        """The value of a variable or a sum in the solution. Lists and arrays of those give nested lists."""
        if self.values is None:
            raise InputError(f"there is no solution: the status is {self.status}")
        if isinstance(wanted, str):
            raise InputError(f"for a value by its name, use result.solution[{wanted!r}]")
        if isinstance(wanted, Iterable):
            return [self[each] for each in wanted]
        return as_expression(wanted).evaluate(self.values)


def checked(model: Model, values: list[int]) -> list[int]:
    """The values of the model's own variables, once they have passed its constraints."""
    del values[len(model.domains) :]
    for violation in model.violations(values):
        raise RuntimeError(f"encsel found a wrong solution, which is a bug in it: {violation}")
    return values
