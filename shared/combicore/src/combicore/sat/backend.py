"""What `SatSolver` asks of a solver, and what it gets back."""

from collections.abc import Callable
from concurrent.futures import Executor, wait
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from combicore.arrays import Bools, Int32s
from combicore.cnf import CNF
from combicore.deadline import Deadline

Outcome = TypeVar("Outcome")

_POLL_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class SatResult:
    satisfiable: bool | None
    """None if a limit was reached first."""
    model: Bools | None = None
    """If satisfiable, the value of each variable: `model[v - 1]` for variable `v`."""
    core: tuple[int, ...] = ()
    """If unsatisfiable, assumptions that cannot hold together. Empty if the clauses alone cannot."""
    conflicts: int = 0
    propagations: int = 0
    """The work of this call, if the solver tells."""


class Query(NamedTuple):
    num_vars: int
    assumptions: Int32s
    conflict_limit: int | None
    deadline: Deadline


class Backend(Protocol):
    def add(self, cnf: CNF) -> None: ...
    def prefer(self, literals: Int32s) -> None: ...
    def solve(self, query: Query) -> SatResult: ...
    def close(self) -> None: ...


def run_until(
    deadline: Deadline, thread: Executor, work: Callable[[], Outcome], stop: Callable[[], None]
) -> Outcome:
    """Run blocking `work` on `thread`. At the deadline or on Ctrl-C, call `stop` until it has ended."""
    future = thread.submit(work)
    try:
        while not future.done() and deadline.remaining:
            wait([future], min(deadline.remaining, _POLL_SECONDS))
    finally:
        while not future.done():
            stop()
            wait([future], _POLL_SECONDS)
    return future.result()
